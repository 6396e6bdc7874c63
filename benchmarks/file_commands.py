"""The file commands' speed and memory, start-up included: python -m benchmarks.file_commands"""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from banksman.core.site.hazard_spec import to_feature
from benchmarks.common import print_table
from benchmarks.crowd import FRAME, Crowd
from tests.support.stack import BANKSMAN

# Devices and seconds: one shift's track, ten times that, and a crowd.
SIZES = [(1, 36_000), (1, 360_000), (100, 1800)]


def write_inputs(folder, devices, seconds):
    crowd = Crowd(max(devices, 2), seconds)
    # The first of a crowd is a machine, and so is sure to move.
    lon, lat = FRAME.unproject(crowd.positions[:devices].ravel())
    track, time_s = np.divmod(np.arange(len(lat)), seconds)
    kinds = np.array(crowd.kinds if devices > 1 else ["worker"])[track]
    table = {"track": track, "t": time_s, "lat": lat.round(7), "lon": lon.round(7), "kind": kinds}
    pd.DataFrame(table).to_csv(folder / "tracks.csv", index=False)
    (folder / "hazards.json").write_text(
        json.dumps({"features": list(map(to_feature, crowd.hazards))})
    )


def timed(folder, fixes, *arguments):
    started_s = time.perf_counter()
    process = subprocess.Popen([*BANKSMAN, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return (
        f"{fixes / (time.perf_counter() - started_s):,.0f} fixes/s, {usage.ru_maxrss / 1000:.0f} MB"
    )


if __name__ == "__main__":
    rows = []
    for devices, seconds in SIZES:
        with tempfile.TemporaryDirectory() as name:
            folder, fixes = Path(name), devices * seconds
            write_inputs(folder, devices, seconds)
            inputs = ["tracks.csv", "--hazards", "hazards.json"]
            rows.append(
                [
                    f"{devices} × {seconds:,} s",
                    timed(folder, fixes, "predict", "tracks.csv", "--output", "out.csv"),
                    timed(folder, fixes, "replay", *inputs, "--output", "out.csv"),
                    timed(folder, fixes, "evaluate", *inputs),
                ]
            )
    print_table(["Tracks", "predict", "replay", "evaluate"], rows)
