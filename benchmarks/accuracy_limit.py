"""How poor may a fix be, and still warn? python -m benchmarks.accuracy_limit DATA/gps

Someone walks straight into a 10 m zone. The error of their fixes is a stretch of recorded error,
scaled so that 68% of it lies within the accuracy that the fixes state.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from banksman.core.alerting.policy import Level
from banksman.core.geometry.frame import SiteFrame
from banksman.core.monitor import SiteMonitor
from banksman.core.site.devices import DeviceProfile
from banksman.core.site.hazards import Hazard
from banksman.core.tracking.fixes import Fix
from banksman.ml.forecasters.catalogue import by_name
from benchmarks.common import print_table

ACCURACIES_M = [3, 5, 8, 10, 12, 15, 20, 30, 49]
WALKS, SECONDS, PACE_MPS, LEAD_S = 600, 60, 1.4, 3
ZONE = Hazard(0, "zone")


def unit_errors(folder):
    """Each recording's error, with a 68% radius of one."""
    for path in sorted(folder.glob("*.csv.gz")):
        rows = pd.read_csv(path)
        frame = SiteFrame(rows["lat"][0], rows["lon"][0])
        error = frame.project(rows["lon"], rows["lat"]) - frame.project(
            rows["true_lon"], rows["true_lat"]
        )
        yield error / np.percentile(abs(error), 68)


def share_warned(errors, accuracy_m):
    """Of the walks, those that sounded at some time from 10 s to 3 s before the true entry."""
    rng, fixes = np.random.default_rng(0), []
    true = -ZONE.radius_m - PACE_MPS * np.arange(SECONDS, 0, -1)
    for walk in range(WALKS):
        error = errors[walk % len(errors)]
        first, turn = rng.integers(len(error) - SECONDS), np.exp(2j * np.pi * rng.random())
        seen = true + accuracy_m * turn * error[first : first + SECONDS]
        fixes += [Fix(walk, t, t, at, accuracy_m) for t, at in enumerate(seen.tolist())]
    monitor = SiteMonitor(by_name("mixture"), dict.fromkeys(range(WALKS), DeviceProfile()), [ZONE])
    warned = set()
    for second in range(SECONDS - LEAD_S + 1):
        monitor.step(fixes[second::SECONDS], second)
        for device in monitor.devices.values() if second >= SECONDS - 10 else ():
            warned.update(a.device for a in device.alerts.values() if a.heard >= Level.WARNING)
    return len(warned) / WALKS


if __name__ == "__main__":
    errors = list(unit_errors(Path(sys.argv[1]) / "error"))
    shares = [f"{share_warned(errors, each):.0%}" for each in ACCURACIES_M]
    print_table(["Accuracy, m", *ACCURACIES_M], [["Warned 3 s ahead", *shares]])
