"""Whether a machine is moving at someone. No mute for someone on foot outlasts that."""

import math

import shapely

from banksman.core.alerting.proximity import Pair
from banksman.core.device import MachineView
from banksman.core.site.hazards import Hazard
from banksman.core.site.rules import Area

_LOOK_AHEAD_S = 7.0
# From a large machine's antenna to a metre beyond its furthest corner.
_BODY_REACH_M = 6.0
_HALF_WIDTH_M = 1.0
_CLOSING_MPS = 0.4
# Poorer fixes than this would have every machine in sight moving at everyone.
_MOST_ERROR_M = 5.0


def may_be_moving(machine: MachineView, time_s: float) -> bool:
    """One that fell silent on the move is taken to go on, unless it has been parked."""
    return time_s <= machine.may_move_until_s or bool(machine.velocity and not machine.is_parked)


def threatens(machine: MachineView, pair: Pair, radius_m: float) -> bool:
    """Could it strike them within seconds, whether they carry on or stop dead?"""
    subject, carrier, time_s = pair.subject, pair.carrier, pair.time_s
    if carrier is None or not may_be_moving(machine, time_s):
        return False
    if time_s > machine.watched_until_s:
        return True
    offset = subject.position_at(time_s) - carrier.position_at(time_s)
    error_m = min(math.sqrt(pair.error_m2), _MOST_ERROR_M)
    reach_m = min(radius_m, _BODY_REACH_M) + error_m
    if not machine.velocity:  # too slow to tell which way
        return abs(offset) <= reach_m + _CLOSING_MPS * _LOOK_AHEAD_S
    relative = machine.velocity - subject.velocity
    return _passes_within(offset, machine.velocity, reach_m, error_m) or (
        abs(relative) >= _CLOSING_MPS and _passes_within(offset, relative, reach_m, 0.0)
    )


def reaches_into(machine: MachineView, pair: Pair, hazard: Hazard, area: Area) -> bool:
    """Is it in the area, or about to be? Then no barrier stands between it and anyone there."""
    carrier, time_s = pair.carrier, pair.time_s
    assert carrier
    here = end = carrier.position_at(time_s)
    body = hazard.body
    margin_m = body.width_m / 2 if body else min(_HALF_WIDTH_M, hazard.radius_m / 2)
    margin_m += math.sqrt(carrier.position_variance_m2) / 2
    body_m = hazard.reach_m if body else min(hazard.radius_m, _BODY_REACH_M)
    if may_be_moving(machine, time_s):
        if time_s > machine.watched_until_s:
            return True
        if velocity := machine.velocity:
            end += velocity * (_LOOK_AHEAD_S + body_m / abs(velocity))
        else:
            margin_m += body_m / 2
    way = shapely.linestrings([here.real, end.real], [here.imag, end.imag])
    return bool(shapely.dwithin(area.shape, way if end != here else way.centroid, margin_m))


def _passes_within(offset: complex, velocity: complex, reach_m: float, behind_m: float) -> bool:
    speed_mps = abs(velocity)
    ahead = offset * velocity.conjugate() / speed_mps
    travelled_m = min(max(ahead.real, 0.0), speed_mps * _LOOK_AHEAD_S)
    return ahead.real > -behind_m and abs(ahead - travelled_m) <= reach_m
