"""The one table of what can keep an alert from sounding.

A mute holds only while its evidence does, and lapses with it. Time alone never earns one.
"""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

from banksman.core.alerting.alerts import Alert, MuteReason
from banksman.core.alerting.policy import Reading, either_side_m
from banksman.core.alerting.proximity import Pair
from banksman.core.alerting.threats import may_be_moving, reaches_into, threatens
from banksman.core.device import Device, MachineView, RiderView, View
from banksman.core.operations.contact import STILL_COVERED_FOR_S
from banksman.core.operations.rides import DRIVING_MPS
from banksman.core.site.rules import Area, SiteRules

# Long enough to climb down and walk clear.
_JUST_LEFT_FOR_S = 120.0
_SHELTERED_FOR_STEPS = 3
# Someone who keeps this close to a machine, at its very speed, for this long, is on it.
_ON_MACHINE_M = 4.0
_SAME_VELOCITY_MPS = 1.0
_IN_STEP_FOR_S = 3.0
# As shares of the distance within which GPS cannot tell which side of an edge someone is on.
_CLOSE_WITHIN, _DRIFTS_IN = 1.5, 1.25
# An alarm that a machine has forced through is not cut off again at once.
_OVERRIDE_HELD_FOR_S = 2.5


class Case(NamedTuple):
    """An alert, with all that its mutes are weighed on."""

    alert: Alert
    pair: Pair
    reading: Reading
    subject: View
    machine: MachineView | None  # the one that carries the hazard
    rules: SiteRules

    @property
    def rider(self) -> RiderView | None:
        return self.subject if isinstance(self.subject, RiderView) else None

    @property
    def own_rider(self) -> RiderView | None:
        """The subject, if the hazard is the machine that they boarded."""
        rider = self.rider
        return rider if rider and rider.machine == self.alert.hazard.carrier else None


def _never(_: Case) -> bool:
    return False


class Mute(NamedTuple):
    reason: MuteReason
    scope: Literal["fixed", "machines", "both"]
    evidence: Callable[[Case], bool]
    override: Callable[[Case], bool] = _never


class BlanketMute(NamedTuple):
    """One that silences a device altogether. Its coverage says so too."""

    reason: MuteReason
    evidence: Callable[[Device, SiteRules, float], bool]


def _is_threatened(case: Case) -> bool:
    reading = case.reading
    if reading.is_machine_moving is not None:  # its body has been swept along its path
        is_reached = reading.is_machine_moving and reading.clearance_m <= 0
        return reading.urgency >= 1 or is_reached or reading.growth_m > 0
    return bool(case.machine and threatens(case.machine, case.pair, case.alert.hazard.radius_m))


def _is_accounted_for(case: Case) -> bool:
    """Would we know if the machine moved? A parked one cannot, until someone takes it."""
    machine = case.machine
    return bool(machine and (machine.is_parked or case.pair.time_s <= machine.watched_until_s))


def _rides_this_machine(case: Case) -> bool:
    return bool((rider := case.own_rider) and rider.left_s == math.inf)


def _is_run_at_by_own_machine(case: Case) -> bool:
    return bool((rider := case.rider) and not rider.is_with_machine and _is_threatened(case))


def _is_in_a_cab(case: Case) -> bool:
    return bool((rider := case.rider) and rider.is_aboard)


def _may_be_struck_beside_the_cab(case: Case) -> bool:
    """GPS cannot tell sitting in a machine that stands from standing beside it."""
    return bool((rider := case.rider) and not rider.is_carried and _is_threatened(case))


def _has_just_left(case: Case) -> bool:
    rider = case.own_rider
    is_recent = rider and 0 <= case.pair.now_s - rider.left_s < _JUST_LEFT_FOR_S
    return bool(is_recent and _is_accounted_for(case))


def _has_permit(case: Case) -> bool:
    return (case.alert.device, case.alert.hazard.id) in case.rules.permits


def _is_crew(case: Case) -> bool:
    return _has_permit(case) and _is_accounted_for(case)


def _stands_parked(machine: View, time_s: float) -> bool:
    return (
        isinstance(machine, MachineView)
        and machine.is_parked
        and time_s <= machine.watched_until_s
        and not may_be_moving(machine, time_s)
    )


def _is_by_a_parked_machine(case: Case) -> bool:
    return _stands_parked(case.machine, case.pair.time_s)


def _is_swept_at(case: Case) -> bool:
    return case.reading.is_machine_moving is not None and _is_threatened(case)


def _is_itself_parked(case: Case) -> bool:
    return _stands_parked(case.subject, case.pair.time_s)


