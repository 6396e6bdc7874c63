"""The first pass over a batch: everything that follows from its inputs without a forecast."""

import heapq
import math
from collections.abc import Mapping, Sequence

from banksman.core.device import Device, Machine
from banksman.core.inputs import Action, Cause, RideRole
from banksman.core.operations import contact, parking, shifts
from banksman.core.operations.fleet import Fleet
from banksman.core.operations.shifts import Change, Ending, ShiftEvent
from banksman.core.operations.turns import Task, Turns
from banksman.core.site.rules import SiteRules
from banksman.core.tracking.fixes import Fix
from banksman.core.tracking.intake import on_site
from banksman.core.tracking.tracks import FixStatus

# A heartbeat this soon after a fix has nothing to add.
_FRESH_FOR_S = 1.5


class Timeline:
    def __init__(self, devices: Mapping[int, Device], rules: SiteRules) -> None:
        self.rules = rules
        self.turns = Turns()
        self.fleet = Fleet(devices, self.turns)
        self._devices = devices
        # Whole seconds at which a device's silence must be looked at.
        self._due: list[tuple[float, int]] = []

    def advance(self, now_s: float) -> None:
        turns, due = self.turns, self._due
        while due and due[0][0] <= now_s:
            due_s, device_id = heapq.heappop(due)
            device = self._devices.get(device_id)
            if device and device.due_s == due_s:
                turns.now_s = max(turns.now_s, due_s)
                self._notice_silence(device)
        if now_s > turns.now_s:
            turns.now_s = now_s

    def take(self, fixes: Sequence[Fix]) -> list[FixStatus]:
        statuses = []
        for fix, is_on_site in zip(fixes, on_site(fixes, self.rules.boundary), strict=True):
            self.advance(fix.received_s)
            device = self._devices.get(fix.device)
            if device is None or _is_signed_off(device, fix):
                status = FixStatus.IGNORED
            elif isinstance(device, Machine):
                status = self._take_from_tracker(device, fix, is_on_site)
            else:
                status = device.track.take(fix, is_on_site)
                self._take_from_worker(device, fix, status)
            statuses.append(status)
        return statuses

    def act(self, action: Action) -> None:
        """An action that makes no sense, such as boarding a worker, is passed over."""
        self.advance(action.received_s)
        device = self._devices.get(action.device)
        if device is None:
            return
        if action.kind == "start_shift":
            device.contact.off_duty_heard_s = -math.inf
        elif action.kind == "end_shift":
            device.contact.shift_end_asked_s = action.received_s
            self.end_shift(device, "requested")
        if isinstance(device, Machine):
            self._act_as_machine(device, action)
        else:
            self._act_as_worker(device, action)
        self.schedule(device)

    def remove(self, device: Device) -> None:
        for rider in [device, *self.fleet.riders_of(device)]:
            self.fleet.leave(rider, "retired")
        if device.shift:
            self.end_shift(device, "requested")

    def end_shift(self, device: Device, why: Ending) -> None:
        if device.shift:
            self._note(device, why)
        shifts.end(device, why)
        cause: Cause = "left_site" if why == "left_site" else "shift_ended"
        # Someone who works on past the time limit is still in their machine.
        if why != "time_limit" or device.contact.lost_at_s is None:
            self.fleet.leave(device, cause)

    def schedule(self, device: Device) -> None:
        """See that the device is looked at by its next deadline."""
        lost_at_s = device.contact.lost_at_s
        shift_s = min(shifts.deadlines_s(device, self.rules).values(), default=math.inf)
        due_s = min(
            math.inf if lost_at_s is None else math.ceil(lost_at_s),
            math.inf if shift_s == math.inf else math.floor(shift_s) + 1,
        )
        if due_s < device.due_s:
            device.due_s = due_s
            heapq.heappush(self._due, (due_s, device.id))

    def _take_from_worker(self, worker: Device, fix: Fix, status: FixStatus) -> None:
        is_placed = self._hear(worker, fix, status)
        if worker.ride:
            self._follow_rider(worker, fix, status)
        if status is FixStatus.LIVE:
            self.turns.add_fix(worker, fix)
        elif is_placed:
            self._recheck(worker)

    def _follow_rider(self, rider: Device, fix: Fix, status: FixStatus) -> None:
        if status is FixStatus.LIVE:
            self.fleet.observe_rider(rider, fix)
        else:
            self.fleet.review(rider)
        if machine := self.fleet.borrower(rider):
            lent = self.fleet.lend(machine, fix) if status is FixStatus.LIVE else fix
            self._follow_machine(machine, lent, status)

    def _take_from_tracker(self, machine: Machine, fix: Fix, is_on_site: bool) -> FixStatus:
        status = self.fleet.take_tracker_fix(machine, fix, is_on_site)
        if status is None:
            return FixStatus.HEARTBEAT if fix.is_heartbeat else FixStatus.OUTDONE
        self._follow_machine(machine, fix, status)
        return status

    def _follow_machine(self, machine: Machine, fix: Fix, status: FixStatus) -> None:
        if not self._hear(machine, fix, status):
            return
        if status is FixStatus.LIVE:
            self.fleet.place(machine)
        else:
            parking.watch(machine, self.turns.now_s)
            self.fleet.show(machine)
            self._recheck(machine)

    def _hear(self, device: Device, fix: Fix, status: FixStatus) -> bool:
        now_s, was_placed = self.turns.now_s, device.contact.lost_at_s is not None
        is_placed = contact.hear(device, fix, status, now_s)
        if change := shifts.attend(device, status, now_s):
            self._note(device, change)
        if is_placed:
            contact.vouch(device, now_s)
            if not was_placed:
                self._note(device, "located")
        elif device.fix and contact.has_left_site(device):
            device.fix = None
            self.turns.add(Task.LEFT_SITE, device)
        # Otherwise its deadlines have only moved further off.
        if change or not (is_placed and was_placed):
            self.schedule(device)
        return is_placed

    def _recheck(self, device: Device) -> None:
        if device.fix and self.turns.now_s - device.fix.time_s >= _FRESH_FOR_S:
            self.turns.add(Task.RECHECK, device)

    def _act_as_machine(self, machine: Machine, action: Action) -> None:
        match action.kind:
            case "start_shift":
                self.fleet.unpark(machine, "shift_started")
            case "end_shift":
                self.fleet.park(machine, "shift_ended")
            case "park":
                self.fleet.park(machine)
            case "unpark":
                self.fleet.unpark(machine)

    def _act_as_worker(self, worker: Device, action: Action) -> None:
        machine = None if action.machine is None else self._devices.get(action.machine)
        ride, time_s = worker.ride, action.received_s
        match action.kind:
            case "board" if isinstance(machine, Machine):
                self._board(worker, machine, action.role or "operator", time_s)
                self.schedule(machine)
            case "leave" if ride and ride.boarded_s <= time_s:
                self.fleet.leave(worker, action.cause)
            case "pause" if not ride:
                self._pause(worker, time_s, action.until_s or time_s)
            case "end_shift":
                self._withdraw(worker)

    def _board(self, rider: Device, machine: Machine, role: RideRole, time_s: float) -> None:
        # A paused operator's phone would leave the machine unseen.
        self._pause(rider, time_s, time_s)
        self.fleet.board(rider, machine, role, time_s)
        # A browser gives no new fix while its holder sits still.
        fix, known = rider.fix, machine.fix
        if fix and self.fleet.borrower(rider) and not (known and known.time_s > fix.time_s):
            self._follow_machine(machine, self.fleet.lend(machine, fix), FixStatus.LIVE)
        self.turns.add(Task.RECHECK, rider)

    def _pause(self, worker: Device, time_s: float, until_s: float) -> None:
        if until_s <= time_s:
            worker.contact.paused_until_s = min(worker.contact.paused_until_s, time_s)
        else:
            worker.contact.paused_until_s = until_s
            self._withdraw(worker)

    def _withdraw(self, worker: Device) -> None:
        """Whoever has signed off must not linger where they stood, for machines to run into."""
        worker.fix = worker.contact.lost_at_s = None
        self.turns.add(Task.SIGNED_OFF, worker)

    def _notice_silence(self, device: Device) -> None:
        now_s, lost_at_s = self.turns.now_s, device.contact.lost_at_s
        device.due_s = math.inf
        if lost_at_s is not None and lost_at_s <= now_s:
            device.contact.lost_at_s = None
            if device.profile.is_anonymous:
                device.fix = None
            self.turns.add(Task.LOST, device)
        for change, due_s in shifts.deadlines_s(device, self.rules).items():
            if device.shift and due_s < now_s:
                if change == "lost":
                    device.shift.is_lost = True
                    self._note(device, change)
                else:
                    self.end_shift(device, change)
        self.schedule(device)

    def _note(self, device: Device, change: Change) -> None:
        self.turns.add(Task.NOTE, device, ShiftEvent(device.id, self.turns.now_s, change))


def _is_signed_off(device: Device, fix: Fix) -> bool:
    """A fix that was on its way when its worker paused or ended their shift counts for nothing."""
    contact = device.contact
    return (
        fix.received_s < contact.paused_until_s
        or fix.time_s < contact.paused_until_s
        or (fix.received_s <= contact.shift_end_asked_s and not isinstance(device, Machine))
    )
