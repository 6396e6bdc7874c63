"""Hazards, in site metres."""

from dataclasses import dataclass
from typing import Literal

import shapely

from banksman.core.site.bodies import Body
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
# Around a machine's body.
BODY_RADIUS_M = 1.0
BODY_BUFFER_M = 5.0


@dataclass(frozen=True)
class Hazard:
    """The hazard zone reaches `radius_m` from the core, and the buffer zone `buffer_m` further.

    A point makes a circle, and a line a corridor. A carried hazard is a circle around its
    machine or, if it has a `body`, that body with `radius_m` of clearance.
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
    body: Body | None = None

    @property
    def reach_m(self) -> float:
        """From the core to the furthest edge of the hazard zone."""
        return self.radius_m + (self.body.reach_m if self.body else 0.0)

    @property
    def outer_radius_m(self) -> float:
        return self.reach_m + self.buffer_m

    def concerns(self, kind: Kind) -> bool:
        return self.applies_to in ("both", "people" if kind == "worker" else "machines")
