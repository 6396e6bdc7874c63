"""Moving along a line of corners, one position a second."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from banksman.core.geometry.arrays import Floats, Points

_SPACING_M = 0.25


def drift(rng: np.random.Generator, count: int, correlation_s: float) -> Points:
    """A random wander with unit variance on each axis, which forgets over `correlation_s`."""
    kept = np.exp(-1 / correlation_s)
    shocks = white_noise(rng, count)
    shocks[1:] *= np.sqrt(1 - kept**2)
    return lfilter([1.0], [1.0, -kept], shocks)


def white_noise(rng: np.random.Generator, count: int) -> Points:
    return rng.standard_normal((count, 2)) @ np.array([1, 1j])


def travel(
    corners: Points,
    speed_mps: float,
    acceleration_mps2: float,
    rounding_m: float,
    rng: np.random.Generator,
) -> Points:
    """From rest to rest, slowing for bends, at a pace that varies by a tenth."""
    along_m = _distances_along(corners)
    if along_m[-1] < 2 * _SPACING_M:
        return corners[-1:]
    samples = np.linspace(0, along_m[-1], int(along_m[-1] / _SPACING_M) + 1)
    line = gaussian_filter1d(
        np.interp(samples, along_m, corners), rounding_m / _SPACING_M, mode="nearest"
    )
    line[[0, -1]] = corners[[0, -1]]
    along_m = _distances_along(line)
    steps_m = np.maximum(np.diff(along_m), 1e-6)

    turn = np.abs(np.diff(np.unwrap(np.angle(np.diff(line))))) / steps_m[1:]
    pace = 1 + 0.1 * np.clip(drift(rng, len(turn), 20 / _SPACING_M).real, -2, 2)
    limit = np.minimum((speed_mps * pace) ** 2, 1.5 / np.maximum(turn, 1e-6))
    # Speed squared can change by at most 2a a metre, in either direction.
    limit, ramp = np.pad(limit, 1), 2 * acceleration_mps2 * along_m
    limit = np.minimum.accumulate(limit - ramp) + ramp
    limit = np.minimum.accumulate((limit + ramp)[::-1])[::-1] - ramp
    speed = np.sqrt(np.maximum(limit, 0.01))
    time_s = np.append(0, np.cumsum(2 * steps_m / (speed[1:] + speed[:-1])))
    return np.interp(np.arange(1, time_s[-1] + 1), time_s, line)


def _distances_along(line: Points) -> Floats:
    return np.append(0, np.cumsum(np.abs(np.diff(line))))
