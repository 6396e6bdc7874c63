"""Hazards, in site metres."""

from dataclasses import dataclass
from typing import Literal

import shapely

from banksman.core.site.schedule import Schedule
from banksman.core.tracking.fixes import Kind

AppliesTo = Literal["people", "machines", "both"]
Sensitivity = Literal["low", "normal", "high"]

# Rashid and Behzadan's zones: R1 is 10 m and R2 is 20 m.
DEFAULT_RADIUS_M = 10.0
DEFAULT_BUFFER_M = 10.0
# Indoors, those would cover the whole hall.
FLOOR_RADIUS_M = 2.0
FLOOR_BUFFER_M = 2.0


@dataclass(frozen=True)
class Hazard:
    """The hazard zone reaches `radius_m` from the core, and the buffer zone `buffer_m` further.

    A point makes a circle, and a line a corridor. A carried hazard is a circle around its
    machine: a phone cannot tell which way a machine faces while it stands, slews or reverses.
    """

    id: int
    name: str
    core: shapely.Geometry = shapely.Point(0, 0)  # noqa: RUF009 (geometries are immutable)
    radius_m: float = DEFAULT_RADIUS_M
    buffer_m: float = DEFAULT_BUFFER_M
    applies_to: AppliesTo = "people"
    sensitivity: Sensitivity = "normal"
    carrier: int | None = None
    schedule: Schedule | None = None
    version: int = 1

    @property
    def outer_radius_m(self) -> float:
        return self.radius_m + self.buffer_m

    def concerns(self, kind: Kind) -> bool:
        return self.applies_to in ("both", "people" if kind == "worker" else "machines")
