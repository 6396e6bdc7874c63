"""Who is at work, and whose signal has been lost meanwhile."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from banksman.core.operations.presence import ANONYMOUS_GONE_AFTER_S
from banksman.core.site.rules import SiteRules
from banksman.core.tracking.fixes import Fix
from banksman.core.tracking.tracks import FixStatus

# Both a stray fix beyond the fence and a phone left on a charger must start or end nothing.
_LEFT_AFTER_S = 60.0
_AWAY_FOR_S = 600.0

Change = Literal["started", "left_site", "requested", "time_limit", "lost", "found"]


class ShiftEvent(NamedTuple):
    device: int
    time_s: float
    change: Change


@dataclass(slots=True)
class _Shift:
    started_s: float
    heard_s: float
    position: complex
    outside_since_s: float = math.inf
    is_lost: bool = False


class Shifts:
    """A shift starts at the first live fix on the site. Warnings never depend on one."""

    def __init__(self, grace_s: float = 120.0, longest_s: float = 14 * 3600.0) -> None:
        self.grace_s, self.longest_s = grace_s, longest_s
        self._open: dict[int, _Shift] = {}
        self._off_duty_heard_s: dict[int, float] = {}

    def __contains__(self, device: object) -> bool:
        return device in self._open

    def started_s(self) -> dict[int, float]:
        return {device: shift.started_s for device, shift in self._open.items()}

    def restore(
        self, device: int, started_s: float, now_s: float, position: complex, is_lost: bool
    ) -> None:
        self._open[device] = _Shift(started_s, now_s, position, is_lost=is_lost)

    def observe(self, fixes: Iterable[Fix], statuses: Iterable[FixStatus]) -> list[ShiftEvent]:
        events = []
        for fix, status in zip(fixes, statuses, strict=True):
            device, now_s = fix.device, fix.received_s
            shift = self._open.get(device)
            if shift is None:
                if self._arrives(device, status, now_s):
                    self._open[device] = _Shift(now_s, now_s, fix.position)
                    events.append(ShiftEvent(device, now_s, "started"))
                continue
            shift.heard_s = now_s
            if status is FixStatus.LIVE:
                shift.position, shift.outside_since_s = fix.position, math.inf
            elif status is FixStatus.OFF_SITE:
                shift.outside_since_s = min(shift.outside_since_s, now_s)
            if shift.is_lost:
                shift.is_lost = False
                events.append(ShiftEvent(device, now_s, "found"))
        return events

    def end(self, device: int, now_s: float, why: Change) -> ShiftEvent:
        shift = self._open.pop(device)
        if why != "left_site":
            self._off_duty_heard_s[device] = shift.heard_s
        return ShiftEvent(device, now_s, why)

    def allow_start(self, device: int) -> None:
        self._off_duty_heard_s.pop(device, None)

    def tick(
        self, now_s: float, rules: SiteRules, paused_until_s: dict[int, float]
    ) -> Iterator[ShiftEvent]:
        for device, shift in list(self._open.items()):
            is_gone = device in rules.anonymous and now_s - shift.heard_s > ANONYMOUS_GONE_AFTER_S
            if is_gone or now_s - shift.outside_since_s > _LEFT_AFTER_S:
                yield self.end(device, now_s, "left_site")
            elif now_s - shift.started_s > self.longest_s:
                yield self.end(device, now_s, "time_limit")
            elif not shift.is_lost and now_s - shift.heard_s > self.grace_s:
                is_excused = (
                    now_s - paused_until_s.get(device, -math.inf) <= self.grace_s
                    or device in rules.parked_since_s
                    or any(a.kind == "rest" and a.contains(shift.position) for a in rules.areas)
                )
                if not is_excused:
                    shift.is_lost = True
                    yield ShiftEvent(device, now_s, "lost")

    def _arrives(self, device: int, status: FixStatus, now_s: float) -> bool:
        last_s = self._off_duty_heard_s.pop(device, -math.inf)
        if now_s - last_s < _AWAY_FOR_S and status is not FixStatus.OFF_SITE:
            self._off_duty_heard_s[device] = now_s
            return False
        return status is FixStatus.LIVE
