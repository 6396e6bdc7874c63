"""Whether a device is still being heard, and for how long its last position stands."""

from banksman.core.device import Device, Trouble
from banksman.core.tracking.fixes import Fix
from banksman.core.tracking.tracks import FixStatus

LOST_AFTER_S = 20.0
ANONYMOUS_GONE_AFTER_S = 3.0
# A browser gives no new fix while its holder stands still, so heartbeats vouch for the last one.
# They cannot tell standing from a dead receiver: coverage lapses well before the position does.
STILL_COVERED_FOR_S = 60.0
_POSITION_HELD_FOR_S = 600.0
_SLOWEST_INTERVAL_S = 90.0
# One fix beyond the boundary may be a stray.
_LEFT_AFTER_FIXES = 3

_TROUBLES: dict[FixStatus, Trouble] = {
    FixStatus.LATE: "catching_up",
    FixStatus.FROM_THE_FUTURE: "clock_ahead",
    FixStatus.POOR: "poor_fix",
    FixStatus.JUMP: "poor_fix",
    FixStatus.OFF_SITE: "off_site",
}


def hear(device: Device, fix: Fix, status: FixStatus, now_s: float) -> bool:
    """Note a fix or a heartbeat. True if it gives, or vouches for, a position to evaluate."""
    contact = device.contact
    interval_s = now_s - contact.heard_s
    if interval_s >= _SLOWEST_INTERVAL_S:
        interval_s = 0.0
    # The shorter of the last two, so that one gap does not make a slow reporter.
    contact.usual_interval_s = min(interval_s, contact.last_interval_s)
    contact.heard_s, contact.last_interval_s = now_s, interval_s
    if status is FixStatus.LIVE:
        device.fix, contact.trouble, contact.off_site_fixes = fix, None, 0
        return True
    if status is not FixStatus.HEARTBEAT:
        contact.trouble = _TROUBLES[status]
        contact.off_site_fixes += status is FixStatus.OFF_SITE
        return False
    return device.fix is not None and now_s - device.fix.time_s <= _POSITION_HELD_FOR_S


def has_left_site(device: Device) -> bool:
    return device.contact.off_site_fixes >= _LEFT_AFTER_FIXES


def vouch(device: Device, now_s: float) -> float:
    """Keep the device's position standing, and say until when."""
    contact = device.contact
    silence_s = ANONYMOUS_GONE_AFTER_S if device.profile.is_anonymous else LOST_AFTER_S
    # A slow reporter is not lost between every two of its fixes.
    lost_at_s = now_s + max(silence_s, 2.5 * contact.usual_interval_s)
    if contact.lost_at_s is None or lost_at_s > contact.lost_at_s:
        contact.lost_at_s = lost_at_s
    return contact.lost_at_s
