"""Whole days in a site's own time zone."""

from datetime import date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from msgspec import Struct

from banksman.core.errors import InputError

_USUAL_DAYS = 7


class Period(NamedTuple):
    first_day: date
    last_day: date
    zone: tzinfo

    @property
    def start(self) -> datetime:
        return datetime.combine(self.first_day, time(), self.zone)

    @property
    def end(self) -> datetime:
        return datetime.combine(self.last_day + timedelta(1), time(), self.zone)

    @property
    def span_s(self) -> tuple[float, float]:
        return self.start.timestamp(), self.end.timestamp()

    def before(self) -> "Period":
        """As many days again or, for a calendar month, the month before."""
        eve, morrow = self.first_day - timedelta(1), self.last_day + timedelta(1)
        if morrow.day == 1 and self.first_day == self.last_day.replace(day=1):
            return Period(eve.replace(day=1), eve, self.zone)
        length = self.last_day - self.first_day + timedelta(1)
        return Period(self.first_day - length, self.last_day - length, self.zone)


def recent_months(zone: tzinfo) -> dict[str, Period]:
    today = datetime.now(zone).date()
    eve = today.replace(day=1) - timedelta(1)
    return {
        name: Period(day.replace(day=1), day, zone)
        for name, day in [("This month", today), ("Last month", eve)]
    }


class Days(Struct, kw_only=True):
    """Both are included. Left out, the period is the last seven days."""

    first_day: date | None = None
    last_day: date | None = None

    def period(self, zone: tzinfo) -> Period:
        for name, day in [("first_day", self.first_day), ("last_day", self.last_day)]:
            if day and not 2000 <= day.year <= 2200:
                raise InputError(f"{name}: must be between the years 2000 and 2200")
        last_day = self.last_day or max(datetime.now(zone).date(), self.first_day or date.min)
        first_day = self.first_day or last_day - timedelta(_USUAL_DAYS - 1)
        if first_day > last_day:
            raise InputError("first_day: must not be after last_day")
        return Period(first_day, last_day, zone)