def _moves_as_one(case: Case) -> bool:
    """It notes on the alert how long that has lasted."""
    alert, (_, subject, carrier, time_s, _, _) = case.alert, case.pair
    assert carrier
    is_in_step = (
        min(subject.speed_mps, carrier.speed_mps) >= DRIVING_MPS
        and subject.step.profile.kind == "worker"
        and abs(subject.velocity - carrier.velocity) < _SAME_VELOCITY_MPS
        and abs(subject.position_at(time_s) - carrier.position_at(time_s))
        <= min(_ON_MACHINE_M, alert.hazard.reach_m / (1 if alert.hazard.body else 2))
    )
    alert.in_step_since_s = min(alert.in_step_since_s, time_s) if is_in_step else math.inf
    return time_s - alert.in_step_since_s >= _IN_STEP_FOR_S


def _shelters(case: Case) -> list[Area]:
    subject = case.pair.subject
    if not case.rules.areas or subject.step.profile.kind != "worker":
        return []
    path, shields = subject.best_path, ("all", "machines") if case.machine else ("all",)
    here, soon = path[0], path[min(_SHELTERED_FOR_STEPS, len(path) - 1)]
    return [
        area
        for area in case.rules.areas
        if area.shields_from in shields and area.contains(here) and area.contains(soon)
    ]


def _is_sheltered(case: Case) -> bool:
    return bool(_shelters(case))


def _is_shelter_breached(case: Case) -> bool:
    machine, hazard = case.machine, case.alert.hazard
    return bool(
        machine and all(reaches_into(machine, case.pair, hazard, a) for a in _shelters(case))
    )


def _stands_close(case: Case) -> bool:
    """It begins only outside the zone. From then on, drift alone cannot carry them into it."""
    subject, clearance_m = case.pair.subject, case.reading.clearance_m
    if not subject.step.is_still or case.pair.now_s - subject.time_s > STILL_COVERED_FOR_S:
        return False
    if case.alert.mute == "close":
        return clearance_m >= -_DRIFTS_IN * either_side_m(subject)
    return 0 < clearance_m <= _CLOSE_WITHIN * either_side_m(subject)


def _may_come_to_them(case: Case) -> bool:
    """Standing still is no protection from a machine that moves, or could slew unseen."""
    machine, carrier, reading = case.machine, case.pair.carrier, case.reading
    if machine is None or carrier is None:
        return False
    if reading.is_machine_moving is None:
        return not _is_accounted_for(case) or may_be_moving(machine, case.pair.time_s)
    is_slew_seen = carrier.step.pose and carrier.step.pose.is_facing_reported
    may_slew_unseen = reading.may_swing and not is_slew_seen and reading.clearance_m <= 0
    return not _is_accounted_for(case) or may_slew_unseen or _is_threatened(case)


# The first that holds applies.
MUTES = [
    Mute("riding", "machines", _rides_this_machine, override=_is_run_at_by_own_machine),
    Mute("riding", "both", _is_in_a_cab, override=_may_be_struck_beside_the_cab),
    Mute("riding", "machines", _moves_as_one),
    Mute("just_left", "machines", _has_just_left, override=_is_threatened),
    Mute("crew", "machines", _is_crew, override=_is_threatened),
    Mute("permit", "fixed", _has_permit),
    Mute("parked", "machines", _is_by_a_parked_machine, override=_is_swept_at),
    Mute("parked", "fixed", _is_itself_parked),
    Mute("sheltered", "both", _is_sheltered, override=_is_shelter_breached),
    Mute("close", "both", _stands_close, override=_may_come_to_them),
]
BLANKET_MUTES = [
    BlanketMute("paused", lambda device, _, now_s: now_s < device.contact.paused_until_s),
    BlanketMute("trial", lambda _, rules, __: rules.is_trial),
]
_OF_FIXED_HAZARDS = [mute for mute in MUTES if mute.scope != "machines"]
_OF_MACHINES = [mute for mute in MUTES if mute.scope != "fixed"]


def mute_for(
    alert: Alert, pair: Pair, reading: Reading, subject: View, machine: View, rules: SiteRules
) -> MuteReason | None:
    """The mute in force on an alert. It notes on the alert when one is overridden."""
    if (
        pair.carrier is None
        and subject is None
        and not (rules.permits or rules.areas or pair.subject.step.is_still)
    ):
        return None
    case = Case(
        alert, pair, reading, subject, machine if isinstance(machine, MachineView) else None, rules
    )
    for mute in _OF_FIXED_HAZARDS if pair.carrier is None else _OF_MACHINES:
        if mute.evidence(case):
            if mute.override(case):
                alert.overridden_s = pair.now_s
            elif pair.now_s - alert.overridden_s >= _OVERRIDE_HELD_FOR_S or _is_certain(case):
                return mute.reason
    return None


def _is_certain(case: Case) -> bool:
    """Someone who has just boarded the machine that was coming for them is safe from it."""
    return bool((rider := case.own_rider) and rider.is_with_machine)
