"""Who is still being heard, and what each device's holder can count on."""

import heapq
import math
from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from banksman.core.tracking.fixes import LIVE_FOR_S, Fix
from banksman.core.tracking.forecasts import MOVING_MPS, TrackForecast
from banksman.core.tracking.tracks import FixStatus

LOST_AFTER_S = 20.0
ANONYMOUS_GONE_AFTER_S = 3.0
# A browser gives no new fix while its holder stands still, so heartbeats vouch for the last one.
# They cannot tell standing from a dead receiver: coverage lapses well before the position does.
_COVER_STILL_FOR_S = 60.0
_HOLD_POSITION_FOR_S = 600.0
_SLOWEST_INTERVAL_S = 90.0
_LEFT_AFTER_FIXES = 3

Reason = Literal[
    "no_fix", "poor_fix", "off_site", "catching_up", "clock_ahead", "signal_lost", "slow_reporting"
]
_REASONS: dict[FixStatus, Reason] = {
    FixStatus.LATE: "catching_up",
    FixStatus.FROM_THE_FUTURE: "clock_ahead",
    FixStatus.POOR: "poor_fix",
    FixStatus.JUMP: "poor_fix",
    FixStatus.OFF_SITE: "off_site",
}


class Coverage(NamedTuple):
    state: Literal["warnings_on", "not_tracked"]
    reason: Reason | None = None


@dataclass(slots=True)
class _Contact:
    heard_s: float = -math.inf
    trouble: Reason | None = None
    off_site_fixes: int = 0
    last_interval_s: float = 0.0
    usual_interval_s: float = 0.0
    # When its position stops being vouched for; None once it has.
    lost_at_s: float | None = None


class Presence:
    def __init__(self) -> None:
        self.forecasts: dict[int, TrackForecast] = {}
        self.anonymous: Container[int] = ()
        self._contacts: defaultdict[int, _Contact] = defaultdict(_Contact)
        # One entry for each present device, no later than it could be lost.
        self._due: list[tuple[int, int]] = []

    def hear(
        self, fix: Fix, status: FixStatus, forecast: TrackForecast | None, now_s: float
    ) -> bool:
        """Note a fix. True if it gives, or vouches for, a position to evaluate."""
        device, contact = fix.device, self._contacts[fix.device]
        # The shorter of the last two, so that one gap does not make a slow reporter.
        interval_s = (
            now_s - contact.heard_s if now_s - contact.heard_s < _SLOWEST_INTERVAL_S else 0.0
        )
        contact.usual_interval_s = min(interval_s, contact.last_interval_s)
        contact.heard_s, contact.last_interval_s = now_s, interval_s
        if forecast is not None:
            self.forecasts[device] = forecast
            contact.trouble, contact.off_site_fixes = None, 0
        elif status is not FixStatus.HEARTBEAT:
            contact.trouble = _REASONS[status]
            contact.off_site_fixes += status is FixStatus.OFF_SITE
            return False
        elif self._fix_age_s(device, now_s) > _HOLD_POSITION_FOR_S:
            return False
        self.vouch(device, now_s)
        return True

    def has_left(self, device: int) -> bool:
        """True once, when enough fixes beyond the boundary have shown that it is no stray one."""
        is_away = self._contacts[device].off_site_fixes >= _LEFT_AFTER_FIXES
        return is_away and self.forecasts.pop(device, None) is not None

    def vouch(self, device: int, now_s: float) -> None:
        contact = self._contacts[device]
        silence_s = ANONYMOUS_GONE_AFTER_S if device in self.anonymous else LOST_AFTER_S
        if contact.lost_at_s is None:
            heapq.heappush(self._due, (math.ceil(now_s + silence_s), device))
        # A slow reporter is not lost between every two of its fixes.
        lost_at_s = now_s + max(silence_s, 2.5 * contact.usual_interval_s)
        contact.lost_at_s = max(lost_at_s, contact.lost_at_s or lost_at_s)

    def present(self) -> list[TrackForecast]:
        return [o for d, o in self.forecasts.items() if self._contacts[d].lost_at_s is not None]

    def keep_only(self, devices: Container[int]) -> None:
        for device in [each for each in self.forecasts if each not in devices]:
            del self.forecasts[device]

    def expire(self, now_s: float) -> Iterator[tuple[int, float]]:
        """The devices lost by now, each with the whole second at which it was."""
        while self._due and self._due[0][0] <= now_s:
            tick_s, device = heapq.heappop(self._due)
            contact = self._contacts[device]
            if contact.lost_at_s is not None and contact.lost_at_s > tick_s:
                heapq.heappush(self._due, (math.ceil(contact.lost_at_s), device))
            else:
                contact.lost_at_s = None
                if device in self.anonymous:
                    self.forecasts.pop(device, None)
                yield device, tick_s

    def coverage(self, device: int, now_s: float) -> Coverage:
        contact, fix_age_s = self._contacts[device], self._fix_age_s(device, now_s)
        if contact.usual_interval_s > LIVE_FOR_S and contact.lost_at_s and not contact.trouble:
            return Coverage("not_tracked", "slow_reporting")
        if fix_age_s <= LIVE_FOR_S:
            return Coverage("warnings_on")
        if now_s - contact.heard_s > LIVE_FOR_S:
            return Coverage("not_tracked", "signal_lost")
        if contact.trouble:
            return Coverage("not_tracked", contact.trouble)
        if fix_age_s <= _COVER_STILL_FOR_S:
            forecast = self.forecasts[device]
            # A tag, unlike a browser, goes on reporting while its wearer stands.
            if forecast.speed_mps < MOVING_MPS and forecast.step.fix.coarseness == 1:
                return Coverage("warnings_on")
        return Coverage("not_tracked", "no_fix")

    def _fix_age_s(self, device: int, now_s: float) -> float:
        forecast = self.forecasts.get(device)
        return math.inf if forecast is None else now_s - forecast.time_s
