"""Unix times."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

# Smaller numbers count from some start of their own; from here (1979) on they are Unix times.
EPOCH_FROM_S = 3e8


def utc_moment(time_s: float) -> datetime:
    """To the millisecond."""
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=round(time_s * 1000))


def utc_text(time_s: float) -> str:
    """RFC 3339."""
    return utc_moment(time_s).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def time_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError("not a known time zone, such as Europe/Amsterdam") from None


def epoch_ticks_per_s(ticks: float) -> float:
    """Whether a Unix time counts seconds, or milli-, micro- or nanoseconds."""
    for per_s in (1.0, 1e3, 1e6):
        if ticks < 1000 * EPOCH_FROM_S * per_s:
            return per_s
    return 1e9
