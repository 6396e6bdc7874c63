"""Plays five minutes of a real walk over HTTP, and compares its alerts with `replay`'s.

python -m benchmarks.live_against_replay DATA/gps/evaluation-only/walk-phyphox-b.csv.gz
"""

import asyncio
import json
import sys
import tempfile
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pandas as pd

from banksman.core.site.hazard_spec import parse_feature
from banksman.formats.places import lay_out
from banksman.formats.tracks import read_tracks
from banksman.ml.evaluation.experiment import Scatter
from banksman.ml.evaluation.scatter import with_scattered_hazards
from banksman.simulator.phones import play_against
from tests.support.stack import Stack, feature

SECONDS = 300


def replayed(stack, folder, fixes, features):
    fixes[["track", "t", "lat", "lon", "accuracy", "speed", "bearing"]].to_csv(
        folder / "walk.csv", index=False
    )
    (folder / "hazards.json").write_text(json.dumps({"features": features}))
    stack.command(
        "replay",
        folder / "walk.csv",
        "--hazards",
        folder / "hazards.json",
        "--output",
        folder / "out.csv",
    )
    return sorted(pd.read_csv(folder / "out.csv")[["hazard", "start", "level"]].to_numpy().tolist())


if __name__ == "__main__":
    tracks = read_tracks(Path(sys.argv[1]))
    fixes = tracks.fixes[tracks.fixes["track"] == tracks.fixes["track"].iloc[0]]
    walk = replace(tracks, fixes=fixes[fixes["t"] < fixes["t"].min() + SECONDS])
    recording = with_scattered_hazards(lay_out(walk)[0], Scatter(), seed=0)
    features = [
        feature(
            each.name, "Point", recording.frame.to_coordinates(complex(each.core.x, each.core.y))
        )
        for each in recording.hazards
    ]
    with tempfile.TemporaryDirectory() as folder:
        stack = Stack(Path(folder))
        try:
            specs = list(map(parse_feature, features))
            playing = play_against(
                stack.url, stack.admin.token, "Walk", walk, specs, lambda *_: None
            )
            playback = asyncio.run(playing)
            alerts = stack.admin.get(f"sites/{playback.site_id}/alerts", limit=1000)["items"]
            expected = replayed(stack, Path(folder), walk.fixes, features)
        finally:
            stack.stop()
    offset_s = playback.started_s - walk.fixes["t"].min()
    live = sorted(
        [
            alert["hazard"],
            datetime.fromisoformat(event["happened_at"]).timestamp() - offset_s,
            event["level"],
        ]
        for alert in alerts
        for event in alert["events"]
        if event["level"] != "clear"
    )
    same = [(row[0], row[2]) for row in live] == [(row[0], row[2]) for row in expected]
    worst_s = max(abs(a[1] - b[1]) for a, b in zip(live, expected, strict=False))
    print(f"{len(live)} live and {len(expected)} replayed changes of level; the same: {same}")
    print(f"Furthest apart: {worst_s:.3f} s. Requests: {dict(playback.replies)}")
    sys.exit(bool(not same or worst_s > 1))
