"""How far the best forecast lands from where the device then was."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from banksman.core.geometry.arrays import Floats, Integers
from banksman.core.playback import Progress, moments
from banksman.core.recording import Recording
from banksman.core.tracking.whereabouts import Whereabouts
from banksman.ml.evaluation.intervals import BLOCK_S, Resampler
from banksman.ml.forecasters.interface import Forecaster

# Each bin is 4% wider than the last. They serve only the percentile's interval.
_BIN_EDGES_M = np.append(0.0, np.geomspace(0.05, 1000, 250))


class Errors(NamedTuple):
    devices: Integers
    time_s: Floats
    error_m: Floats  # [fixes, horizons]; NaN where the future is a gap


def measure_errors(
    forecaster: Forecaster,
    places: Sequence[tuple[Recording, Whereabouts]],
    min_history_s: float,
    progress: Progress = int,
) -> Errors:
    """`min_history_s` keeps all the models that are compared to the same fixes."""
    no_errors_m = np.empty((0, forecaster.horizon_steps), np.float32)
    parts = [Errors(np.empty(0, int), np.empty(0), no_errors_m)]
    for recording, truth in places:
        placed = recording.suited(forecaster)
        for devices, time_s, histories in moments(forecaster, recording, progress):
            actual = truth.at(devices[:, None], time_s[:, None] + forecaster.horizons_s)
            error_m = np.abs(placed.forecast(histories).best - actual).astype(np.float32)
            ready = histories.known_s >= min_history_s
            parts.append(Errors(devices[ready], time_s[ready], error_m[ready]))
    return Errors(*map(np.concatenate, zip(*parts, strict=True)))


def percentile_95_m(error_m: Floats) -> list[float | None]:
    known = [column[np.isfinite(column)] for column in error_m.T]
    return [round(float(np.percentile(each, 95)), 3) if len(each) else None for each in known]


def summarise_errors(errors: Errors, resampler: Resampler) -> tuple[dict[str, Any], dict[str, Any]]:
    horizons = errors.error_m.shape[1]

    def summarise(counts: Floats) -> dict[str, Any]:
        sums_m, bins = counts[:horizons], counts[horizons:].reshape(horizons, -1).cumsum(axis=1)
        totals = bins[:, -1]
        mean_m = [round(s / n, 3) if n else None for s, n in zip(sums_m, totals, strict=True)]
        return {
            "forecasts": totals.astype(int).tolist(),
            "mean_m": mean_m,
            "p95_m": [np.interp(0.95 * row[-1], row, _BIN_EDGES_M[1:]) for row in bins],
            "ade_m": round(float(np.mean(sums_m / totals)), 3) if totals.all() else None,
            "fde_m": mean_m[-1],
        }

    summary, intervals = resampler.estimate(
        _counts(errors), horizons * len(_BIN_EDGES_M), summarise
    )
    return summary | {"p95_m": percentile_95_m(errors.error_m)}, intervals


def _counts(errors: Errors) -> Iterator[tuple[int, int, Floats]]:
    blocks = (errors.time_s // BLOCK_S).astype(int)
    order = np.lexsort([blocks, errors.devices])
    changes = np.flatnonzero(np.diff(blocks[order]) | np.diff(errors.devices[order])) + 1
    bin_count, horizons = len(_BIN_EDGES_M) - 1, errors.error_m.shape[1]
    for rows in np.split(order, changes) if len(order) else ():
        error_m = errors.error_m[rows]
        bins = np.searchsorted(_BIN_EDGES_M[1:-1], error_m) + bin_count * np.arange(horizons)
        histogram = np.bincount(bins[np.isfinite(error_m)], minlength=horizons * bin_count)
        counts = np.append(np.nansum(error_m, axis=0), histogram)
        yield int(errors.devices[rows[0]]), int(blocks[rows[0]]), counts
