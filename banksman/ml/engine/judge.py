"""Turns measured encounters into readings, and readings into alerts."""

from collections.abc import Iterable

import numpy as np

from banksman.ml.arrays import Floats
from banksman.ml.engine.alerts import Alert, AlertBook, Evidence
from banksman.ml.engine.encounters import BEFORE, NOW, Encounters, entry_probability, growth_m
from banksman.ml.engine.outlooks import BEST, PROJECT_FOR_S
from banksman.ml.engine.policy import TRIGGERS, Level, Reading, supported_level
from banksman.ml.zones import Zones


class Judge:
    """One batch's encounters, ready to be applied to the alert book in order."""

    def __init__(
        self, encounters: Encounters, margin_m: Floats, zones: Zones, step_s: float
    ) -> None:
        self._pairs = encounters.pairs
        self._hazards = zones.hazards
        self._step_s = step_s
        self._margin_m = margin_m
        self.probability = entry_probability(encounters, margin_m)
        distances, radius_m = encounters.distances, encounters.radius_m
        clearance_m = encounters.clearance_m
        passed_through = (distances.along_segments_m[:, BEST, BEFORE] <= radius_m) & (
            np.minimum(distances.at_points_m[:, BEST, BEFORE] - radius_m, clearance_m) > 0
        )
        self._rows = list(
            zip(
                clearance_m.tolist(),
                passed_through.tolist(),
                self.probability.tolist(),
                distances.away[:, BEST, NOW].tolist(),
                strict=True,
            )
        )

    def apply(self, rows: Iterable[int], book: AlertBook) -> None:
        for row in rows:
            pair = self._pairs[row]
            hazard, device = self._hazards[pair.zone], pair.subject.device
            clearance_m, passed_through, by_horizon, away = self._rows[row]
            # A fix that took two seconds to arrive must look two seconds further ahead.
            age_s = max(pair.now_s - pair.time_s, 0.0)
            lead_steps = round((TRIGGERS[hazard.sensitivity].lead_s + age_s) / self._step_s)
            lead = min(lead_steps, len(by_horizon)) - 1
            reading = Reading(clearance_m, passed_through, by_horizon[lead], growth_m(pair))
            alert = book.find(device, hazard.id)
            if alert is None and supported_level(reading, hazard, Level.CLEAR) is Level.CLEAR:
                continue
            carrier = pair.carrier
            evidence = Evidence(
                position=pair.subject.best_path[0],
                forecast=pair.subject.best_path,
                carrier_forecast=carrier.best_path if carrier else None,
                clearance_m=clearance_m,
                towards_hazard=-away,
                probability=reading.probability,
                eta_s=self._eta_s(reading, by_horizon, age_s),
                margin_m=self._margin_m[row, lead] + reading.growth_m,
                carrier_silent=bool(carrier and pair.time_s - carrier.time_s > PROJECT_FOR_S),
            )
            alert = alert or book.add(Alert(device, hazard, pair.now_s, evidence))
            alert.evidence = evidence
            book.update(alert, reading, pair.now_s)

    def _eta_s(self, reading: Reading, by_horizon: list[float], age_s: float) -> float | None:
        """The median time to entry, if there is one."""
        if reading.clearance_m <= 0:
            return 0.0
        if by_horizon[-1] < 0.05:
            return None
        half, so_far = by_horizon[-1] / 2, 0.0
        for steps, chance in enumerate(by_horizon):
            if chance >= half:
                return max(
                    (steps + (half - so_far) / (chance - so_far)) * self._step_s - age_s, 0.0
                )
            so_far = chance
        return None
