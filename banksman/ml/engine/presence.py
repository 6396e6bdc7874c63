"""Who is still being heard, and what each device's holder can count on."""

import math
from collections.abc import Container, Iterator
from typing import Literal, NamedTuple

from banksman.ml.engine.outlooks import MOVING_MPS, Outlook
from banksman.ml.engine.tracks import Finding
from banksman.ml.reports import LIVE_FOR_S, Report

LOST_AFTER_S = 20.0
# A browser gives no new fix while its holder stands still, so heartbeats vouch for the last one.
# They cannot tell standing from a dead receiver: coverage lapses well before the position does.
_COVER_STILL_FOR_S = 60.0
_HOLD_POSITION_FOR_S = 600.0

Reason = Literal[
    "no_fix", "poor_fix", "off_site", "catching_up", "clock_ahead", "signal_lost", "engine_stalled"
]
_REASONS: dict[Finding, Reason] = {
    Finding.LATE: "catching_up",
    Finding.FROM_THE_FUTURE: "clock_ahead",
    Finding.POOR: "poor_fix",
    Finding.JUMP: "poor_fix",
    Finding.OFF_SITE: "off_site",
}


class Coverage(NamedTuple):
    state: Literal["warnings_on", "not_tracked"]
    reason: Reason | None = None


class Presence:
    def __init__(self) -> None:
        self.outlooks: dict[int, Outlook] = {}
        # The devices whose position is vouched for, longest unheard first.
        self._vouched_s: dict[int, float] = {}
        self._heard_s: dict[int, float] = {}
        self._trouble: dict[int, Reason] = {}

    def hear(self, report: Report, finding: Finding, outlook: Outlook | None, now_s: float) -> bool:
        """Note a report. True if it gives, or vouches for, a position to evaluate."""
        device = report.device
        self._heard_s[device] = now_s
        if outlook is not None:
            self.outlooks[device] = outlook
            self._trouble.pop(device, None)
        elif finding is not Finding.HEARTBEAT:
            self._trouble[device] = _REASONS[finding]
            return False
        elif self._fix_age_s(device, now_s) > _HOLD_POSITION_FOR_S or self._has_left(device):
            return False
        self.vouch(device, now_s)
        return True

    def vouch(self, device: int, now_s: float) -> None:
        self._vouched_s.pop(device, None)
        self._vouched_s[device] = now_s

    def present(self) -> list[Outlook]:
        return [self.outlooks[device] for device in self._vouched_s if device in self.outlooks]

    def keep_only(self, devices: Container[int]) -> None:
        for device in [each for each in self.outlooks if each not in devices]:
            del self.outlooks[device]

    def expire(self, now_s: float) -> Iterator[tuple[int, float]]:
        """The devices lost by now, each with the whole second at which it was."""
        while self._vouched_s:
            device = next(iter(self._vouched_s))
            tick_s = math.ceil(self._vouched_s[device] + LOST_AFTER_S)
            if tick_s > now_s:
                return
            del self._vouched_s[device]
            yield device, tick_s

    def coverage(self, device: int, now_s: float) -> Coverage:
        fix_age_s = self._fix_age_s(device, now_s)
        if fix_age_s <= LIVE_FOR_S:
            return Coverage("warnings_on")
        if now_s - self._heard_s.get(device, -math.inf) > LIVE_FOR_S:
            return Coverage("not_tracked", "signal_lost")
        if device in self._trouble:
            return Coverage("not_tracked", self._trouble[device])
        if fix_age_s <= _COVER_STILL_FOR_S and self.outlooks[device].speed_mps < MOVING_MPS:
            return Coverage("warnings_on")
        return Coverage("not_tracked", "no_fix")

    def _fix_age_s(self, device: int, now_s: float) -> float:
        outlook = self.outlooks.get(device)
        return math.inf if outlook is None else now_s - outlook.time_s

    def _has_left(self, device: int) -> bool:
        return self._trouble.get(device) == "off_site"
