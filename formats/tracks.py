"""Track files, checked and brought to one shape."""

import logging
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from banksman.core.errors import InputError, blaming
from banksman.core.geometry.frame import MOST_FLOOR_M
from banksman.core.site.hazard_spec import AreaSpec
from banksman.core.times import EPOCH_FROM_S, utc_text
from banksman.core.tracking.fixes import FEED_ACCURACY_M, FIX_COLUMNS, SIGNAL_COLUMNS
from banksman.formats.clock import Clock
from banksman.formats.formats import format_of
from banksman.formats.geojson_files import geojson_rows
from banksman.formats.nmea import nmea_rows
from banksman.formats.pedestrian_sets import read_eth_ucy, read_trajnet
from banksman.formats.signals import read_signal
from banksman.formats.text import decode, read_bytes
from banksman.formats.track_csv import read_rows, read_track_csv
from banksman.formats.xml_formats import gpx_rows, kml_rows, parse_xml

_log = logging.getLogger(__name__)

_TOO_FAST_MPS = 50.0
_TOO_SLOW_MPS = 0.002


@dataclass(frozen=True)
class Tracks:
    """`fixes` has `track`, `kind` and FIX_COLUMNS, in the order received.

    On a floor, `lon` holds x and `lat` holds y.
    """

    fixes: pd.DataFrame
    clock: Clock
    on_floor: bool = False
    obstacles: Sequence[AreaSpec] = ()
    # Where a file says what to score: the `track` and the last `t` of each scene.
    scenes: pd.DataFrame | None = None

    @property
    def on_unix_time(self) -> bool:
        return bool(self.fixes["t"].iloc[0] >= EPOCH_FROM_S)

    @property
    def coordinates(self) -> dict[str, str]:
        """The two columns of the position, by the names that users know them under."""
        return {"x": "lon", "y": "lat"} if self.on_floor else {"lat": "lat", "lon": "lon"}

    def from_time(self, time_s: float) -> "Tracks":
        return replace(self, fixes=self.fixes[self.fixes["t"] >= time_s])

    def summary(self) -> dict[str, Any]:
        by_time = self.fixes.sort_values("t", kind="stable")
        ends = {"first": by_time.iloc[0], "last": by_time.iloc[-1]}
        tell = utc_text if self.on_unix_time else float
        return {"tracks": by_time["track"].nunique(), "fixes": len(by_time)} | {
            end: {"time": tell(fix["t"])} | {k: fix[v] for k, v in self.coordinates.items()}
            for end, fix in ends.items()
        }


def read_tracks(path: Path, default_kind: str = "worker") -> Tracks:
    with blaming(path):
        fixes, clock = _parse(read_bytes(path))
        on_floor, scenes = "x" in fixes, fixes.attrs.pop("scenes", None)
        if "track" not in fixes:
            fixes["track"] = source_name(path)
        fixes = _located(fixes, path, on_floor)
        _refuse(fixes["track"] == "", fixes["track"], "the track has no name")
        _note_look_alikes(fixes["track"], path)
        fixes["kind"] = _kinds(fixes, default_kind)
        for name in fixes.columns.intersection(SIGNAL_COLUMNS):
            fixes[name] = _signal(fixes[name], name, path)
        delay_s = fixes["delay"].fillna(0.0) if "delay" in fixes else 0.0
        fixes["received"] = fixes["t"] + delay_s
        return Tracks(in_order(fixes), clock, on_floor, scenes=scenes)


def read_together(workers: Sequence[Path], machines: Sequence[Path] = ()) -> Tracks:
    """Several files on one clock. A name used in two files gets each file's name in front."""
    paths = [*workers, *machines]
    parts = [read_tracks(p) for p in workers] + [read_tracks(p, "machine") for p in machines]
    if len(parts) == 1:
        return parts[0]
    require_one_kind_of_place(paths, parts)
    for path, part in zip(paths, parts, strict=True):
        if part.on_unix_time != parts[0].on_unix_time:
            raise InputError(
                f"{paths[0]} and {path} are not on one clock: only one of them has dates"
            )
    uses = Counter(name for part in parts for name in part.fixes["track"].unique())
    shared = [name for name, count in uses.items() if count > 1]
    renamed = []
    for path, part in zip(paths, parts, strict=True):
        track = part.fixes["track"]
        track = track.mask(track.isin(shared), f"{path}:" + track)
        renamed.append(part.fixes.assign(track=track))
    return Tracks(in_order(pd.concat(renamed)), parts[0].clock, parts[0].on_floor)


def require_one_kind_of_place(paths: Sequence[Path], parts: Sequence[Tracks]) -> None:
    for path, part in zip(paths, parts, strict=True):
        if part.on_floor != parts[0].on_floor:
            raise InputError(f"of {paths[0]} and {path}, one is in x,y and the other in lat,lon")


