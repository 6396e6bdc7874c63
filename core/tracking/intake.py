"""From fixes to the histories that forecasters take."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np
import shapely

from banksman.core.geometry.arrays import Points
from banksman.core.site.devices import DeviceProfile
from banksman.core.tracking.fixes import Fix
from banksman.core.tracking.forecaster import Forecaster, Histories
from banksman.core.tracking.neighbours import Neighbourhood
from banksman.core.tracking.tracks import FixStatus, Step, Track, resample


class HistoryMaker:
    def __init__(self, forecaster: Forecaster) -> None:
        self._forecaster = forecaster
        self._neighbourhood = Neighbourhood(forecaster) if forecaster.neighbour_count else None

    def make(self, steps: list[Step], windows: list[Points]) -> Histories:
        """A row for each live fix, from its track's window as it then stood."""
        histories = resample(np.array(windows), steps, self._forecaster)
        return self._neighbourhood.surround(steps, histories) if self._neighbourhood else histories


class Taken(NamedTuple):
    steps: list[Step]  # one for each live fix
    histories: Histories | None  # a row for each live fix; None if there was none


class Intake:
    """Tracks alone, for forecasting without a site."""

    def __init__(self, profiles: Mapping[int, DeviceProfile], forecaster: Forecaster) -> None:
        self._tracks = {device: Track(each, forecaster) for device, each in profiles.items()}
        self._histories = HistoryMaker(forecaster)

    def take(self, fixes: Sequence[Fix]) -> Taken:
        steps, windows = [], []
        for fix in fixes:
            track = self._tracks[fix.device]
            if track.take(fix) is FixStatus.LIVE:
                steps.append(track.step(fix))
                windows.append(track.window.copy())
        return Taken(steps, self._histories.make(steps, windows) if steps else None)


def on_site(fixes: Sequence[Fix], boundary: shapely.Geometry | None) -> Iterable[bool]:
    if boundary is None:
        return repeat(True, len(fixes))
    points = np.array([fix.position for fix in fixes], complex)
    return shapely.contains_xy(boundary, points.real, points.imag).tolist()
