"""Forecasts of creeping, stopping, reversing and stop-and-go: python -m benchmarks.slow_motion"""

import numpy as np

from banksman.core.geometry.frame import SiteFrame, compass_bearing_deg
from banksman.core.recording import Recording
from banksman.core.site.devices import DeviceProfile
from banksman.core.tracking.fixes import FIX_COLUMNS
from banksman.core.tracking.whereabouts import Whereabouts
from banksman.ml.evaluation.forecast_errors import measure_errors
from banksman.ml.forecasters.catalogue import by_name
from banksman.simulator import gps
from banksman.simulator.scenario import Gps
from benchmarks.common import print_table

# The legs that repeat, as (speed, least seconds, most seconds).
MOTIONS = {
    "creeping at 0.5 m/s": [(0.5, 20, 60), (0, 10, 30)],
    "stopping from 4 m/s": [(4, 10, 30), (0, 10, 30)],
    "reversing": [(2, 10, 20), (0, 2, 6), (-1.2, 6, 15), (0, 2, 6)],
    "stop-and-go at 0.7 m/s": [(0.7, 4, 15), (0, 3, 15)],
}
MODELS = ["mixture", "constant-velocity"]
SECONDS, AT_S = 3000, 5


def error_m(legs, receiver, has_speed, model):
    """Against the later fixes, as for real recordings."""
    rng, frame = np.random.default_rng(1), SiteFrame(52, 5)
    speeds = [[speed] * rng.integers(low, high) for _ in range(200) for speed, low, high in legs]
    path = np.convolve(np.concatenate(speeds), np.ones(3) / 3)[:SECONDS].cumsum() * np.exp(1j)
    seen, times_s = path + gps.position_error(receiver, SECONDS, rng), np.arange(SECONDS)
    velocity = gps.reported_velocity(receiver, path, rng) * (1 if has_speed else np.nan)
    columns = dict(zip(["lon", "lat"], frame.unproject(seen), strict=True)) | {
        "received": times_s,
        "t": times_s,
        "accuracy": gps.reported_accuracy_m(receiver, SECONDS, rng),
        "speed": np.abs(velocity),
        "bearing": compass_bearing_deg(velocity),
    }
    fixes = np.column_stack([columns.get(name, np.full(SECONDS, np.nan)) for name in FIX_COLUMNS])
    devices = np.zeros(SECONDS, int)
    recording = Recording(
        frame=frame,
        names=["0"],
        profiles={0: DeviceProfile("worker")},
        devices=devices,
        fixes=fixes,
    )
    places = [(recording, Whereabouts(devices, times_s.astype(float), seen))]
    return np.nanmean(measure_errors(by_name(model), places, 30).error_m[:, AT_S - 1])


if __name__ == "__main__":
    kits = [(Gps(mean_error_m=m), has_speed) for m in (4.4, 0.2) for has_speed in (True, False)]
    rows = [
        [name, *(" / ".join(f"{error_m(legs, *kit, each):.1f}" for each in MODELS) for kit in kits)]
        for name, legs in MOTIONS.items()
    ]
    print_table(["Motion", "Phone", "Phone, no speed", "Precise", "Precise, no speed"], rows)
