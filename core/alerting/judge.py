"""Turns measured encounters into readings, and readings into alerts."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from banksman.core.alerting.alerts import Alert, Evidence
from banksman.core.alerting.book import AlertBook
from banksman.core.alerting.chances import entry_chances
from banksman.core.alerting.encounters import BEFORE, NOW, Encounters, growth_m
from banksman.core.alerting.mutes import mute_for
from banksman.core.alerting.policy import (
    SWEPT_LIKELIHOODS,
    Level,
    Reading,
    is_stepping_near,
    supported_level,
    triggers_for,
)
from banksman.core.alerting.proximity import Pair
from banksman.core.alerting.sweeps import sweep
from banksman.core.device import Device, MachineView
from banksman.core.geometry.arrays import Floats
from banksman.core.site.hazards import Hazard
from banksman.core.site.rules import SiteRules
from banksman.core.site.zones import Zones
from banksman.core.tracking.forecasts import BEST, PROJECT_FOR_S
from banksman.core.tracking.pose import STANDING

_UNLIKELY = 0.02


class Judge:
    """One batch's encounters, ready to be applied to the alert book in order."""

    def __init__(
        self, encounters: Encounters, margin_m: Floats, zones: Zones, step_s: float
    ) -> None:
        self._pairs = pairs = encounters.pairs
        self._hazards = hazards = [zones.hazards[pair.zone] for pair in pairs]
        self._step_s = step_s
        # A fix that took two seconds to arrive must look two seconds further ahead.
        near_s, near_chance, far_s, far_chance, age_s, error_m2 = np.array(
            [
                (*near, *far, pair.now_s - pair.time_s, pair.error_m2)
                for pair, (near, far) in zip(pairs, map(triggers_for, hazards), strict=True)
            ]
        ).T
        age_s, error_m, rows = np.maximum(age_s, 0.0), np.sqrt(error_m2), np.arange(len(pairs))
        steps = np.rint((np.array([near_s, far_s]) + age_s) / step_s).astype(int) - 1
        near_steps, far_steps = np.minimum(steps, margin_m.shape[1] - 1)
        self.probability, with_error = entry_chances(encounters, margin_m, error_m, far_steps)
        as_measured = self.probability[rows, near_steps]
        urgency = np.maximum(as_measured / near_chance, with_error / far_chance)
        chance, margin_m = np.maximum(as_measured, with_error), margin_m[rows, far_steps]

        distances, radius_m = encounters.distances, encounters.radius_m
        self.clearance_m = clearance_m = encounters.clearance_m
        passed_through = (distances.along_segments_m[:, BEST, BEFORE] <= radius_m) & (
            np.minimum(distances.at_points_m[:, BEST, BEFORE] - radius_m, clearance_m) > 0
        )
        away = distances.away[:, BEST, NOW].copy()
        # By row of a machine with a body: the distance to it, when it arrives, and if it moves.
        self._swept: dict[int, tuple[float, float, bool]] = {}
        if bodies := [row for row, each in enumerate(hazards) if each.body] if zones.bodies else []:
            own = [pairs[row] for row in bodies]
            subjects = [zones.bodies.get(pair.subject.device) for pair in own]
            swept = sweep(own, [hazards[row] for row in bodies], subjects, step_s)
            needed = [SWEPT_LIKELIHOODS[hazards[row].sensitivity] for row in bodies]
            clearance_m[bodies], away[bodies] = swept.clearance_m, swept.away
            chance[bodies], urgency[bodies] = swept.chance, swept.likelihood / needed
            passed_through[bodies], margin_m[bodies] = False, 0.0
            details = swept.body_distance_m, swept.eta_s, swept.is_moving
            self._swept = dict(
                zip(bodies, zip(*(d.tolist() for d in details), strict=True), strict=True)
            )
        # Those that a mute took out of the scoring. Standing still is ours to get right.
        self.is_muted = [False] * len(pairs)
        columns = clearance_m, passed_through, away, urgency, chance, margin_m, error_m, age_s
        self._rows = list(zip(*(column.tolist() for column in columns), strict=True))

    def apply(
        self, rows: Iterable[int], devices: Mapping[int, Device], book: AlertBook, rules: SiteRules
    ) -> None:
        for row in rows:
            pair, hazard = self._pairs[row], self._hazards[row]
            subject, carrier = pair.subject, pair.carrier
            device = devices[subject.device]
            machine = devices[carrier.device].judged_view if carrier else None
            # A parked machine's silence means nothing.
            is_silent = carrier is not None and (
                pair.time_s - carrier.time_s > PROJECT_FOR_S
                and not (isinstance(machine, MachineView) and machine.is_parked)
            )
            alert = device.alerts.get(hazard.id)
            clearance_m, passed_through, _, urgency, *_ = self._rows[row]
            is_far = clearance_m > hazard.buffer_m and urgency < 1 and not passed_through
            if alert is None and is_far and not is_silent and not subject.step.has_just_set_off:
                continue
            reading = self._reading(row, pair, hazard, is_silent)
            if alert and hazard.body and _must_sound_anew(alert, reading, pair):
                book.close(alert, pair.now_s)
                alert = None
            level = supported_level(reading, hazard, alert.level if alert else Level.CLEAR)
            if alert is None and not level:
                continue
            evidence = self._evidence(row, pair, reading, is_silent)
            alert = alert or book.add(
                Alert(device=device.id, hazard=hazard, started_s=pair.now_s, evidence=evidence)
            )
            alert.evidence = evidence
            mute = mute_for(alert, pair, reading, device.judged_view, machine, rules)
            self.is_muted[row] = mute is not None and mute != "close"
            book.update(alert, level, mute, reading, pair.now_s)

    def _reading(self, row: int, pair: Pair, hazard: Hazard, is_silent: bool) -> Reading:
        clearance_m, passed_through, away, urgency, _, _, error_m, _ = self._rows[row]
        subject, carrier = pair.subject, pair.carrier
        velocity = 0j if subject.step.is_still else subject.velocity
        noise_scale, has_phone = subject.noise_scale, subject.step.profile.grade == "phone"
        distance_m, is_moving, may_swing = clearance_m, None, False
        if carrier:
            velocity -= carrier.velocity
            noise_scale = max(noise_scale, carrier.noise_scale)
            has_phone |= carrier.step.profile.grade == "phone"
            if hazard.body:
                distance_m, _, is_moving = self._swept[row]
                may_swing = hazard.body.swing_m > 0 and not (carrier.step.pose or STANDING).is_off
                if subject.step.pose is not None and not is_moving:
                    clearance_m = max(clearance_m, 0.01)  # two that stand cannot collide
        elif subject.step.has_just_set_off and is_stepping_near(subject, clearance_m, away):
            urgency = max(urgency, 1.0)
        return Reading(
            clearance_m=clearance_m,
            passed_through=passed_through,
            urgency=urgency,
            growth_m=growth_m(pair, hazard.body is not None) if is_silent else 0.0,
            noise_scale=noise_scale,
            has_phone=has_phone,
            distance_m=distance_m,
            closing_mps=-(velocity * away.conjugate()).real,
            error_m=error_m,
            is_machine_moving=is_moving,
            may_swing=may_swing,
        )

    def _evidence(self, row: int, pair: Pair, reading: Reading, is_silent: bool) -> Evidence:
        _, _, away, _, chance, margin_m, _, age_s = self._rows[row]
        carrier = pair.carrier
        pose = (carrier and carrier.step.pose) or STANDING
        is_ahead_of_it = (away * pose.velocity.conjugate()).real >= 0
        return Evidence(
            forecast=pair.subject.best_path,
            clearance_m=reading.clearance_m,
            probability=chance,
            carrier_forecast=carrier.best_path if carrier else None,
            towards_hazard=-away,
            eta_s=self._eta_s(row, reading, chance, age_s),
            margin_m=margin_m + reading.growth_m,
            carrier_silent=is_silent,
            carrier_facing=pose.facing,
            is_behind=pose.is_reversing and pose.chance_moving >= 0.5 and is_ahead_of_it,
        )

    def _eta_s(self, row: int, reading: Reading, chance: float, age_s: float) -> float | None:
        """The median time to entry, should there be one."""
        if reading.clearance_m <= 0:
            return 0.0
        if row in self._swept:
            return self._swept[row][1] if chance >= _UNLIKELY else None
        if self.probability[row, -1] < _UNLIKELY:
            return None
        by_horizon = self.probability[row].tolist()
        half, so_far = by_horizon[-1] / 2, 0.0
        for steps, by_then in enumerate(by_horizon):
            if by_then >= half:
                return max(
                    (steps + (half - so_far) / (by_then - so_far)) * self._step_s - age_s, 0.0
                )
            so_far = by_then
        return None


def _must_sound_anew(alert: Alert, reading: Reading, pair: Pair) -> bool:
    """Has the machine set off towards someone whose alarm was sounding already?"""
    pose = pair.carrier and pair.carrier.step.pose
    set_off_s = pose.set_off_s if pose else -math.inf
    is_stale = alert.heard >= Level.WARNING and alert.sounding_s < set_off_s - 1
    return is_stale and (reading.urgency >= 1 or reading.clearance_m <= 0)
