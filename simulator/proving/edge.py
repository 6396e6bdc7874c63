"""Work beside an edge: someone stands by a trench for ten minutes, and then walks into it."""

import numpy as np
import pandas as pd
import shapely

from banksman.core.geometry.arrays import Floats
from banksman.core.site.devices import DeviceProfile
from banksman.core.site.hazards import Hazard
from banksman.core.tracking.forecaster import Forecaster
from banksman.simulator.proving.receivers import Receiver
from banksman.simulator.proving.soundings import listen

STANDS_FOR_S, STANDS_OFF_M = 600, 3.0
_TRENCH_WIDTH_M, _TRENCH_LENGTH_M = 1.5, 60.0
_WALK_MPS = 1.0
_APART_M = 500.0


def stand_then_step(
    forecaster: Forecaster, receiver: Receiver, repeats: int, seed: int
) -> pd.DataFrame:
    """A row for each person: what they heard while standing, and whether it sounded in time."""
    rng = np.random.default_rng(seed)
    times_s: Floats = np.arange(STANDS_FOR_S + 10.0)
    trenches, fixes, starts_s = [], [], []
    for number in range(repeats):
        y_m, start_s = number * _APART_M, STANDS_FOR_S + rng.random()
        line = shapely.LineString([(-_TRENCH_LENGTH_M / 2, y_m), (_TRENCH_LENGTH_M / 2, y_m)])
        trenches.append(Hazard(number, "Trench", line, radius_m=_TRENCH_WIDTH_M / 2))
        walked_m = _WALK_MPS * np.maximum(times_s - start_s, 0)
        path = 1j * (y_m - _TRENCH_WIDTH_M / 2 - STANDS_OFF_M + walked_m)
        fixes.append(receiver.fixes(number, times_s, path, np.diff(path, prepend=path[0]), rng))
        starts_s.append(start_s)
    profiles = dict.fromkeys(range(repeats), DeviceProfile("worker", receiver.grade))
    soundings = listen(forecaster, profiles, trenches, fixes)
    rows = []
    for number, start_s in enumerate(starts_s):
        own, edge_s = soundings[number, number], start_s + STANDS_OFF_M / _WALK_MPS
        standing = [each for each in own if each.start_s < start_s]
        rows.append(
            {
                "sounded": any(each.start_s <= edge_s < each.end_s for each in own),
                "sounds_an_hour": len(standing) * 3600 / start_s,
                "share_of_time": sum(min(e.end_s, start_s) - e.start_s for e in standing) / start_s,
            }
        )
    return pd.DataFrame(rows)
