"""A site's shifts, rides and incidents, as they follow from what the engine saw."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from banksman.core.alerting.policy import Level
from banksman.core.monitor import Output
from banksman.core.operations.incidents import Incidents
from banksman.core.operations.shifts import ShiftEvent, Shifts
from banksman.core.tracking.fixes import Fix
from banksman.server.messages import DeviceView
from banksman.server.storage import attendance, devices
from banksman.server.storage.incidents import incidents_since, save_incidents
from banksman.server.storage.sites import bump_site_version
from banksman.server.worker.layout import Layout
from banksman.server.worker.site_engine import last_position


class Duty:
    def __init__(
        self, connection: sa.Connection, layout: Layout, seen: Sequence[DeviceView], now_s: float
    ) -> None:
        site = layout.site
        self.shifts = Shifts()
        self._incidents = Incidents()
        self._events: list[ShiftEvent] = []
        self._dismounted: list[int] = []
        self._driven_off: list[int] = []
        self._asked_s = {
            each.id: each.shift_asked_s for each in layout.devices.values() if each.wants_shift
        }
        lost: set[int] = set()
        for stored in incidents_since(connection, site.id, datetime.now(UTC) - timedelta(days=2)):
            if stored.kind == "danger" or (stored.kind == "lost_signal" and stored.ongoing_ids):
                self._incidents.restore(stored.reopened())
                lost.update(stored.ongoing_ids if stored.kind == "lost_signal" else ())
        positions = {each.device_id: last_position(each) for each in seen}
        for shift in attendance.open_shifts(connection, site.id):
            device, started_s = shift.device_id, shift.started_at.timestamp()
            self.shifts.restore(device, started_s, now_s, positions.get(device, 0j), device in lost)
        self.follow(layout, now_s)

    @property
    def has_news(self) -> bool:
        return bool(
            self._events or self._dismounted or self._driven_off or self._incidents.has_changes
        )

    def follow(self, layout: Layout, now_s: float) -> None:
        """Take up requests to start and end shifts."""
        self.shifts.grace_s, self.shifts.longest_s = (
            layout.site.lost_after_s,
            3600 * layout.site.longest_shift_h,
        )
        for device, started_s in self.shifts.started_s().items():
            state = layout.devices.get(device)
            if state is None or (not state.wants_shift and state.shift_asked_s > started_s):
                self._note([self.shifts.end(device, now_s, "requested")])
        for device, state in layout.devices.items():
            if state.wants_shift and self._asked_s.get(device) != state.shift_asked_s:
                self._asked_s[device] = state.shift_asked_s
                self.shifts.allow_start(device)

    def observe(self, layout: Layout, reports: Sequence[Fix], output: Output) -> None:
        self._note(self.shifts.observe(reports, output.statuses))
        self._driven_off += output.driven_off
        if not layout.site.trial:
            self._incidents.observe_alerts(output.events)
        for event in output.events:
            # Someone who walks off without scanning out must not stay exempt.
            ride = layout.rules.rides.get(event.device)
            if (
                event.level is Level.CLEAR
                and not event.is_lost
                and ride
                and ride.machine == event.hazard.carrier
            ):
                self._dismounted.append(event.device)

    def tick(self, layout: Layout, now_s: float) -> None:
        self._note(list(self.shifts.tick(now_s, layout.rules, layout.paused_until_s)))

    def save(self, connection: sa.Connection, layout: Layout) -> None:
        site_id = layout.site.id
        attendance.save_shift_events(connection, site_id, self._events)
        save_incidents(connection, site_id, self._incidents.take_changed())
        ended = [
            e.device
            for e in self._events
            if e.change == "time_limit" and e.device in layout.rules.rides
        ]
        if ended or self._dismounted or self._driven_off:
            bump_site_version(connection, site_id)
        for worker in ended + self._dismounted:
            devices.leave_machine(connection, worker, parks=False)
        for machine in self._driven_off:
            devices.change_device(connection, machine, parked_since_s=None)
        self._events, self._dismounted, self._driven_off = [], [], []

    def _note(self, events: list[ShiftEvent]) -> None:
        self._events += events
        self._incidents.observe_shifts(events)
