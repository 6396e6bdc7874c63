"""A file's way of telling time, so that output can tell it the same way."""

import re
from dataclasses import dataclass
from datetime import UTC, tzinfo
from typing import Literal

import numpy as np
import pandas as pd

from banksman.core.errors import InputError
from banksman.core.geometry.arrays import Floats
from banksman.core.times import EPOCH_FROM_S, epoch_ticks_per_s, utc_moment

_NUMERIC_DATE = re.compile(r"^(\d{1,2})([./-])(\d{1,2})\2(\d{4}|\d{2})\b,?")
_TIME_OF_DAY = re.compile(r"\d{1,2}:\d\d:\d\d([.,]\d+)?")
_HAS_SECONDS = r"\d[:.]\d\d[:.]\d\d|T\d{6}"
_DAY_S = 86_400


@dataclass(frozen=True)
class Clock:
    style: Literal["number", "date_time", "time_of_day"] = "number"
    ticks_per_s: float = 1.0
    zone: tzinfo | None = None

    def format(self, time_s: float) -> str:
        if self.style == "number":
            ticks = round(time_s, 6) * self.ticks_per_s
            return (
                f"{ticks:.6f}".rstrip("0").rstrip(".") if self.ticks_per_s == 1 else f"{ticks:.0f}"
            )
        moment = utc_moment(time_s).astimezone(self.zone or UTC)
        text = moment.isoformat(timespec="milliseconds" if moment.microsecond else "seconds")
        if self.style == "time_of_day":
            return text[11:-6]
        return text.replace("+00:00", "Z") if self.zone else text[:-6]


def parse_numeric_times(ticks: pd.Series, in_milliseconds: bool) -> tuple[Floats, Clock]:
    ticks_per_s = 1e3 if in_milliseconds else epoch_ticks_per_s(ticks.median())
    time_s = ticks / ticks_per_s
    if 30_000 < time_s.median() < 80_000 and 0 < time_s.diff().abs().median() < 0.002:
        raise InputError("the times look like a spreadsheet's day numbers: format them as dates")
    is_unix = time_s.median() >= EPOCH_FROM_S
    stray = ~time_s.between(EPOCH_FROM_S if is_unix else -EPOCH_FROM_S, 1e10 if is_unix else 1e9)
    if stray.any():
        line = stray.idxmax()
        raise InputError(f"line {line}: time {ticks[line]:g} is not on the other rows' clock")
    return time_s.to_numpy(), Clock(ticks_per_s=ticks_per_s)


def parse_written_times(texts: pd.Series) -> tuple[Floats, Clock]:
    """Date-times or times of day, indexed by line number. One with no zone is taken as UTC."""
    texts = texts.str.replace(r"(:\d\d),(\d)", r"\1.\2", regex=True)
    if _TIME_OF_DAY.fullmatch(texts.iloc[0]):
        time_s = pd.to_timedelta(texts, errors="coerce").dt.total_seconds()
        _refuse_unread(texts, time_s.isna())
        # A night shift runs on past midnight.
        return np.unwrap(time_s.to_numpy(), period=_DAY_S), Clock("time_of_day")
    written = _year_first(texts)
    moments = pd.to_datetime(written, format="ISO8601", utc=True, errors="coerce")
    if moments.isna().any():
        dated = written.str.contains(r"\d{4}|[A-Za-z]{3}")
        moments = pd.to_datetime(written.where(dated), format="mixed", utc=True, errors="coerce")
    _refuse_unread(texts, moments.isna())
    if not written.str.contains(_HAS_SECONDS).any():
        raise InputError(
            f"line {texts.index[0]}: time {texts.iloc[0]!r} has no seconds; "
            "a spreadsheet drops them unless the column's format shows them"
        )
    time_s = (moments - pd.Timestamp(0, tz=UTC)).dt.total_seconds().to_numpy()
    return time_s, Clock("date_time", zone=pd.Timestamp(written.iloc[0]).tzinfo)


def _year_first(texts: pd.Series) -> pd.Series:
    """Rewrite 31/01/2027 and 01/31/2027, if the column as a whole shows which way round it is."""
    if not _NUMERIC_DATE.match(texts.iloc[0]):
        return texts
    parts = texts.str.extract(_NUMERIC_DATE)
    _refuse_unread(texts, parts[0].isna())
    first, second = parts[0].astype(int), parts[2].astype(int)
    day_first = (first > 12).any() or parts[1].iloc[0] == "."
    if not day_first and not (second > 12).any() and (first != second).any():
        raise InputError(
            f"line {texts.index[0]}: {texts.iloc[0]!r} could be day/month or month/day; "
            "write dates as 2027-01-31"
        )
    day, month = (parts[0], parts[2]) if day_first else (parts[2], parts[0])
    year = parts[3].where(parts[3].str.len() == 4, "20" + parts[3])
    rest = texts.str.replace(_NUMERIC_DATE, "", regex=True)
    return year + "-" + month.str.zfill(2) + "-" + day.str.zfill(2) + rest


def _refuse_unread(texts: pd.Series, unread: pd.Series) -> None:
    if unread.any():
        line = unread.idxmax()
        raise InputError(f"line {line}: time {texts[line]!r} is neither seconds nor a date-time")
