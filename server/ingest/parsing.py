"""Fixes as our own API takes them."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct

from banksman.core.errors import InputError
from banksman.core.geometry.frame import SiteFrame
from banksman.core.geometry.position import Position
from banksman.core.times import EPOCH_FROM_S, epoch_ticks_per_s
from banksman.core.tracking.fixes import FEED_ACCURACY_M, SIGNAL_COLUMNS
from banksman.core.validation import convert
from banksman.formats.signals import read_signal
from banksman.server.messages import PlannedPath

MAX_BATCH = 10_000
_LAST_TIME_S = 1e10


class PostedFix(Position, kw_only=True):
    """Times are Unix seconds or RFC 3339. A negative accuracy, speed or bearing is unknown.

    The position is `lat` and `lon`, or `x` and `y` in site metres.
    `facing` is where a machine's body points, in degrees from north. If it, `reversing` or
    `ignition` cannot be read, it is unknown and the fix is kept.
    `round_trip_s` is how long the sender's last request took to be answered.
    """

    t: float | str
    accuracy: float | None = None
    speed: float | None = None
    bearing: float | None = None
    facing: float | None = None
    reversing: bool | None = None
    ignition: bool | None = None
    sent_at: float | str | None = None
    round_trip_s: float | None = None
    battery_percent: float | None = None


class Observation(NamedTuple):
    """A fix as its device gave it, with x and y in its site's coordinate system."""

    device_time_s: float
    x: float
    y: float
    accuracy_m: float | None = None
    speed_mps: float | None = None
    bearing_deg: float | None = None
    facing_deg: float | None = None
    reversing: bool | None = None
    ignition: bool | None = None
    sent_s: float | None = None


@dataclass(slots=True)
class Upload:
    """One request from a device. `counts` says what was dropped or repaired, by reason."""

    app: str
    observations: list[Observation] = field(default_factory=list)
    battery_percent: float | None = None
    round_trip_s: float | None = None
    counts: Counter[str] = field(default_factory=Counter)
    is_sos: bool = False
    plans: Sequence[PlannedPath] = ()

    def add(
        self, fields: object, frame: SiteFrame | None = None, radius_m: float = math.inf
    ) -> InputError | None:
        """Take a fix in our own API's terms. A bad one is counted, and costs no other."""
        fields, unread = with_signals_read(fields)
        try:
            fix = convert(fields, PostedFix)
            self.observations.append(observe(fix, frame, radius_m))
        except InputError as error:
            self.counts[f"bad_{error.field or 'fix'}"] += 1
            return error
        self.counts.update(unread)
        if fix.battery_percent is not None and 0 <= fix.battery_percent <= 100:
            self.battery_percent = fix.battery_percent
        if fix.round_trip_s is not None and fix.round_trip_s >= 0:
            self.round_trip_s = fix.round_trip_s
        return None


class Rejection(Struct):
    index: int
    field: str | None
    detail: str


def parse_fixes(
    body: object, app: str, frame: SiteFrame, radius_m: float
) -> tuple[Upload, list[Rejection]]:
    """One fix, or a list of them."""
    upload = Upload(app)
    fixes = within_limit(body if isinstance(body, list) else [body])
    errors = enumerate(upload.add(each, frame, radius_m) for each in fixes)
    return upload, [Rejection(index, error.field, str(error)) for index, error in errors if error]


def with_signals_read(fields: object) -> tuple[object, list[str]]:
    """A fix with its signals in our own terms, and what to count for those that were garbled."""
    if not isinstance(fields, dict):
        return fields, []
    read = {name: read_signal(name, fields[name]) for name in SIGNAL_COLUMNS if name in fields}
    unread = [f"unreadable_{name}" for name, (_, is_read) in read.items() if not is_read]
    return fields | {name: value for name, (value, _) in read.items()}, unread


def within_limit(items: list[object]) -> list[object]:
    if len(items) > MAX_BATCH:
        raise InputError(f"a batch holds at most {MAX_BATCH} fixes, not {len(items)}")
    return items


def observe(fix: PostedFix, frame: SiteFrame | None, radius_m: float) -> Observation:
    accuracy, speed, bearing = fix.accuracy, fix.speed, fix.bearing
    position, usual_accuracy_m = fix.in_site_crs(frame), None
    if fix.x is not None and fix.y is not None and position != (fix.lon, fix.lat):
        usual_accuracy_m = FEED_ACCURACY_M
        if math.hypot(fix.x, fix.y) > radius_m:
            raise InputError(f"x: is beyond the site's radius_m of {radius_m:g}; is it in metres?")
    return Observation(
        parse_time(fix.t, "t"),
        *position,
        min(accuracy, 1e7) if accuracy is not None and accuracy > 0 else usual_accuracy_m,
        speed if speed is not None and 0 <= speed < 1000 else None,
        bearing if bearing is not None and 0 <= bearing <= 360 else None,
        fix.facing,
        fix.reversing,
        fix.ignition,
        None if fix.sent_at is None else parse_time(fix.sent_at, "sent_at"),
    )


def parse_time(given: float | str, name: str) -> float:
    """A browser's milliseconds are told from seconds by their size."""
    try:
        ticks = float(given)
        time_s = ticks / epoch_ticks_per_s(ticks)
    except ValueError:
        time_s = _parse_date_time(str(given), name)
    if not EPOCH_FROM_S <= time_s < _LAST_TIME_S:
        raise InputError(f"{name}: {given!r:.40} is not a Unix time of this century")
    return time_s


def _parse_date_time(text: str, name: str) -> float:
    try:
        moment = datetime.fromisoformat(text.upper())
    except ValueError:
        raise InputError(f"{name}: {text!r:.40} is neither Unix seconds nor RFC 3339") from None
    if moment.tzinfo is None:
        raise InputError(f"{name}: {text!r:.40} has no time zone; add Z or an offset")
    return moment.timestamp()
