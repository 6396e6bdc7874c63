"""Whether someone who has scanned into a machine is still in it.

Scanning in is only a claim. It is weighed against a second position for the machine, where there
is one, and otherwise against how the rider's own phone moves.
"""

import math

from banksman.core.device import Device, Machine, Ride, RiderView
from banksman.core.tracking.fixes import Fix
from banksman.core.tracking.motion import Motion

# Nobody walks faster than the first, or runs on a site faster than the second.
DRIVING_MPS = 2.8
_BEYOND_RUNNING_MPS = 4.5
_LONGEST_DASH_S = 12.0
# A tracker that has given no good fix for this long has its place taken by the operator's phone.
TRACKER_FRESH_FOR_S = 3.0
_PHONE_FRESH_FOR_S = 2.0
_CLIMBING_DOWN_S = 3.0
_HALF_A_MACHINE_M = 6.0
_HALF_A_CAB_M = 3.0
# Poor fixes must not stretch what counts as being together.
_USUAL_ERROR_M, _MOST_ERROR_M = 4.0, 8.0
# Two receivers seldom show a start or a stop in the same second.
_PLAINLY_SHOWN_AFTER_S, _SHOWN_AFTER_S = 0.9, 3.0
_ALIKE_WITHIN = 0.55  # of the faster one's speed
_WALKED_OFF_AFTER_S = 5.0
_BOARDING_REACH_M = 30.0
# A machine may have been moved while nothing tracked it.
_UNSEEN_MPS = 1.0


def is_beside(phone: Fix, machine: Fix, allowing_m: float = 0.0) -> bool:
    errors_m = sum(each.accuracy_m for each in (phone, machine) if each.accuracy_m > 0)
    return abs(phone.position - machine.position) <= _BOARDING_REACH_M + errors_m + allowing_m


def is_within_boarding_reach(phone: Fix, machine: Fix) -> bool:
    return is_beside(phone, machine, _UNSEEN_MPS * abs(phone.time_s - machine.time_s))


def review(rider: Device, machine: Machine, now_s: float) -> RiderView | None:
    """Weigh the latest fixes. None if they say nothing new."""
    ride, fix, motion = rider.ride, rider.fix, rider.motion
    if not (ride and ride.together_at and fix):
        return None
    if now_s - fix.time_s > _PHONE_FRESH_FOR_S:
        if motion.surely_moves:
            return None  # a phone that drops out on the move is not where it was last seen
        motion = Motion()
    witness = _witness(ride, machine, now_s)
    if witness:
        return _beside_witness(ride, fix, motion, witness, machine.motion, now_s)
    return _by_phone_alone(ride, fix, motion, now_s)


def is_off_machine(ride: Ride) -> bool:
    """By the last word of a second receiver."""
    return ride.is_seen_on_foot or ride.apart_since_s < math.inf


def forget_witness(ride: Ride) -> None:
    ride.apart_since_s, ride.is_seen_on_foot = math.inf, False


def has_walked_off(ride: Ride, fix: Fix) -> bool:
    return fix.time_s - ride.far_since_s >= _WALKED_OFF_AFTER_S


def has_strayed(ride: Ride, fix: Fix) -> bool:
    """Has the phone left, at walking pace, the last place where it was surely in the machine?"""
    spot = ride.together_at
    is_far = spot and abs(fix.position - spot.position) > _HALF_A_CAB_M + _error_m(fix)
    return bool(is_far) or ride.may_have_got_down


def _witness(ride: Ride, machine: Machine, now_s: float) -> Fix | None:
    """A fresh position for the machine that does not come from this rider's phone."""
    fix = machine.plant.tracker_fix if ride.role == "operator" else machine.fix
    if ride.role == "operator" and machine.plant.is_tracker_stuck:
        return None
    return fix if fix and now_s - fix.received_s <= TRACKER_FRESH_FOR_S else None


def _beside_witness(
    ride: Ride, fix: Fix, own: Motion, witness: Fix, theirs: Motion, now_s: float
) -> RiderView:
    lag_s = min(witness.time_s - fix.time_s, _PHONE_FRESH_FOR_S)
    gap_m = abs(fix.position + own.velocity * lag_s - witness.position)
    reach_m = _HALF_A_MACHINE_M + _error_m(fix) + _error_m(witness)
    is_apart = gap_m > reach_m
    ride.apart_since_s = _since(ride.apart_since_s, is_apart, now_s)
    ride.far_since_s = _since(ride.far_since_s, gap_m > 2 * reach_m, now_s)
    ride.together_at, ride.may_have_got_down = witness, False
    is_together = _keeps_step(ride, own, theirs, now_s) and not is_apart
    return RiderView(
        ride.machine,
        is_aboard=is_together,
        is_with_machine=is_together,
        is_carried=is_together and own.surely_moves and abs(theirs.velocity) >= DRIVING_MPS - 1,
    )


def _by_phone_alone(ride: Ride, fix: Fix, own: Motion, now_s: float) -> RiderView:
    speed_mps = abs(own.velocity)
    ride.far_since_s = ride.out_of_step_since_s = math.inf
    if own.surely_moves:
        ride.may_have_got_down |= ride.driven_s < ride.stood_s < ride.moved_s < now_s
        ride.moved_s = now_s
    elif now_s - max(ride.moved_s, ride.boarded_s) > _CLIMBING_DOWN_S:
        ride.stood_s = now_s
    may_be_a_dash = now_s - ride.stood_s < _LONGEST_DASH_S
    if own.surely_moves and speed_mps >= (_BEYOND_RUNNING_MPS if may_be_a_dash else DRIVING_MPS):
        ride.driven_s, ride.may_have_got_down = now_s, False
        forget_witness(ride)
    is_driving = now_s - ride.driven_s <= _CLIMBING_DOWN_S
    if is_driving:
        ride.together_at = fix
    is_with_machine = not is_off_machine(ride)
    is_seated = not own.surely_moves and not has_strayed(ride, fix)
    return RiderView(
        ride.machine,
        is_aboard=is_with_machine and (is_driving or is_seated),
        is_with_machine=is_with_machine,
        is_carried=is_driving and speed_mps >= _BEYOND_RUNNING_MPS,
    )


def _keeps_step(ride: Ride, own: Motion, theirs: Motion, now_s: float) -> bool:
    faster = max(own, theirs, key=lambda motion: abs(motion.velocity))
    is_alike = abs(own.velocity - theirs.velocity) <= _ALIKE_WITHIN * abs(faster.velocity)
    is_out = faster.likely_moves and not is_alike
    is_in = is_alike and theirs.likely_moves and own.likely_moves
    ride.out_of_step_since_s = _since(ride.out_of_step_since_s, is_out, now_s)
    ride.in_step_since_s = _since(ride.in_step_since_s, is_in, now_s)
    out_for_s = now_s - ride.out_of_step_since_s
    if out_for_s >= _SHOWN_AFTER_S:
        ride.is_seen_on_foot = True
    elif now_s - ride.in_step_since_s >= _SHOWN_AFTER_S:
        ride.is_seen_on_foot = False
    is_plainly_out = faster.surely_moves and out_for_s >= _PLAINLY_SHOWN_AFTER_S
    return not (ride.is_seen_on_foot or is_plainly_out)


def _since(since_s: float, holds: bool, now_s: float) -> float:
    return min(since_s, now_s) if holds else math.inf


def _error_m(fix: Fix) -> float:
    return _USUAL_ERROR_M if math.isnan(fix.accuracy_m) else min(fix.accuracy_m, _MOST_ERROR_M)
