"""What was done on a site, as CSV: rides, pauses, shifts, permits, and areas that come and go."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from banksman.core.errors import InputError, blaming
from banksman.core.site.hazard_spec import AreaSpec, HazardSpec
from banksman.core.validation import convert
from banksman.formats.csv_output import as_text, write_csv
from banksman.formats.csv_table import CsvTable
from banksman.formats.named_rules import NamedAction, Names
from banksman.formats.text import decode, read_bytes
from banksman.formats.track_csv import TRACK_ALIASES, read_times, with_numbers
from banksman.formats.tracks import Tracks

_ALIASES = {
    "t": TRACK_ALIASES["t"],
    "action": "action",
    "track": TRACK_ALIASES["track"],
    "target": "target",
    "minutes": "minutes",
}
_WITHIN_TRACKS_S = 31 * 86_400.0


def read_actions(
    path: Path | None, tracks: Tracks, hazards: Sequence[HazardSpec], areas: Sequence[AreaSpec]
) -> list[NamedAction]:
    """In order of time. A name that is not known refuses the file, as its mute would be lost."""
    if path is None:
        return []
    kinds = tracks.fixes.groupby("track")["kind"].first()
    names = Names(
        workers=set(kinds.index[kinds == "worker"]),
        machines={*kinds.index[kinds == "machine"]}
        | {str(spec.carried_by) for spec in hazards if spec.carried_by is not None},
        hazards={spec.name for spec in hazards},
        areas={spec.name for spec in areas},
    )
    with blaming(path):
        rows = _rows(decode(read_bytes(path)), tracks)
        actions = []
        for line, row in rows.items():
            with blaming(f"line {line}"):
                actions.append(convert(row, NamedAction))
                if fault := names.fault_in(actions[-1]):
                    raise InputError(fault)
    return sorted(actions, key=lambda action: action.t)


def write_actions(path: Path, actions: Sequence[NamedAction]) -> None:
    rows = (
        (
            f"{each.t:.15g}",
            each.action,
            as_text(each.track),
            as_text(each.target),
            f"{each.minutes:g}" if each.action == "pause" else "",
        )
        for each in actions
    )
    write_csv(path, list(_ALIASES), rows)


def _rows(text: str, tracks: Tracks) -> dict[int, dict[str, object]]:
    table = CsvTable(text, _ALIASES, ["t", "action"])
    chunks = list(table.chunks())
    if not chunks:
        return {}
    cells = with_numbers(pd.concat(chunks), ["minutes"])
    written = cells["t"]
    cells["t"], _ = read_times(written, table.title("t"))
    first_s, last_s = tracks.fixes["t"].agg(["min", "max"])
    is_stray = ~cells["t"].between(first_s - _WITHIN_TRACKS_S, last_s + _WITHIN_TRACKS_S)
    if is_stray.any():
        line = is_stray.idxmax()
        raise InputError(f"line {line}: time {written[line]!r} is not on the tracks' clock")
    cells["action"] = [re.sub(r"[\s-]+", "_", verb.lower()) for verb in cells["action"]]
    return {
        line: {name: cell for name, cell in row.items() if cell != "" and not pd.isna(cell)}
        for line, row in cells.to_dict("index").items()
    }
