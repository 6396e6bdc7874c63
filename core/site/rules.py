"""A site's areas, permits and settings at one time."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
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


@dataclass(frozen=True, kw_only=True)
class SiteRules:
    """Positions are in site metres."""

    site_id: int = 0
    boundary: shapely.Geometry | None = None
    areas: Sequence[Area] = ()
    # (device, hazard). A machine's crew has a permit for the hazard that it carries.
    permits: Set[tuple[int, int]] = frozenset()
    is_trial: bool = False
    lost_after_s: float = 120.0
    longest_shift_s: float = 14 * 3600.0

    @property
    def obstacles(self) -> list[shapely.Geometry]:
        return [area.shape for area in self.areas if area.kind == "obstacle"]

    def __post_init__(self) -> None:
        shapely.prepare([self.boundary, *(area.shape for area in self.areas)])
