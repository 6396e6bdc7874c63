"""Who is at work, and whose signal has been lost meanwhile. Warnings never depend on a shift."""

import math
from typing import Literal, NamedTuple

from banksman.core.device import Device, Shift, is_parked
from banksman.core.operations.contact import ANONYMOUS_GONE_AFTER_S
from banksman.core.site.rules import SiteRules
from banksman.core.tracking.tracks import FixStatus

# Both a stray fix beyond the fence and a phone left on a charger must start or end nothing.
_LEFT_AFTER_S = 60.0
_AWAY_FOR_S = 600.0

Ending = Literal["left_site", "requested", "time_limit"]
# `lost` and `found` are about any word from the device, and `located` about its position.
Change = Literal["started", "lost", "found", "located"] | Ending


class ShiftEvent(NamedTuple):
    device: int
    time_s: float
    change: Change


def attend(device: Device, status: FixStatus, now_s: float) -> Change | None:
    """Note a fix or a heartbeat. A shift starts at the first live fix on the site."""
    shift, contact = device.shift, device.contact
    if shift is None:
        stays = now_s - contact.off_duty_heard_s < _AWAY_FOR_S and status is not FixStatus.OFF_SITE
        contact.off_duty_heard_s = now_s if stays else -math.inf
        if stays or status is not FixStatus.LIVE:
            return None
        device.shift = Shift(now_s, now_s)
        return "started"
    shift.heard_s = now_s
    if status is FixStatus.LIVE:
        shift.outside_since_s = math.inf
    elif status is FixStatus.OFF_SITE:
        shift.outside_since_s = min(shift.outside_since_s, now_s)
    if shift.is_lost:
        shift.is_lost = False
        return "found"
    return None


def end(device: Device, why: Ending) -> None:
    device.shift = None
    if why != "left_site":
        device.contact.off_duty_heard_s = device.contact.heard_s


def deadlines_s(device: Device, rules: SiteRules) -> dict[Ending | Literal["lost"], float]:
    """What follows if nothing more is heard, and after when."""
    shift = device.shift
    if shift is None:
        return {}
    left_s = shift.outside_since_s + _LEFT_AFTER_S
    if device.profile.is_anonymous:
        left_s = min(left_s, shift.heard_s + ANONYMOUS_GONE_AFTER_S)
    lost_s = max(shift.heard_s, device.contact.paused_until_s) + rules.lost_after_s
    return {
        "left_site": left_s,
        "time_limit": shift.started_s + rules.longest_shift_s,
        "lost": math.inf if shift.is_lost or _may_be_silent(device, rules) else lost_s,
    }


def _may_be_silent(device: Device, rules: SiteRules) -> bool:
    if is_parked(device):
        return True
    fix = device.track.latest
    return bool(fix and any(a.kind == "rest" and a.contains(fix.position) for a in rules.areas))
