"""What a site says about ordinary work, so that it sets nothing off."""

import math
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import shapely

AreaKind = Literal["walkway", "rest", "intersection", "obstacle"]
Shield = Literal["nothing", "machines", "all"]


class Area(NamedTuple):
    id: int
    kind: AreaKind
    shape: shapely.Geometry
    shields_from: Shield = "nothing"

    def contains(self, point: complex) -> bool:
        return bool(shapely.contains_xy(self.shape, point.real, point.imag))


class Ride(NamedTuple):
    machine: int
    left_s: float = math.inf


@dataclass(frozen=True)
class SiteRules:
    """Positions are in site metres; the numbers are device and hazard ids."""

    boundary: shapely.Geometry | None = None
    areas: Sequence[Area] = ()
    rides: Mapping[int, Ride] = field(default_factory=dict)
    # (worker, hazard). A crew's pairing with a machine is a permit for the hazard that it carries.
    permits: Set[tuple[int, int]] = frozenset()
    parked_since_s: Mapping[int, float] = field(default_factory=dict)
    # When each worker last ended a shift or began a pause.
    signed_off_s: Mapping[int, float] = field(default_factory=dict)
    # Tracks that a camera or scanner numbers as they come. Their silence means that they have left.
    anonymous: Set[int] = frozenset()

    @property
    def obstacles(self) -> list[shapely.Geometry]:
        return [area.shape for area in self.areas if area.kind == "obstacle"]

    def is_aboard(self, device: int, time_s: float) -> bool:
        return device in self.rides and time_s < self.rides[device].left_s

    def __post_init__(self) -> None:
        shapely.prepare([self.boundary, *(area.shape for area in self.areas)])
