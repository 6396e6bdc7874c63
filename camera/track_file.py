"""Fixes, written as a track file."""

import csv
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from banksman.camera.watching import CameraFix
from banksman.core.errors import InputError
from banksman.formats.csv_output import as_text, replacing

_HEADER = "track,t,x,y,kind,accuracy\n"
Write = Callable[[Sequence[CameraFix]], None]


@contextmanager
def writing_tracks(path: Path) -> Iterator[Write]:
    with replacing(path) as stream:
        stream.write(_HEADER)
        yield _writer(stream)


@contextmanager
def appending_tracks(path: Path) -> Iterator[Write]:
    """For a stream, which cannot be read again: neither a crash nor a restart loses a row."""
    has_rows = path.is_file() and path.stat().st_size > 0
    if has_rows:
        with path.open("rb") as existing:
            if existing.read(len(_HEADER)) != _HEADER.encode():
                raise InputError(f"{path}: is not a camera's track file, so it cannot be added to")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8", newline="") as stream:
        stream.write("" if has_rows else _HEADER)
        yield _writer(stream)


def _writer(stream: TextIO) -> Write:
    rows = csv.writer(stream, lineterminator="\n")

    def write(fixes: Sequence[CameraFix]) -> None:
        for fix in fixes:
            numbers = (f"{each:.3f}" for each in (fix.time_s, fix.position.real, fix.position.imag))
            rows.writerow([as_text(fix.track), *numbers, fix.kind, f"{fix.accuracy_m:.2f}"])
        stream.flush()

    return write
