"""Machines that their operators have left, and the evidence that a machine stands."""

from banksman.core.device import Machine, MachineView, Plant, is_parked
from banksman.core.operations.contact import STILL_COVERED_FOR_S
from banksman.core.tracking.fixes import LIVE_FOR_S, Fix

# GPS drift alone seldom goes this far.
_DRIVEN_OFF_M = 15.0


def has_driven_off(plant: Plant, fix: Fix) -> bool:
    if plant.parked_since_s is None:
        return False
    if plant.parked_at is None:
        plant.parked_at = fix.position
    return abs(fix.position - plant.parked_at) > _DRIVEN_OFF_M


def watch(machine: Machine, now_s: float) -> None:
    """Note that the machine has just given a fix, or a heartbeat that vouches for its last one."""
    fix, plant, motion = machine.fix, machine.plant, machine.motion
    assert fix
    is_still_browser = machine.profile.grade == "phone" and not motion.surely_moves
    stands_for_s = STILL_COVERED_FOR_S if is_still_browser else LIVE_FOR_S
    plant.watched_until_s = min(now_s + LIVE_FOR_S, fix.time_s + stands_for_s)


def view_of(machine: Machine) -> MachineView:
    plant, motion = machine.plant, machine.motion
    return MachineView(
        velocity=motion.velocity if motion.surely_moves else 0j,
        may_move_until_s=motion.may_move_until_s,
        watched_until_s=plant.watched_until_s,
        is_parked=is_parked(machine),
        left_at=plant.left_at,
    )
