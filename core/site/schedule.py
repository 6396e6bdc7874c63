"""When a hazard is in force."""

from dataclasses import dataclass
from datetime import datetime, time, tzinfo
from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
DAYS: tuple[Day, ...] = get_args(Day)
TimeOfDay = Annotated[str, Meta(pattern=r"\A([01]\d|2[0-3]):[0-5]\d\Z")]


class Period(Struct, frozen=True, forbid_unknown_fields=True):
    """From `start` on each of `days`. An `end` that is not later falls on the next day."""

    start: TimeOfDay
    end: TimeOfDay
    days: Annotated[tuple[Day, ...], Meta(min_length=1)] = DAYS

    def covers(self, moment: datetime) -> bool:
        start, end, now = (
            time.fromisoformat(self.start),
            time.fromisoformat(self.end),
            moment.time(),
        )
        today, yesterday = (DAYS[moment.weekday() - back] in self.days for back in (0, 1))
        if start < end:
            return today and start <= now < end
        return (today and start <= now) or (yesterday and now < end)


@dataclass(frozen=True)
class Schedule:
    periods: tuple[Period, ...]
    zone: tzinfo

    def covers(self, time_s: float) -> bool:
        moment = datetime.fromtimestamp(time_s, self.zone)
        return any(period.covers(moment) for period in self.periods)
