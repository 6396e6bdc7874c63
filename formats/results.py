"""The files that `predict` and `replay` write."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from banksman.core.geometry.arrays import to_xy
from banksman.core.playback import Progress, moments, monitor_for, play, stretches
from banksman.core.recording import Recording
from banksman.core.tracking.forecaster import Forecaster
from banksman.formats.clock import Clock
from banksman.formats.csv_output import as_text, csv_cell, replacing, write_csv
from banksman.formats.places import lay_out
from banksman.formats.tracks import Tracks


def write_predictions(
    path: Path, tracks: Tracks, forecaster: Forecaster, progress: Progress
) -> None:
    # One format call a fix is several times quicker than a CSV writer's ten rows.
    titles, style = ("x,y", "%.4f,%.4f") if tracks.on_floor else ("lat,lon", "%.8f,%.8f")
    rows = "".join(f"\0,{horizon_s:g},{style}\n" for horizon_s in forecaster.horizons_s)
    with replacing(path) as stream:
        stream.write(f"track,t,horizon,{titles}\n")
        for recording in lay_out(tracks):
            names = list(map(csv_cell, recording.names))
            suited = recording.suited(forecaster)
            for devices, time_s, histories in moments(forecaster, recording, progress):
                best = suited.forecast(histories).best
                pairs = (
                    to_xy(best)
                    if tracks.on_floor
                    else np.stack(recording.frame.unproject(best)[::-1], -1)
                )
                fixes = zip(
                    devices,
                    time_s.tolist(),
                    pairs.reshape(len(devices), -1).tolist(),
                    strict=True,
                )
                stream.writelines(
                    (rows % tuple(ahead)).replace(
                        "\0", f"{names[device]},{tracks.clock.format(at_s)}"
                    )
                    for device, at_s, ahead in fixes
                )


def write_replay(
    path: Path,
    recordings: Sequence[Recording],
    clock: Clock,
    forecaster: Forecaster,
    progress: Progress,
) -> None:
    found = sorted(row for each in recordings for row in _replayed(each, forecaster, progress))
    rows = (
        (as_text(track), as_text(hazard), level, clock.format(start_s), clock.format(end_s), mute)
        for track, start_s, hazard, end_s, level, mute in found
    )
    write_csv(path, ["track", "hazard", "level", "start", "end", "muted"], rows)


def _replayed(
    recording: Recording, forecaster: Forecaster, progress: Progress
) -> Iterator[tuple[str, float, str, float, str, str]]:
    outputs = play(monitor_for(forecaster, recording), recording, progress)
    for each in stretches((event for output in outputs for event in output.events), recording):
        name, level = recording.names[each.device], each.level.label
        yield name, each.start_s, each.hazard.name, each.end_s, level, each.mute or ""