def source_name(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def _parse(content: bytes) -> tuple[pd.DataFrame, Clock]:
    match format_of(content):
        case "xml":
            root = parse_xml(content)
            return read_rows(gpx_rows(root) if root.tag.endswith("gpx") else kml_rows(root))
        case "json":
            return read_rows(geojson_rows(decode(content)))
        case "trajnet":
            return read_trajnet(decode(content)), Clock()
        case "eth-ucy":
            return read_eth_ucy(decode(content)), Clock()
        case "nmea":
            return read_rows(nmea_rows(decode(content)))
    return read_track_csv(decode(content))


def _located(fixes: pd.DataFrame, path: Path, on_floor: bool) -> pd.DataFrame:
    """Loggers write blanks while they have no position, and GPS loggers 0,0."""
    for one, other in permutations(("x", "y") if on_floor else ("lat", "lon")):
        is_half = fixes[one].isna() & fixes[other].notna()
        _refuse(is_half, fixes[other], f"{one} is missing beside {other} {{}}")
    if on_floor:
        _require_metres(fixes)
        accuracy_m = fixes.get("accuracy", pd.Series(np.nan, fixes.index))
        fixes = fixes.rename(columns={"x": "lon", "y": "lat"})
        fixes["accuracy"] = accuracy_m.where(accuracy_m > 0, FEED_ACCURACY_M)
        nowhere = fixes["lat"].isna()
    else:
        lat, lon = fixes["lat"], fixes["lon"]
        _refuse(lat.abs() > 90, lat, "lat {} is beyond 90 degrees; are lat and lon swapped?")
        _refuse(lon.abs() > 180, lon, "lon {} is beyond 180 degrees")
        nowhere = lat.isna() | ((lat == 0) & (lon == 0))
    if nowhere.all():
        raise InputError("has no fix with a position")
    if nowhere.any():
        _log.warning("%s: left out %d fixes with no position", path, nowhere.sum())
    return fixes[~nowhere]


def _require_metres(fixes: pd.DataFrame) -> None:
    """In any other unit, x and y would give forecasts and zones that look right and are not."""
    for name in ("x", "y"):
        _refuse(fixes[name].abs() > MOST_FLOOR_M, fixes[name], name + " {} is on no floor")
    steps = fixes.groupby("track")[["t", "x", "y"]].diff()
    speeds = (np.hypot(steps["x"], steps["y"]) / steps["t"].abs()).replace([0, np.inf], np.nan)
    if speeds.median() > _TOO_FAST_MPS:
        raise InputError(
            f"x and y move {speeds.median():.0f} units a second, so they are not metres: "
            "title them x_mm and y_mm, or x_cm and y_cm"
        )
    if speeds.max() < _TOO_SLOW_MPS and fixes["y"].abs().max() <= 90:
        raise InputError("x and y look like degrees: title them lon and lat")


def _note_look_alikes(tracks: pd.Series, path: Path) -> None:
    spellings: dict[str, str] = {}
    for name in tracks.unique():
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if (first := spellings.setdefault(key, name)) != name:
            _log.warning("%s: %r and %r are read as two tracks", path, first, name)


def _kinds(fixes: pd.DataFrame, default_kind: str) -> pd.Series | str:
    """A track's kind may be written on just one of its rows."""
    if "kind" not in fixes:
        return default_kind
    kinds = fixes["kind"].str.lower().replace("", np.nan)
    known = kinds.isna() | kinds.isin(["worker", "machine"])
    _refuse(~known, fixes["kind"], "kind {!r} is neither worker nor machine")
    first = kinds.groupby(fixes["track"]).transform("first")
    _refuse(kinds.notna() & (kinds != first), fixes["track"], "track {!r} changes its kind")
    return first.fillna(default_kind)


def _signal(cells: pd.Series, name: str, path: Path) -> pd.Series:
    read = {cell: read_signal(name, cell) for cell in cells.unique()}
    is_unread = cells.isin([cell for cell, (_, is_read) in read.items() if not is_read])
    if is_unread.any():
        line = is_unread.idxmax()
        message = "%s: line %s: %s %r cannot be read; took it as unknown in %d fixes"
        _log.warning(message, path, line, name, cells[line], is_unread.sum())
    return cells.map({cell: value for cell, (value, _) in read.items()}).astype(float)


def _refuse(wrong: pd.Series, values: pd.Series, cause: str) -> None:
    if wrong.any():
        line = wrong.idxmax()
        raise InputError(f"line {line}: {cause.format(values[line])}")


def in_order(fixes: pd.DataFrame) -> pd.DataFrame:
    """Machines go first within an instant, so that workers meet them where they now are."""
    fixes = fixes.reindex(columns=["track", "kind", *FIX_COLUMNS])
    # Track 2 comes before track 10.
    names = sorted(fixes["track"].unique(), key=lambda name: (len(name), name))
    rank = fixes["track"].map({name: number for number, name in enumerate(names)})
    order = np.lexsort([rank, fixes["kind"] != "machine", fixes["received"]])
    return fixes.iloc[order].reset_index(drop=True)
