"""What a phone makes of a true path: error that drifts and jumps, dropouts, and delay."""

import numpy as np
from scipy.signal import lfilter

from banksman.core.geometry.arrays import Flags, Floats, Points
from banksman.simulator.motion import drift, white_noise
from banksman.simulator.scenario import Gps

# Measured against RTK, half of a phone chip's error variance is a bias that lasts many minutes.
_BIAS_CORRELATION_S = 900.0
_MEAN_PER_SIGMA = np.sqrt(np.pi / 2)
_JUMP_SIGMAS = (0.8, 1.4)
# A receiver's own filter spreads each change over more than one fix.
_SMOOTHING = 0.35
_VELOCITY_NOISE_MPS, _PRECISE_VELOCITY_NOISE_MPS = 0.25, 0.05


def position_error(gps: Gps, count: int, rng: np.random.Generator) -> Points:
    sigma_m = gps.mean_error_m / _MEAN_PER_SIGMA / np.sqrt(2)
    kept = np.exp(-1 / gps.correlation_s)
    sizes = rng.uniform(*_JUMP_SIGMAS, count) * (rng.random(count) < gps.jumps_per_hour / 3600)
    jumps = lfilter([1.0], [1.0, -kept], sizes * np.exp(2j * np.pi * rng.random(count)))
    jump_variance = gps.jumps_per_hour / 3600 * np.mean(_JUMP_SIGMAS) ** 2 / 2 / (1 - kept**2)
    wander = drift(rng, count, gps.correlation_s) * np.sqrt(max(1 - jump_variance, 0.0))
    wander, _ = lfilter([1 - _SMOOTHING], [1, -_SMOOTHING], wander, zi=_SMOOTHING * wander[:1])
    return sigma_m * (drift(rng, count, _BIAS_CORRELATION_S) + wander + jumps)


def reported_accuracy_m(gps: Gps, count: int, rng: np.random.Generator) -> Floats:
    """About the 68% radius. It says how good the sky is, not how wrong this fix is."""
    radius_m = 1.5 * gps.mean_error_m / _MEAN_PER_SIGMA
    return np.maximum(radius_m * np.exp(0.2 * drift(rng, count, 60.0).real), 0.1)


def reported_velocity(gps: Gps, path: Points, rng: np.random.Generator) -> Points:
    """The last second's true step, with a Doppler reading's noise."""
    return np.diff(path, prepend=path[0]) + velocity_error(gps, len(path), rng)


def velocity_error(
    gps: Gps, count: int, rng: np.random.Generator, noise_mps: float | None = None
) -> Points:
    usual_mps = _VELOCITY_NOISE_MPS if gps.mean_error_m >= 1 else _PRECISE_VELOCITY_NOISE_MPS
    noise = (drift(rng, count, 5.0) + white_noise(rng, count)) / np.sqrt(2)
    return noise * (noise_mps or usual_mps)


def has_fix(gps: Gps, count: int, rng: np.random.Generator) -> Flags:
    present = np.ones(count, bool)
    for start in np.flatnonzero(rng.random(count) < gps.dropouts_per_hour / 3600):
        present[start : start + rng.geometric(1 / gps.dropout_s)] = False
    present[0] = True
    return present


def delay_s(gps: Gps, count: int, rng: np.random.Generator) -> Floats:
    """A phone sends in order, so one slow request holds up those behind it."""
    time_s = np.arange(count)
    return np.maximum.accumulate(time_s + gps.delay_s * rng.lognormal(0, 0.6, count)) - time_s
