"""Who is in which machine, whose fixes place it, and whether it is parked."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import cast

from banksman.core.device import Device, Machine, Ride, RiderView
from banksman.core.inputs import Action, ActionKind, Cause, RideRole
from banksman.core.operations import parking, rides
from banksman.core.operations.contact import STILL_COVERED_FOR_S
from banksman.core.operations.turns import Task, Turns
from banksman.core.tracking.fixes import GOOD_ACCURACY_M, LIVE_FOR_S, Fix
from banksman.core.tracking.motion import Motion
from banksman.core.tracking.tracks import FixStatus

_ROLLING_MPS, _BEYOND_WALKING_MPS = 0.8, 1.8


class Fleet:
    def __init__(self, devices: Mapping[int, Device], turns: Turns) -> None:
        self._devices, self._turns = devices, turns
        self._riders: defaultdict[int, dict[int, Device]] = defaultdict(dict)

    def riders_of(self, machine: Device) -> list[Device]:
        return list(self._riders.get(machine.id, {}).values())

    def seat(self, rider: Device, ride: Ride) -> None:
        rider.ride = ride
        self._riders[ride.machine][rider.id] = rider

    def board(self, rider: Device, machine: Machine, role: RideRole, time_s: float) -> None:
        """It counts once the phone is seen near the machine. Scanning again renews a ride."""
        if rider.ride and (rider.ride.machine, rider.ride.role) != (machine.id, role):
            self.leave(rider)
        self.seat(rider, Ride(machine.id, role, time_s))
        fix = rider.fix
        if fix and time_s - fix.time_s <= STILL_COVERED_FOR_S and not rider.contact.trouble:
            self._confirm(rider, fix, is_fresh=time_s - fix.time_s <= LIVE_FOR_S)
            self.review(rider)

    def leave(self, rider: Device, cause: Cause | None = None) -> None:
        """With no cause, they have said so. They may have got out before, so `left_at` stays."""
        ride = rider.ride
        if ride is None:
            return
        machine, now_s = self._machine_of(ride), self._turns.now_s
        del self._riders[machine.id][rider.id]
        climbs_down = ride.together_at and cause in (None, "relieved", "shift_ended")
        rider.ride, rider.motion = None, Motion()
        rider.view = RiderView(machine.id, left_s=now_s) if climbs_down else None
        if cause:
            self._conclude(rider, "leave", cause, machine.id)
        if machine.plant.operator == rider.id:
            machine.plant.operator, machine.plant.is_tracker_stuck = None, False
            if cause not in ("relieved", "walked_off"):
                self.park(machine, cause or "left")
        self._turns.add(Task.RECHECK, rider)

    def park(self, machine: Machine, cause: Cause | None = None) -> None:
        plant = machine.plant
        if plant.parked_since_s is None:
            plant.parked_since_s, plant.parked_at = self._turns.now_s, None
            if cause:
                self._conclude(machine, "park", cause)
        if plant.lender is not None:
            # Its last movements were a phone's, which no longer says anything of it.
            machine.motion, plant.watched_until_s = Motion(), -math.inf
        self.show(machine)

    def unpark(self, machine: Machine, cause: Cause | None = None) -> None:
        if machine.plant.parked_since_s is not None:
            machine.plant.parked_since_s = None
            if cause:
                self._conclude(machine, "unpark", cause)
            self.show(machine)

    def show(self, machine: Machine) -> None:
        machine.view = parking.view_of(machine)
        self._turns.add(Task.NOTE, machine)

    def observe_rider(self, rider: Device, fix: Fix) -> None:
        """Take a rider's live fix as evidence of where they are."""
        rider.motion.observe(fix)
        if rider.ride and rider.ride.together_at is None:
            self._confirm(rider, fix, is_fresh=True)
        self.review(rider)
        if rider.ride and rides.has_walked_off(rider.ride, fix):
            self.leave(rider, "walked_off")

    def review(self, rider: Device) -> None:
        if rider.ride:
            view = rides.review(rider, self._machine_of(rider.ride), self._turns.now_s)
            if view and view != rider.view:
                rider.view = view
                self._turns.add(Task.NOTE, rider)

    def borrower(self, rider: Device) -> Machine | None:
        """The machine that follows this phone just now, for want of a good tracker."""
        ride = rider.ride
        if ride is None or rides.is_off_machine(ride):
            return None
        machine = self._machine_of(ride)
        own = machine.plant.tracker_fix
        is_tracked = own and self._turns.now_s - own.received_s <= rides.TRACKER_FRESH_FOR_S
        return machine if machine.plant.operator == rider.id and not is_tracked else None

    def lend(self, machine: Machine, fix: Fix) -> Fix:
        """Move a machine with a live fix from its operator's phone, and return it as its own."""
        plant, ride = machine.plant, self._devices[fix.device].ride
        assert ride
        lent = machine.fix = fix._replace(device=machine.id)
        machine.track.force(lent)
        plant.lender = fix.device
        plant.left_at = ride.together_at if rides.has_strayed(ride, fix) else None
        if plant.is_tracker_stuck:  # or it is right, and they have driven off in something else
            plant.left_at = plant.tracker_fix
        self._turns.lent.append((machine.id, fix))
        return lent

    def take_tracker_fix(self, machine: Machine, fix: Fix, is_on_site: bool) -> FixStatus | None:
        """Judge what a machine's own tracker sends. None if its operator's phone knows better."""
        plant, now_s = machine.plant, self._turns.now_s
        operator = None if plant.operator is None else self._devices[plant.operator]
        before = plant.tracker_fix
        is_new = abs(now_s - fix.time_s) <= LIVE_FOR_S and not (
            before and fix.time_s <= before.time_s
        )
        if is_new:
            was_stuck, plant.repeats = plant.is_tracker_stuck, _repeats(plant.repeats, fix, before)
            plant.is_tracker_stuck = plant.repeats > 1 and (was_stuck or _drives_on(operator, fix))
            if plant.is_tracker_stuck and not was_stuck and operator and operator.ride:
                rides.forget_witness(operator.ride)
        phone = operator.fix if operator and _can_lend(operator, now_s) else None
        is_worse = fix.accuracy_m > GOOD_ACCURACY_M and not (
            phone and phone.accuracy_m > fix.accuracy_m
        )
        is_good = is_new and is_on_site and not is_worse
        if (phone and not is_good) or plant.is_tracker_stuck:
            return None
        if is_good and plant.lender is not None:
            status = machine.track.force(fix)
        else:
            status = machine.track.take(fix, is_on_site)
        if status is FixStatus.LIVE:
            plant.lender = plant.left_at = None
            if is_good:
                plant.tracker_fix = fix
        return status

    def place(self, machine: Machine) -> None:
        """Follow a machine to its latest fix, and have that judged."""
        fix, plant = machine.fix, machine.plant
        assert fix
        machine.motion.observe(fix)
        plant.pose_filter.observe(fix)
        if parking.has_driven_off(plant, fix):
            self.unpark(machine, "driven_off")
        parking.watch(machine, self._turns.now_s)
        machine.view = parking.view_of(machine)
        for rider in self.riders_of(machine):
            self.review(rider)
        self._turns.add_fix(machine, fix)

    def _machine_of(self, ride: Ride) -> Machine:
        return cast(Machine, self._devices[ride.machine])

    def _confirm(self, rider: Device, fix: Fix, is_fresh: bool) -> None:
        ride = rider.ride
        assert ride
        machine = self._machine_of(ride)
        plant = machine.plant
        places = [each for each in (machine.fix, plant.left_at) if each]
        if places and not any(rides.is_within_boarding_reach(fix, each) for each in places):
            if is_fresh:
                self.leave(rider, "too_far")
            return
        # Until they drive it, a machine that is not where it was last seen may be in either place.
        is_beside = not places or any(rides.is_beside(fix, each) for each in places)
        ride.together_at = fix if is_beside else places[-1]
        if ride.role == "operator":
            if plant.operator not in (None, rider.id):
                self.leave(self._devices[plant.operator], "relieved")
            plant.operator = rider.id
            self.unpark(machine, "boarded")

    def _conclude(
        self, device: Device, kind: ActionKind, cause: Cause, machine: int | None = None
    ) -> None:
        self._turns.concluded.append(
            Action(
                kind=kind,
                device=device.id,
                received_s=self._turns.now_s,
                machine=machine,
                cause=cause,
            )
        )


def _can_lend(operator: Device, now_s: float) -> bool:
    contact, ride = operator.contact, operator.ride
    is_heard = now_s - contact.heard_s <= LIVE_FOR_S and not contact.trouble
    return bool(is_heard and ride and not rides.is_off_machine(ride))


def _repeats(so_far: int, fix: Fix, before: Fix | None) -> int:
    return so_far + 1 if before and fix.position == before.position else 0


def _drives_on(operator: Device | None, repeated: Fix) -> bool:
    """Many trackers hold their position at rest, so a phone at walking pace proves nothing."""
    least_mps = _ROLLING_MPS if repeated.speed_mps >= _ROLLING_MPS else _BEYOND_WALKING_MPS
    return bool(operator and abs(operator.motion.velocity) >= least_mps)
