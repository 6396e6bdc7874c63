"""Scores each forecast against a hazard once its future has arrived."""

from typing import NamedTuple

import numpy as np

from banksman.core.alerting.encounters import moved_towards_hazard
from banksman.core.geometry.arrays import Floats, Integers, Points
from banksman.core.monitor import Output
from banksman.core.site.zones import Zones
from banksman.core.tracking.fixes import LIVE_FOR_S
from banksman.core.tracking.whereabouts import MAX_GAP_S, Whereabouts
from banksman.ml.evaluation.scoring.ledger import Ledger
from banksman.ml.evaluation.scoring.tally import DECILES
from banksman.ml.forecasters.interface import Forecaster

CALIBRATED_AT_S = 5.0
_FIXED = -1


class _Rows(NamedTuple):
    """One row for each fix and nearby hazard."""

    time_s: Floats
    devices: Integers
    carriers: Integers
    zones: Integers
    forecast_m: Floats  # [rows, horizons], to the hazard's core
    margin_m: Floats
    probability: Floats

    def take(self, rows: np.ndarray) -> "_Rows":
        return _Rows(*(column[rows] for column in self))


class ForecastScorer:
    """Truth is the devices' own later fixes, unless their true positions are given.

    The paper's table is about circles, so a machine with a body is left out.
    """

    def __init__(
        self, ledger: Ledger, forecaster: Forecaster, truth: Whereabouts | None = None
    ) -> None:
        self._ledger = ledger
        self._truth = truth
        self._step_s = forecaster.step_s
        self._horizons_s = forecaster.horizons_s
        self._wait_s = self._horizons_s[-1] + MAX_GAP_S + LIVE_FOR_S
        self._waiting: dict[Zones, list[_Rows]] = {}
        self._new_fixes: list[tuple[int, float, complex]] = []
        self._fixes: Points = np.empty((0, 3), complex)

    def observe(self, output: Output) -> None:
        self._new_fixes += [(o.device, o.time_s, o.best_path[0]) for o in output.forecasts]
        for encounters, zones, _, margin_m, probability, is_muted in output.assessed:
            own = [
                (
                    row,
                    pair.time_s,
                    pair.subject.device,
                    pair.carrier.device if pair.carrier else _FIXED,
                )
                for row, pair in enumerate(encounters.pairs)
                if pair.prompt is pair.subject
                and not is_muted[row]
                and not zones.hazards[pair.zone].body
            ]
            if own:
                rows, time_s, devices, carriers = map(np.array, zip(*own, strict=True))
                columns = encounters.zones, encounters.forecast_distance_m, margin_m, probability
                waiting = _Rows(time_s, devices, carriers, *(column[rows] for column in columns))
                self._waiting.setdefault(zones, []).append(waiting)

    def settle(self, now_s: float) -> None:
        """Score the forecasts that no fix can still arrive for."""
        new_fixes = np.array(self._new_fixes, complex).reshape(-1, 3)
        fixes, self._new_fixes = np.concatenate([self._fixes, new_fixes]), []
        seen = Whereabouts(fixes[:, 0].real.astype(int), fixes[:, 1].real, fixes[:, 2])
        due_s = now_s - self._wait_s
        self._fixes = fixes[fixes[:, 1].real >= due_s - self._horizons_s[-1] - MAX_GAP_S]
        waiting, self._waiting = self._waiting, {}
        for zones, chunks in waiting.items():
            rows = _Rows(*map(np.concatenate, zip(*chunks, strict=True)))
            due = rows.time_s < due_s
            if due.any():
                self._score(rows.take(due), zones, seen)
            if not due.all():
                self._waiting[zones] = [rows.take(~due)]

    def finish(self, now_s: float) -> None:
        self.settle(now_s + self._wait_s + 1)

    def _score(self, rows: _Rows, zones: Zones, seen: Whereabouts) -> None:
        truth = self._truth or seen
        times_s = rows.time_s[:, None] + np.append(0.0, self._horizons_s)
        actual = truth.at(rows.devices[:, None], times_s)
        carried = rows.carriers != _FIXED
        actual[carried] -= truth.at(rows.carriers[carried, None], times_s[carried])
        known = np.isfinite(actual)
        stand_in = actual[np.arange(len(actual)), known.argmax(axis=1), None]
        actual = np.nan_to_num(np.where(known, actual, stand_in))
        measured = zones.measure(rows.zones, actual[:, None])
        radius_m = zones.radius_m[rows.zones, None]
        inside = (measured.at_points_m[:, 0] <= radius_m) & known

        adjusted_m = moved_towards_hazard(rows.forecast_m, rows.margin_m)
        clearance_m = np.stack([rows.forecast_m, adjusted_m], axis=-1) - radius_m[..., None]
        is_event = (clearance_m <= zones.buffer_m[rows.zones, None, None]) & known[:, 1:, None]
        outcome = 2 * (clearance_m > 0) + ~inside[:, 1:, None]
        table = (outcome[..., None] == np.arange(4)) & is_event[..., None]

        earlier_s = rows.time_s[:, None] - self._horizons_s
        spoken_of = seen.has_fix_near(rows.devices[:, None], earlier_s, self._step_s / 2)

        steps = min(round(CALIBRATED_AT_S / self._step_s), len(self._horizons_s))
        probability = rows.probability[:, steps - 1]
        entered = (measured.along_segments_m[:, 0, :steps] <= radius_m).any(axis=1)
        scorable = known[:, : steps + 1].all(axis=1) & ~inside[:, 0]
        decile = np.minimum(probability * DECILES, DECILES - 1).astype(int)
        calibration = np.zeros((len(decile), DECILES, 3))
        calibration[np.arange(len(decile)), decile] = scorable[:, None] * np.column_stack(
            [np.ones(len(decile)), probability, entered]
        )

        parts = [table, spoken_of & inside[:, :1], calibration]
        counts = np.hstack([part.reshape(len(part), -1) for part in parts])
        self._ledger.add_rows(rows.time_s, zones.ids[rows.zones], rows.devices, counts)
