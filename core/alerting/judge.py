"""Turns measured encounters into readings, and readings into alerts."""

from collections.abc import Iterable

import numpy as np

from banksman.core.alerting.alerts import Alert, AlertBook, Evidence
from banksman.core.alerting.chances import entry_chances
from banksman.core.alerting.encounters import BEFORE, NOW, Encounters, growth_m, position_error_m
from banksman.core.alerting.mutes import exemption_of
from banksman.core.alerting.policy import Level, Reading, Told, supported_level, triggers_for
from banksman.core.geometry.arrays import Floats
from banksman.core.site.rules import SiteRules
from banksman.core.site.zones import Zones
from banksman.core.tracking.forecasts import BEST, PROJECT_FOR_S

_NEVER_TOLD = Told()
_UNLIKELY = 0.02


class Judge:
    """One batch's encounters, ready to be applied to the alert book in order."""

    def __init__(
        self, encounters: Encounters, margin_m: Floats, zones: Zones, step_s: float
    ) -> None:
        self._pairs = pairs = encounters.pairs
        self._hazards = [zones.hazards[pair.zone] for pair in pairs]
        self._step_s = step_s
        self._margin_m = margin_m
        self._triggers = list(map(triggers_for, self._hazards))
        # A fix that took two seconds to arrive must look two seconds further ahead.
        self._ages_s = [max(pair.now_s - pair.time_s, 0.0) for pair in pairs]
        self._last_step = margin_m.shape[1] - 1
        self._far_steps = [
            self._step_at(triggers.with_position_error.lead_s + age_s)
            for triggers, age_s in zip(self._triggers, self._ages_s, strict=True)
        ]
        errors_m = np.array(list(map(position_error_m, pairs)))
        chances = entry_chances(encounters, margin_m, errors_m, np.array(self._far_steps))
        self.probability = chances.by_horizon
        self.exempt = [False] * len(pairs)

        distances, radius_m = encounters.distances, encounters.radius_m
        clearance_m = encounters.clearance_m
        passed_through = (distances.along_segments_m[:, BEST, BEFORE] <= radius_m) & (
            np.minimum(distances.at_points_m[:, BEST, BEFORE] - radius_m, clearance_m) > 0
        )
        columns = clearance_m, passed_through, distances.away[:, BEST, NOW], *chances
        self._rows = list(zip(*(column.tolist() for column in columns), strict=True))

    def apply(self, rows: Iterable[int], book: AlertBook, rules: SiteRules) -> None:
        for row in rows:
            pair, hazard, age_s = self._pairs[row], self._hazards[row], self._ages_s[row]
            clearance_m, passed_through, away, by_horizon, with_error, advance_m = self._rows[row]
            near, far = self._triggers[row]
            as_measured = by_horizon[self._step_at(near.lead_s + age_s)]
            urgency = max(as_measured / near.probability, with_error / far.probability)
            subject, carrier, now_s = pair.subject, pair.carrier, pair.now_s
            coarseness = max(subject.step.fix.coarseness, (carrier or subject).step.fix.coarseness)
            reading = Reading(
                clearance_m, passed_through, urgency, advance_m, growth_m(pair), coarseness
            )
            alert = book.find(subject.device, hazard.id)
            if alert is None and not supported_level(
                reading, hazard, Level.CLEAR, _NEVER_TOLD, now_s
            ):
                continue
            evidence = Evidence(
                subject.best_path,
                carrier.best_path if carrier else None,
                clearance_m,
                -away,
                max(as_measured, with_error),
                self._eta_s(clearance_m, by_horizon, age_s),
                self._margin_m[row, self._far_steps[row]] + reading.growth_m,
                bool(
                    carrier
                    and not carrier.is_pinned
                    and pair.time_s - carrier.time_s > PROJECT_FOR_S
                ),
            )
            alert = alert or book.add(Alert(subject.device, hazard, now_s, evidence))
            alert.evidence = evidence
            exemption = exemption_of(pair, hazard, alert.company, rules)
            self.exempt[row] = exemption is not None
            book.update(alert, reading, now_s, exemption)

    def _step_at(self, lead_s: float) -> int:
        return min(round(lead_s / self._step_s) - 1, self._last_step)

    def _eta_s(self, clearance_m: float, by_horizon: list[float], age_s: float) -> float | None:
        """The median time to entry, should there be one."""
        if clearance_m <= 0:
            return 0.0
        half, so_far = by_horizon[-1] / 2, 0.0
        for steps, chance in enumerate(by_horizon if by_horizon[-1] >= _UNLIKELY else ()):
            if chance >= half:
                return max(
                    (steps + (half - so_far) / (chance - so_far)) * self._step_s - age_s, 0.0
                )
            so_far = chance
        return None
