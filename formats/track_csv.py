"""Fixes from cells of text."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from banksman.core.errors import InputError
from banksman.core.geometry.arrays import Floats
from banksman.formats.clock import Clock, parse_numeric_times, parse_written_times
from banksman.formats.csv_table import CsvTable
from banksman.formats.signals import UNKNOWN_WORDS
from banksman.formats.xml_formats import Row

POSITION_ALIASES = {
    "lat": "lat latitude latdeg latitudedeg latitudedegrees locationlatitude",
    "lon": "lon lng long longitude londeg longitudedeg longitudedegrees locationlongitude",
    "x": "x xm xmm xcm posx positionx",
    "y": "y ym ymm ycm posy positiony",
}
TRACK_ALIASES = POSITION_ALIASES | {
    "track": "track trackid device deviceid worker workerid person vehicle trackname tag tagid",
    "t": "t time timestamp datetime timeutc utctime timestamputc datetimeutc timestampms timems "
    "times timemillis unixtimemillis unixtime epoch tst fixtime locationtimestampsince1970",
    "date": "date dateutc",
    "accuracy": "accuracy acc accuracym accuracymeters horizontalaccuracy "
    "locationhorizontalaccuracy",
    "speed": "speed speedmps speedms speedkmh speedkph speedmph speedknots velocity locationspeed",
    "bearing": "bearing bearingdeg bearingdegrees course heading direction locationcourse",
    "facing": "facing facingdeg facingdegrees",
    "reversing": "reversing isreversing reverse",
    "ignition": "ignition ignitionon",
    "kind": "kind",
    "delay": "delay delays",
}
_NUMBERS = ["lat", "lon", "x", "y", "accuracy", "speed", "bearing", "delay"]
_MPS_PER_UNIT = {r"km/?h|kph": 1 / 3.6, r"mph": 0.44704, r"kn(ots?)?\b|kts?\b": 1852 / 3600}
_METRES_PER_UNIT = {"mm": 0.001, "cm": 0.01, "ft": 0.3048, "feet": 0.3048}
_NUMBER = re.compile(r"[+\-−]?[\d.,]+(e[+-]?\d+)?", re.IGNORECASE)


def read_track_csv(text: str) -> tuple[pd.DataFrame, Clock]:
    """A row for each line, indexed by its number, with the columns that the file has."""
    table = CsvTable(text, TRACK_ALIASES, ["lat", "lon"], ["x", "y"])
    table.ignore(*(("x", "y") if "lat" in table and "lon" in table else ("lat", "lon")))
    if "t" not in table and "date" not in table:
        raise InputError("no column for the time: call it t, time or timestamp")
    chunks = [with_numbers(chunk, _NUMBERS) for chunk in table.chunks()]
    if not chunks:
        raise InputError("has a header but no fixes")
    fixes = pd.concat(chunks)
    for column in {"x", "y", "accuracy"}.intersection(fixes):
        fixes[column] *= metres_per_unit(table.title(column))
    if "speed" in table:
        for unit, mps in _MPS_PER_UNIT.items():
            if re.search(unit, table.title("speed").lower()):
                fixes["speed"] *= mps

    times = fixes["t" if "t" in table else "date"]
    if "date" in table and "t" in table and re.match(r"\d\d?:", times.iloc[0]):
        times = fixes["date"] + " " + times
    fixes["t"], clock = read_times(times, table.title("t") if "t" in table else "")
    return fixes.drop(columns="date", errors="ignore"), clock


def metres_per_unit(title: str) -> float:
    """From a title such as `x (mm)` or `x_cm`."""
    return _METRES_PER_UNIT.get(re.findall("[a-z]+", title.lower())[-1], 1.0)


def read_rows(rows: Iterable[Row]) -> tuple[pd.DataFrame, Clock]:
    """The same from the fixes of any other format, so that all are checked alike."""
    cells = pd.DataFrame(rows, dtype=object)
    if cells.empty or cells["t"].isna().all():
        raise InputError("has no track with times: a planned route cannot be replayed")
    cells = cells.set_index("line").map(lambda cell: "" if pd.isna(cell) else str(cell).strip())
    if not cells.index.is_unique:  # a file all on one line
        cells.index = [f"{line}, fix {number}" for number, line in enumerate(cells.index, 1)]
    fixes = with_numbers(cells, _NUMBERS)
    fixes["t"], clock = read_times(cells["t"])
    return fixes, clock


def read_times(texts: pd.Series, title: str = "") -> tuple[Floats, Clock]:
    in_milliseconds = bool(re.search(r"[_( \[]ms\b", title.lower()))
    if _NUMBER.fullmatch(texts.iloc[0]):
        return parse_numeric_times(_numbers(texts, "time", may_be_unknown=False), in_milliseconds)
    return parse_written_times(texts)


def with_numbers(cells: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    return cells.assign(**{name: _numbers(cells[name], name) for name in names if name in cells})


def _numbers(texts: pd.Series, name: str, may_be_unknown: bool = True) -> pd.Series:
    """No quantity here is written with thousands separators, so a lone comma is a decimal one."""
    numbers = pd.to_numeric(texts, errors="coerce").astype(float)
    odd = texts[~np.isfinite(numbers) & ((texts != "") | (not may_be_unknown))]
    if odd.empty:
        return numbers
    respelt = odd.str.replace(",", ".").str.replace("−", "-").str.rstrip("°")
    numbers[odd.index] = pd.to_numeric(respelt, errors="coerce").astype(float)
    is_unknown = odd.str.lower().isin(UNKNOWN_WORDS) & may_be_unknown
    unread = ~np.isfinite(numbers[odd.index]) & ~is_unknown
    if unread.any():
        line = unread.idxmax()
        raise InputError(f"line {line}: {name} {texts[line]!r} is not a number")
    return numbers
