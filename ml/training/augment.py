"""Makes clean recordings look like those of many different, worse phones."""

import numpy as np
from scipy.signal import lfilter

from banksman.core.geometry.arrays import Floats, Points, unit
from banksman.ml.forecasters.interface import Histories

_NOISY_SHARE = 0.55
_YOUNG_SHARE = 0.12


def augment(
    histories: Histories, futures: Points, rng: np.random.Generator
) -> tuple[Histories, Points]:
    count, steps = histories.positions.shape

    def chance(share: float) -> np.ndarray:
        return rng.random((count, 1)) < share

    def sized(low: float, high: float) -> Floats:
        return np.exp(rng.uniform(np.log(low), np.log(high), (count, 1)))

    pace = np.where(chance(0.12), sized(0.3, 4.0), sized(0.75, 1.35))
    mirrored = chance(0.5)
    path = np.hstack([histories.positions, futures]) - histories.positions[:, -1:]
    path = pace * np.where(mirrored, path.conj(), path)
    velocity = (
        pace * histories.speed_mps * np.where(mirrored, histories.heading.conj(), histories.heading)
    )
    speed_mps = pace * histories.speed_mps

    noise_m = sized(0.05, 1.2) * chance(_NOISY_SHARE)
    error = noise_m * _position_error(path.shape, rng)
    path = _with_stalls(path + error, chance(0.06), rng)

    # Some phones measure velocity by Doppler; others derive it from their own noisy positions.
    stray = sized(0.02, 0.5) * _wander((count, steps), 0.7, rng) * (noise_m > 0)
    derived = _smoothed(np.diff(path[:, :steps], prepend=path[:, :1]), 0.5)
    is_derived = chance(0.12)
    velocity = np.where(is_derived, derived + stray / 2, velocity + stray)
    speed_mps = np.where(np.isfinite(velocity), np.abs(velocity), speed_mps)
    # Some read low or high throughout, and some say that a walker is standing.
    speed_mps = speed_mps * np.where(chance(0.3), sized(0.7, 1.15), 1.0)
    speed_mps *= ~(chance(0.06) & (_wander((count, steps), 0.9, rng).real > -0.3))
    unreported = chance(0.2)
    speed_mps = np.where(unreported | chance(0.08), np.nan, speed_mps)
    with np.errstate(invalid="ignore"):
        heading = np.where(unreported | chance(0.05), np.nan, unit(velocity))
    # Phones disagree on what accuracy means, so only its rough size is taught.
    stated_m = np.where(np.isfinite(histories.accuracy_m), histories.accuracy_m, 4.0)[:, None]
    accuracy_m = np.where(chance(0.4), np.nan, np.hypot(stated_m, 10 * noise_m) * sized(0.6, 1.7))

    known_s = np.where(chance(_YOUNG_SHARE), np.floor(sized(1, steps)) - 1, np.inf)
    known_s = np.minimum(known_s[:, 0], histories.known_s)
    columns = np.maximum(np.arange(steps), steps - 1 - np.ceil(known_s)[:, None]).astype(int)
    rows = np.arange(count)[:, None]
    positions, interval_s = _with_gaps(path[rows, columns], histories.interval_s, known_s, rng)
    changed = Histories(
        positions,
        speed_mps[rows, columns],
        heading[rows, columns],
        accuracy_m[:, 0],
        known_s,
        np.minimum(interval_s, known_s),
        histories.is_machine,
    )
    return changed, path[:, steps:]


def _position_error(shape: tuple[int, ...], rng: np.random.Generator) -> Points:
    """A random blend of scatter, drift, smooth swings and sudden jumps, about 1 m a second."""
    sudden = rng.random(shape) < 0.02
    kinds = [
        0.5 * _white(shape, rng),
        _wander(shape, 0.75, rng),
        4 * _wander(shape, 0.97, rng),
        4 * _smoothed(_wander(shape, 0.92, rng), 0.7),
        lfilter(
            [1.0],
            [1.0, -0.95],
            3 * sudden * _white(shape, rng) * rng.lognormal(0, 0.7, shape),
            axis=1,
        ),
    ]
    blend = np.sqrt(rng.dirichlet(np.full(len(kinds), 0.5), shape[0]))
    return np.einsum("nk,knt->nt", blend, np.array(kinds))


def _with_stalls(path: Points, stalling: np.ndarray, rng: np.random.Generator) -> Points:
    """A phone that repeats its last position, then catches up."""
    repeats = stalling & (rng.random(path.shape) < rng.uniform(0.05, 0.5, stalling.shape))
    fresh = np.maximum.accumulate(np.where(repeats, 0, np.arange(path.shape[1])), axis=1)
    return np.take_along_axis(path, fresh, axis=1)


def _with_gaps(
    positions: Points, interval_s: Floats, known_s: Floats, rng: np.random.Generator
) -> tuple[Points, Floats]:
    """Missed fixes just before the latest, bridged by a straight line as the engine does."""
    gap_s = np.where(rng.random(len(positions)) < 0.04, rng.integers(2, 9, len(positions)), 0)
    gap_s = np.where(gap_s <= known_s, gap_s, 0)[:, None]
    ago_s = np.arange(positions.shape[1])[::-1]
    before = np.take_along_axis(positions, positions.shape[1] - 1 - gap_s, axis=1)
    line = positions[:, -1:] + (before - positions[:, -1:]) * ago_s / np.maximum(gap_s, 1)
    return np.where(ago_s < gap_s, line, positions), np.maximum(interval_s, gap_s[:, 0])


def _white(shape: tuple[int, ...], rng: np.random.Generator) -> Points:
    return rng.standard_normal((*shape, 2), np.float32).view(np.complex64)[..., 0]


def _wander(shape: tuple[int, ...], kept: float, rng: np.random.Generator) -> Points:
    shocks = _white(shape, rng)
    shocks[:, 1:] *= np.sqrt(1 - kept**2)
    return lfilter([1.0], [1.0, -kept], shocks, axis=1)


def _smoothed(values: Points, kept: float) -> Points:
    return lfilter([1 - kept], [1.0, -kept], values, axis=1, zi=kept * values[:, :1])[0]
