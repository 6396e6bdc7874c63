"""The two layouts that pedestrian research shares its tracks in: TrajNet++, and ETH/UCY."""

import io
from typing import Annotated

import msgspec
import pandas as pd
from msgspec import Meta, Struct

from banksman.core.errors import InputError
from banksman.core.validation import describe
from banksman.formats.track_csv import with_numbers

_ETH_UCY_FRAMES_PER_S = 25.0
_USUAL_ROWS_PER_S = 2.5


class _Position(Struct):
    f: int
    p: int | str
    x: float
    y: float


class _Scene(Struct):
    p: int | str
    e: int
    fps: Annotated[float, Meta(gt=0)] | None = None


class _Line(Struct):
    track: _Position | None = None
    scene: _Scene | None = None


def read_trajnet(text: str) -> pd.DataFrame:
    """A row for each position, indexed by line number. `attrs["scenes"]` says what to score."""
    rows, scenes = {}, []
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        try:
            entry = msgspec.json.decode(line.strip() or "{}", type=_Line, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"line {number}: {describe(error)}") from error
        except msgspec.DecodeError as error:
            raise InputError(f"line {number}: not JSON") from error
        if entry.track:
            rows[number] = str(entry.track.p), entry.track.f, entry.track.x, entry.track.y
        if entry.scene:
            scenes.append(entry.scene)
    if not rows:
        raise InputError("has scenes but no tracks")
    fixes = pd.DataFrame(rows.values(), rows.keys(), ["track", "t", "x", "y"])
    # `fps` counts rows, not frames: converted sets keep their videos' frame numbers.
    frames = fixes.sort_values("t").groupby("track")["t"].diff()
    frames_per_row = frames[frames > 0].min() if (frames > 0).any() else 1
    frames_per_s = frames_per_row * ((scenes[0].fps if scenes else None) or _USUAL_ROWS_PER_S)
    fixes["t"] /= frames_per_s
    if scenes:
        ends = [(str(scene.p), scene.e / frames_per_s) for scene in scenes]
        fixes.attrs["scenes"] = pd.DataFrame(ends, columns=["track", "t"])
    return fixes


def read_eth_ucy(text: str) -> pd.DataFrame:
    """Lines of `frame id x y`, with no header."""
    lines = enumerate(io.StringIO(text, newline=None), 1)
    rows = {number: line.split() for number, line in lines if line.strip()}
    for number, cells in rows.items():
        if len(cells) != 4:
            raise InputError(f"line {number}: has {len(cells)} values, not frame, id, x and y")
    titles = ["frame", "id", "x", "y"]
    fixes = with_numbers(pd.DataFrame(rows.values(), rows.keys(), titles, dtype=object), titles)
    if (unnamed := fixes[["frame", "id"]].isna().any(axis=1)).any():
        raise InputError(f"line {unnamed.idxmax()}: needs a frame and an id")
    return fixes.assign(
        track=fixes["id"].map("{:.15g}".format), t=fixes["frame"] / _ETH_UCY_FRAMES_PER_S
    )
