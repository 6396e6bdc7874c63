"""Recorded tracks, laid out in metres and ready for a monitor."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from banksman.core.geometry.arrays import Floats, Integers, Points
from banksman.core.geometry.frame import SiteFrame
from banksman.core.inputs import Action, SiteChange
from banksman.core.site.devices import DeviceProfile
from banksman.core.site.hazards import Hazard
from banksman.core.site.rules import SiteRules
from banksman.core.tracking.fixes import FIX_COLUMNS, Fix, Kind, project_fixes
from banksman.core.tracking.forecaster import Forecaster
from banksman.core.tracking.whereabouts import Whereabouts

_FIXES_AT_ONCE = 2048


@dataclass(frozen=True, kw_only=True)
class Recording:
    """The tracks of one place. A device is an index into `names`."""

    frame: SiteFrame
    names: list[str]
    profiles: dict[int, DeviceProfile]
    devices: Integers  # for each fix
    fixes: Floats  # rows of FIX_COLUMNS, in the order received
    hazards: Sequence[Hazard] = ()
    rules: SiteRules = field(default_factory=SiteRules)  # at the start
    changes: Sequence[Action | SiteChange] = ()  # in order

    @cached_property
    def kinds(self) -> dict[int, Kind]:
        return {device: profile.kind for device, profile in self.profiles.items()}

    def column(self, name: str) -> Floats:
        return self.fixes[:, FIX_COLUMNS.index(name)]

    def positions(self) -> Points:
        return self.frame.project(self.column("lon"), self.column("lat"))

    def whereabouts(self) -> Whereabouts:
        return Whereabouts(self.devices, self.column("t"), self.positions())

    def batches(self) -> Iterator[list[Fix]]:
        """Fixes that were received together stay together."""
        received_s = self.column("received")
        starts = np.unique(np.searchsorted(received_s, received_s[::_FIXES_AT_ONCE])).tolist()
        for rows in map(slice, starts, [*starts[1:], None]):
            yield project_fixes(self.frame, self.devices[rows], self.fixes[rows])

    def suited(self, forecaster: Forecaster) -> Forecaster:
        """The forecaster, told where the tracks are and what stands in their way."""
        return forecaster.placed(self.frame).among(self.rules.obstacles)

    def only(self, rows: np.ndarray) -> "Recording":
        return replace(self, devices=self.devices[rows], fixes=self.fixes[rows])
