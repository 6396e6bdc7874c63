"""Tracks from CSV."""

import re

import numpy as np
import pandas as pd

from banksman.ml.errors import InputError
from banksman.ml.files.clock import Clock, parse_numeric_times, parse_written_times
from banksman.ml.files.csv_table import CsvTable

_ALIASES = {
    "track": "track trackid device deviceid worker workerid person vehicle trackname",
    "t": "t time timestamp datetime timeutc utctime timestamputc datetimeutc timestampms timems "
    "times timemillis unixtimemillis unixtime epoch tst fixtime locationtimestampsince1970",
    "date": "date dateutc",
    "lat": "lat latitude latdeg latitudedeg latitudedegrees locationlatitude",
    "lon": "lon lng long longitude londeg longitudedeg longitudedegrees locationlongitude",
    "accuracy": "accuracy acc accuracym accuracymeters horizontalaccuracy "
    "locationhorizontalaccuracy",
    "speed": "speed speedmps speedms speedkmh speedkph speedmph speedknots velocity locationspeed",
    "bearing": "bearing bearingdeg bearingdegrees course heading direction locationcourse",
    "kind": "kind",
    "delay": "delay delays",
}
_NUMBERS = ["lat", "lon", "accuracy", "speed", "bearing", "delay"]
_UNKNOWN = ["", "nan", "na", "n/a", "#n/a", "null", "none", "-", "\\n"]
_MPS_PER_UNIT = {r"km/?h|kph": 1 / 3.6, r"mph": 0.44704, r"kn(ots?)?\b|kts?\b": 1852 / 3600}
_NUMBER = re.compile(r"[+\-−]?[\d.,]+(e[+-]?\d+)?", re.IGNORECASE)


def read_track_csv(text: str) -> tuple[pd.DataFrame, Clock]:
    """A row for each line, indexed by its number, with the columns that the file has."""
    table = CsvTable(text, _ALIASES, ["lat", "lon"])
    if "t" not in table and "date" not in table:
        raise InputError("no column for the time: call it t, time or timestamp")
    chunks = [_with_numbers(chunk) for chunk in table.chunks()]
    if not chunks:
        raise InputError("has a header but no fixes")
    fixes = pd.concat(chunks)
    if "speed" in table:
        for unit, mps in _MPS_PER_UNIT.items():
            if re.search(unit, table.title("speed").lower()):
                fixes["speed"] *= mps

    times = fixes["t" if "t" in table else "date"]
    if "date" in table and "t" in table and re.match(r"\d\d?:", times.iloc[0]):
        times = fixes["date"] + " " + times
    if _NUMBER.fullmatch(times.iloc[0]):
        in_milliseconds = "t" in table and bool(re.search(r"[_( \[]ms\b", table.title("t").lower()))
        ticks = _numbers(times, "time", may_be_unknown=False)
        fixes["t"], clock = parse_numeric_times(ticks, in_milliseconds)
    else:
        fixes["t"], clock = parse_written_times(times)
    return fixes.drop(columns="date", errors="ignore"), clock


def _with_numbers(chunk: pd.DataFrame) -> pd.DataFrame:
    return chunk.assign(**{name: _numbers(chunk[name], name) for name in _NUMBERS if name in chunk})


def _numbers(texts: pd.Series, name: str, may_be_unknown: bool = True) -> pd.Series:
    """No quantity here is written with thousands separators, so a lone comma is a decimal one."""
    numbers = pd.to_numeric(texts, errors="coerce").astype(float)
    odd = texts[~np.isfinite(numbers) & ((texts != "") | (not may_be_unknown))]
    if odd.empty:
        return numbers
    respelt = odd.str.replace(",", ".").str.replace("−", "-").str.rstrip("°")
    numbers[odd.index] = pd.to_numeric(respelt, errors="coerce").astype(float)
    unread = ~np.isfinite(numbers[odd.index]) & ~(odd.str.lower().isin(_UNKNOWN) & may_be_unknown)
    if unread.any():
        line = unread.idxmax()
        raise InputError(f"line {line}: {name} {texts[line]!r} is not a number")
    return numbers
