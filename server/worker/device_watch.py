"""Each device's health and coverage: for the live map, and for the record."""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from banksman.core.tracking.fixes import Fix
from banksman.core.tracking.forecasts import BEST, POSITION
from banksman.core.tracking.tracks import FixStatus
from banksman.server.messages import TRACKING_ONLY_APPS, CoverageState, DeviceView, Note
from banksman.server.storage import attendance, exchange
from banksman.server.worker.replies import coverage_of
from banksman.server.worker.site_engine import SiteEngine

_RATE_OVER_S = 20.0
# A longer pause between snapshots means that we were not watching.
_LONGEST_COUNTED_S = 10.0
_COUNTED = {
    FixStatus.POOR: "poor_accuracy",
    FixStatus.JUMP: "jump",
    FixStatus.FROM_THE_FUTURE: "from_the_future",
    FixStatus.OFF_SITE: "off_site",
}


@dataclass(slots=True)
class _Health:
    app: str = ""
    battery_percent: float | None = None
    counts: dict[str, int] = field(default_factory=dict)
    fixes: int = 0  # since the last snapshot
    fixes_per_minute: float = 0.0
    coverage: tuple[CoverageState, str | None] | None = None


class DeviceWatch:
    def __init__(self, seen: Iterable[DeviceView], now_s: float) -> None:
        self._health: defaultdict[int, _Health] = defaultdict(_Health)
        for each in seen:
            self._health[each.device_id] = _Health(
                each.app, each.battery_percent, each.counts, 0, each.fixes_per_minute
            )
        self.taken_s = now_s
        self.is_settled = False

    def observe(
        self, notes: Iterable[Note], reports: Sequence[Fix], statuses: Sequence[FixStatus]
    ) -> None:
        self.is_settled = False
        for note in notes:
            health = self._health[note.device_id]
            health.app = note.app
            health.battery_percent = note.battery_percent or health.battery_percent
            health.counts = dict(Counter(health.counts) + Counter(note.counts))
        for report, status in zip(reports, statuses, strict=True):
            if status is FixStatus.LIVE:
                self._health[report.device].fixes += 1
            elif reason := _COUNTED.get(status):
                counts = self._health[report.device].counts
                counts[reason] = counts.get(reason, 0) + 1

    def save(
        self, connection: sa.Connection, site: SiteEngine, on_shift: Container[int], now_s: float
    ) -> None:
        """Take a snapshot, log the changes of coverage, and count the seconds since the last."""
        elapsed_s, self.taken_s = max(now_s - self.taken_s, 1e-3), now_s
        kept = math.exp(-elapsed_s / _RATE_OVER_S)
        views, changes = [], []
        for device, state in site.layout.devices.items():
            health = self._health[device]
            health.fixes_per_minute = (
                kept * health.fixes_per_minute + (1 - kept) * 60 * health.fixes / elapsed_s
            )
            health.fixes = 0
            coverage = coverage_of(site, device, now_s)
            if state.paused_until_s > now_s:
                coverage = "not_tracked", "paused"
            elif coverage[1] == "signal_lost" and device not in on_shift:
                coverage = "not_tracked", "parked" if state.parked_since_s else "off_shift"
            elif coverage[0] == "warnings_on" and health.app in TRACKING_ONLY_APPS:
                coverage = "tracked_only", None
            if coverage != health.coverage:
                health.coverage = coverage
                changes.append(
                    {
                        "device_id": device,
                        "since_s": now_s,
                        "coverage": coverage[0],
                        "reason": coverage[1],
                    }
                )
            views.append(_view(site, device, coverage, health, device in on_shift))
        self.is_settled = not any(each.on_shift or each.reason is None for each in views)
        exchange.save_snapshot(connection, site.layout.site.id, views)
        attendance.save_coverage(connection, changes)
        if seconds := _seconds(site, views, min(elapsed_s, _LONGEST_COUNTED_S)):
            attendance.add_tracking(connection, site.layout.site.id, now_s, seconds)


def _view(
    site: SiteEngine,
    device: int,
    coverage: tuple[CoverageState, str | None],
    health: _Health,
    on_shift: bool,
) -> DeviceView:
    fix: tuple[float, float, float, bytes] = 0.0, math.nan, 0.0, b""
    if forecast := site.engine.forecast(device):
        path = forecast.curve[POSITION, BEST].tobytes()
        fix = forecast.time_s, forecast.step.fix.accuracy_m, forecast.speed_mps, path
    return DeviceView(
        device,
        coverage[0],
        coverage[1],
        *fix,
        health.app,
        health.battery_percent,
        health.fixes_per_minute,
        health.counts,
        on_shift,
    )


def _seconds(site: SiteEngine, views: list[DeviceView], elapsed_s: float) -> dict[str, Any]:
    kinds = site.layout.kinds
    working = [
        each.coverage for each in views if each.on_shift and kinds[each.device_id] == "worker"
    ]
    counts = {
        "on_shift_s": len(working),
        "tracked_s": len(working) - working.count("not_tracked"),
        "warnings_on_s": working.count("warnings_on"),
    }
    return {name: count * elapsed_s for name, count in counts.items()} if working else {}
