"""The public pedestrian sets that are not in a layout that Banksman reads, as Tracks."""

from dataclasses import replace

import numpy as np
import pandas as pd

from banksman.core.site.hazard_spec import AreaSpec
from banksman.core.tracking.fixes import FEED_ACCURACY_M
from banksman.formats.clock import Clock
from banksman.formats.tracks import Tracks, in_order

EA_DD_OBSTACLES = [
    AreaSpec(
        name="obstacle",
        kind="obstacle",
        geometry={"type": "Polygon", "coordinates": [[[w, s], [e, s], [e, n], [w, n], [w, s]]]},
    )
    for w, s, e, n in [(-1, -2, 1, 2), (3, -3.5, 3.5, -3)]
]
# Far enough apart in time that nobody is a neighbour of someone in another clip.
_APART_S = 1000.0


def as_tracks(track, time_s, x, y, kind="worker"):
    table = {"track": track, "t": time_s, "received": time_s, "lon": x, "lat": y, "kind": kind}
    fixes = in_order(pd.DataFrame(table).assign(accuracy=FEED_ACCURACY_M))
    return Tracks(fixes, Clock(), on_floor=True)


def citr(folder, clips):
    """Every twelfth frame, which is 0.4 s."""
    tables = []
    for number, clip in enumerate(clips):
        for label, kind in [("ped", "worker"), ("veh", "machine")]:
            rows = pd.read_csv(folder / f"{clip}_traj_{label}_filtered.csv")
            for phase in (0, 4, 8):
                own = rows[rows["frame"] % 12 == phase]
                time_s = (3 * number + phase // 4) * _APART_S + own["frame"] // 12 * 0.4
                name = f"{clip} {phase} {label} " + own["id"].astype(str)
                tables.append(own.assign(track=name, t=time_s, kind=kind))
    rows = pd.concat(tables, ignore_index=True)
    return as_tracks(rows["track"], rows["t"], rows["x_est"], rows["y_est"], rows["kind"])


def thor_magni(rows, joined):
    """The file does not say who walked at the same time, so each walks alone.

    With `joined`, tracklets that follow on from each other are one track, for training.
    """
    breaks = (rows["Time"].diff() - 0.4).abs().gt(0.01) | (rows["ag_id"] != rows["ag_id"].shift())
    number = breaks.cumsum() if joined else rows["tracklet_id"].astype(int)
    time_s = number * _APART_S + 0.4 * rows.groupby(number).cumcount()
    return as_tracks(number.astype(str), time_s, rows["x"], rows["y"])


def between(tracks, start_s, end_s=np.inf):
    time_s = tracks.fixes["t"]
    return replace(tracks, fixes=tracks.fixes[(time_s >= start_s) & (time_s < end_s)])
