"""Each device's health and coverage: for the live map, and for the record."""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from banksman.core.tracking.fixes import Report
from banksman.core.tracking.forecasts import BEST, POSITION
from banksman.core.tracking.tracks import Finding
from banksman.server.messages import TRACKING_ONLY_APPS, CoverageState, Note, Sighting
from banksman.server.storage import attendance, exchange
from banksman.server.worker.replies import coverage_of
from banksman.server.worker.site_engine import SiteEngine

_RATE_OVER_S = 20.0
# A longer pause between snapshots means that we were not watching.
_LONGEST_COUNTED_S = 10.0
_COUNTED = {
    Finding.POOR: "poor_accuracy",
    Finding.JUMP: "jump",
    Finding.FROM_THE_FUTURE: "from_the_future",
    Finding.OFF_SITE: "off_site",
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
    def __init__(self, seen: Iterable[Sighting], now_s: float) -> None:
        self._health: defaultdict[int, _Health] = defaultdict(_Health)
        for each in seen:
            self._health[each.device_id] = _Health(
                each.app, each.battery_percent, each.counts, 0, each.fixes_per_minute
            )
        self.taken_s = now_s
        self.is_settled = False

    def observe(
        self, notes: Iterable[Note], reports: Sequence[Report], findings: Sequence[Finding]
    ) -> None:
        self.is_settled = False
        for note in notes:
            health = self._health[note.device_id]
            health.app = note.app
            health.battery_percent = note.battery_percent or health.battery_percent
            health.counts = dict(Counter(health.counts) + Counter(note.counts))
        for report, finding in zip(reports, findings, strict=True):
            if finding is Finding.LIVE:
                self._health[report.device].fixes += 1
            elif reason := _COUNTED.get(finding):
                counts = self._health[report.device].counts
                counts[reason] = counts.get(reason, 0) + 1

    def save(
        self, connection: sa.Connection, site: SiteEngine, on_shift: Container[int], now_s: float
    ) -> None:
        """Take a snapshot, log the changes of coverage, and count the seconds since the last."""
        elapsed_s, self.taken_s = max(now_s - self.taken_s, 1e-3), now_s
        kept = math.exp(-elapsed_s / _RATE_OVER_S)
        sightings, changes = [], []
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
            sightings.append(_sighting(site, device, coverage, health, device in on_shift))
        self.is_settled = not any(each.on_shift or each.reason is None for each in sightings)
        exchange.save_snapshot(connection, site.layout.site.id, sightings)
        attendance.save_coverage(connection, changes)
        if seconds := _seconds(site, sightings, min(elapsed_s, _LONGEST_COUNTED_S)):
            attendance.add_tracking(connection, site.layout.site.id, now_s, seconds)


def _sighting(
    site: SiteEngine,
    device: int,
    coverage: tuple[CoverageState, str | None],
    health: _Health,
    on_shift: bool,
) -> Sighting:
    fix: tuple[float, float, float, bytes] = 0.0, math.nan, 0.0, b""
    if outlook := site.engine.outlook(device):
        path = outlook.curve[POSITION, BEST].tobytes()
        fix = outlook.time_s, outlook.step.fix.accuracy_m, outlook.speed_mps, path
    return Sighting(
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


def _seconds(site: SiteEngine, sightings: list[Sighting], elapsed_s: float) -> dict[str, Any]:
    kinds = site.layout.kinds
    working = [
        each.coverage for each in sightings if each.on_shift and kinds[each.device_id] == "worker"
    ]
    counts = {
        "on_shift_s": len(working),
        "tracked_s": len(working) - working.count("not_tracked"),
        "warnings_on_s": working.count("warnings_on"),
    }
    return {name: count * elapsed_s for name, count in counts.items()} if working else {}
