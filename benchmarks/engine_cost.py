"""A monitor's time for a fix, with 1,000 devices on one core: python -m benchmarks.engine_cost"""

import gc
import time

from banksman.core.monitor import SiteMonitor
from banksman.core.site.devices import DeviceProfile
from banksman.core.site.hazards import Hazard
from banksman.core.tracking.fixes import Fix
from banksman.ml.forecasters.catalogue import by_name
from benchmarks.common import print_table
from benchmarks.crowd import FRAME, HAZARDS, Crowd

DEVICES, WARM_UP_S, SECONDS = 1000, 15, 45
# At 1,000 fixes a second, a batch every 15 ms holds 15.
BATCH_SIZES = [15, 30, 60, 250]


def cost_us(model, crowd, batch_size):
    hazards = [spec.to_hazard(number, FRAME) for number, spec in enumerate(crowd.hazards)]
    kinds = dict(enumerate(crowd.kinds))
    hazards += [Hazard(HAZARDS + d, "machine", carrier=d) for d in kinds if kinds[d] == "machine"]
    monitor = SiteMonitor(
        by_name(model), {d: DeviceProfile(kind) for d, kind in kinds.items()}, hazards
    )
    reports = [
        Fix(device, second + device / DEVICES, second + device / DEVICES, position, 5.0)
        for second, positions in enumerate(crowd.positions.T.tolist())
        for device, position in enumerate(positions)
    ]
    monitor.step(reports[: WARM_UP_S * DEVICES], WARM_UP_S)
    gc.freeze()
    started_s = time.perf_counter()
    for start in range(WARM_UP_S * DEVICES, len(reports), batch_size):
        batch = reports[start : start + batch_size]
        monitor.step(batch, batch[-1].received_s)
    spent_s = time.perf_counter() - started_s
    alerted = sum(bool(device.alerts) for device in monitor.devices.values()) / crowd.kinds.count(
        "worker"
    )
    return f"{1e6 * spent_s / (DEVICES * (SECONDS - WARM_UP_S)):.0f}", f"{alerted:.0%}"


if __name__ == "__main__":
    crowd, rows = Crowd(DEVICES, SECONDS), []
    for model in ("mixture", "hmm"):
        costs, alerted = zip(*(cost_us(model, crowd, size) for size in BATCH_SIZES), strict=True)
        rows.append([model, *costs, alerted[0]])
    print_table(["µs a fix, in batches of", *BATCH_SIZES, "Workers with an open alert"], rows)
