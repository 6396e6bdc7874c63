"""Each device's health and coverage: for the live map, and for the record."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from banksman.core.device import Device, Machine
from banksman.core.geometry.frame import compass_bearing_deg
from banksman.core.monitor import DeviceState, SiteMonitor
from banksman.core.operations.coverage import Coverage
from banksman.core.tracking.fixes import Fix
from banksman.core.tracking.forecasts import BEST, POSITION
from banksman.core.tracking.tracks import FixStatus
from banksman.server.messages import DeviceView, Note
from banksman.server.storage import attendance, exchange
from banksman.server.worker.layout import Layout
from banksman.server.worker.replies import muted

_RATE_OVER_S = 20.0
# A longer pause between views means that we were not watching.
_LONGEST_COUNTED_S = 10.0
_AT_REST = ("off_shift", "parked")
_COUNTED = {
    FixStatus.POOR: "poor_accuracy",
    FixStatus.JUMP: "jump",
    FixStatus.FROM_THE_FUTURE: "from_the_future",
    FixStatus.OFF_SITE: "off_site",
    FixStatus.OUTDONE: "outdone_by_operators_phone",
}


@dataclass(slots=True)
class _Health:
    app: str = ""
    battery_percent: float | None = None
    counts: dict[str, int] = field(default_factory=dict)
    fixes: int = 0  # since the last view
    fixes_per_minute: float = 0.0
    coverage: Coverage | None = None


class DeviceWatch:
    def __init__(self, seen: Iterable[DeviceView], now_s: float) -> None:
        self._health: defaultdict[int, _Health] = defaultdict(_Health)
        for each in seen:
            self._health[each.device_id] = _Health(
                app=each.app,
                battery_percent=each.battery_percent,
                counts=each.counts,
                fixes_per_minute=each.fixes_per_minute,
            )
        self.taken_s = now_s
        self.is_settled = False

    def observe(
        self, notes: Iterable[Note], fixes: Sequence[Fix], statuses: Sequence[FixStatus]
    ) -> None:
        self.is_settled = False
        for note in notes:
            health = self._health[note.device_id]
            health.app = note.app
            health.battery_percent = note.battery_percent or health.battery_percent
            health.counts = dict(Counter(health.counts) + Counter(note.counts))
        for fix, status in zip(fixes, statuses, strict=True):
            if status is FixStatus.LIVE:
                self._health[fix.device].fixes += 1
            elif reason := _COUNTED.get(status):
                counts = self._health[fix.device].counts
                counts[reason] = counts.get(reason, 0) + 1

    def save(
        self, connection: sa.Connection, monitor: SiteMonitor, layout: Layout, now_s: float
    ) -> None:
        """Show each device, log the changes of coverage, and count the seconds since the last."""
        elapsed_s, self.taken_s = max(now_s - self.taken_s, 1e-3), now_s
        kept = math.exp(-elapsed_s / _RATE_OVER_S)
        views, changes = [], []
        for device in monitor.devices.values():
            health = self._health[device.id]
            health.fixes_per_minute = (
                kept * health.fixes_per_minute + (1 - kept) * 60 * health.fixes / elapsed_s
            )
            health.fixes = 0
            state = monitor.state(device.id, now_s)
            if state.coverage != health.coverage:
                health.coverage = coverage = state.coverage
                changes.append(
                    {
                        "device_id": device.id,
                        "since_s": now_s,
                        "coverage": coverage.state,
                        "reason": coverage.reason,
                    }
                )
            views.append(_view(device, state, health, layout))
        self.is_settled = all(not each.on_shift and each.reason in _AT_REST for each in views)
        exchange.save_views(connection, layout.site.id, views)
        attendance.save_coverage(connection, changes)
        if seconds := _seconds(layout, views, min(elapsed_s, _LONGEST_COUNTED_S)):
            attendance.add_tracking(connection, layout.site.id, now_s, seconds)


def _view(device: Device, state: DeviceState, health: _Health, layout: Layout) -> DeviceView:
    forecast = device.forecast
    left = device.plant.left_at if isinstance(device, Machine) else None
    facing = device.plant.pose_filter.pose.facing if isinstance(device, Machine) else None
    return DeviceView(
        device_id=device.id,
        coverage=state.coverage.state,
        reason=state.coverage.reason,
        time_s=forecast.time_s if forecast else 0.0,
        accuracy_m=forecast.step.fix.accuracy_m if forecast else math.nan,
        speed_mps=forecast.speed_mps if forecast else 0.0,
        path=forecast.curve[POSITION, BEST].tobytes() if forecast else b"",
        app=health.app,
        battery_percent=health.battery_percent,
        fixes_per_minute=health.fixes_per_minute,
        counts=health.counts,
        on_shift=device.shift is not None,
        muted=[muted(each, layout) for each in state.mutes],
        left_at_m=(left.position.real, left.position.imag) if left else None,
        facing_deg=float(compass_bearing_deg(facing)) if facing else None,
    )


def _seconds(layout: Layout, views: list[DeviceView], elapsed_s: float) -> dict[str, Any]:
    kinds = layout.kinds
    working = [
        each.coverage for each in views if each.on_shift and kinds[each.device_id] == "worker"
    ]
    counts = {
        "on_shift_s": len(working),
        "tracked_s": len(working) - working.count("not_tracked"),
        "warnings_on_s": working.count("warnings_on"),
    }
    return {name: count * elapsed_s for name, count in counts.items()} if working else {}
