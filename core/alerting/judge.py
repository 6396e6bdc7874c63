"""Turns measured encounters into readings, and readings into alerts."""

from collections.abc import Iterable, Mapping

import numpy as np

from banksman.core.alerting.alerts import Alert, Evidence
from banksman.core.alerting.book import AlertBook
from banksman.core.alerting.chances import entry_chances
from banksman.core.alerting.encounters import BEFORE, NOW, Encounters, growth_m, position_error_m
from banksman.core.alerting.mutes import mute_for
from banksman.core.alerting.policy import Level, Reading, supported_level, triggers_for
from banksman.core.device import Device, MachineView
from banksman.core.geometry.arrays import Floats
from banksman.core.site.rules import SiteRules
from banksman.core.site.zones import Zones
from banksman.core.tracking.forecasts import BEST, PROJECT_FOR_S

_UNLIKELY = 0.02


class Judge:
    """One batch's encounters, ready to be applied to the alert book in order."""

    def __init__(
        self, encounters: Encounters, margin_m: Floats, zones: Zones, step_s: float
    ) -> None:
        self._pairs = pairs = encounters.pairs
        self._hazards = [zones.hazards[pair.zone] for pair in pairs]
        self._step_s = step_s
        self._triggers = list(map(triggers_for, self._hazards))
        # A fix that took two seconds to arrive must look two seconds further ahead.
        self._ages_s = [max(pair.now_s - pair.time_s, 0.0) for pair in pairs]
        leads_s = np.array([(near.lead_s, far.lead_s) for near, far in self._triggers])
        steps = np.rint((leads_s + np.array(self._ages_s)[:, None]) / step_s).astype(int) - 1
        near_steps, far_steps = np.minimum(steps, margin_m.shape[1] - 1).T
        errors_m = np.array(list(map(position_error_m, pairs)))
        chances = entry_chances(encounters, margin_m, errors_m, far_steps)
        self.probability = chances.by_horizon
        self.is_muted = [False] * len(pairs)

        distances, radius_m = encounters.distances, encounters.radius_m
        clearance_m = encounters.clearance_m
        passed_through = (distances.along_segments_m[:, BEST, BEFORE] <= radius_m) & (
            np.minimum(distances.at_points_m[:, BEST, BEFORE] - radius_m, clearance_m) > 0
        )
        rows = np.arange(len(pairs))
        at_leads = chances.by_horizon[rows, near_steps], margin_m[rows, far_steps]
        columns = clearance_m, passed_through, distances.away[:, BEST, NOW], *chances, *at_leads
        self._rows = list(zip(*(column.tolist() for column in columns), strict=True))

    def apply(
        self, rows: Iterable[int], devices: Mapping[int, Device], book: AlertBook, rules: SiteRules
    ) -> None:
        for row in rows:
            pair, hazard, age_s = self._pairs[row], self._hazards[row], self._ages_s[row]
            clearance_m, passed_through, away, by_horizon, with_error, as_measured, margin_m = (
                self._rows[row]
            )
            near, far = self._triggers[row]
            urgency = max(as_measured / near.probability, with_error / far.probability)
            subject, carrier, now_s = pair.subject, pair.carrier, pair.now_s
            device, machine = devices[subject.device], None
            grown_m, is_silent, noise_scale = 0.0, False, subject.noise_scale
            has_phone = device.profile.grade == "phone"
            if carrier:
                machine = devices[carrier.device].judged_view
                noise_scale = max(noise_scale, carrier.noise_scale)
                has_phone |= carrier.step.profile.grade == "phone"
                # A parked machine's silence means nothing.
                if not (isinstance(machine, MachineView) and machine.is_parked):
                    grown_m = growth_m(pair)
                    is_silent = pair.time_s - carrier.time_s > PROJECT_FOR_S
            reading = Reading(clearance_m, passed_through, urgency, grown_m, noise_scale, has_phone)
            alert = device.alerts.get(hazard.id)
            level = supported_level(reading, hazard, alert.level if alert else Level.CLEAR)
            if alert is None and not level:
                continue
            evidence = Evidence(
                forecast=subject.best_path,
                clearance_m=clearance_m,
                probability=max(as_measured, with_error),
                carrier_forecast=carrier.best_path if carrier else None,
                towards_hazard=-away,
                eta_s=self._eta_s(clearance_m, by_horizon, age_s),
                margin_m=margin_m + grown_m,
                carrier_silent=is_silent,
            )
            alert = alert or book.add(
                Alert(device=device.id, hazard=hazard, started_s=now_s, evidence=evidence)
            )
            alert.evidence = evidence
            mute = mute_for(alert, pair, device.judged_view, machine, rules)
            self.is_muted[row] = mute is not None
            book.update(alert, level, mute, reading, now_s)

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
