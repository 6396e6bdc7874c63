"""The zone that a hazard gets where its settings are left out: by its type, shape or body."""

from typing import Literal, NamedTuple

from banksman.core.site.hazards import (
    BODY_BUFFER_M,
    BODY_RADIUS_M,
    DEFAULT_BUFFER_M,
    DEFAULT_RADIUS_M,
    FLOOR_BUFFER_M,
    FLOOR_RADIUS_M,
    AppliesTo,
    Sensitivity,
)

HazardType = Literal["trench", "traffic_lane", "overhead_line", "lifting_area", "exclusion_zone"]
Shape = Literal["Point", "LineString", "Polygon"]

# Aisles are narrow, and a floor's sensors are precise.
FLOOR_BODY_RADIUS_M = 0.5


class UsualZone(NamedTuple):
    radius_m: float
    buffer_m: float
    applies_to: AppliesTo
    sensitivity: Sensitivity = "normal"


class TypeDefaults(NamedTuple):
    label: str
    point_m: float
    line_m: float
    outline_m: float
    buffer_m: float
    applies_to: AppliesTo
    sensitivity: Sensitivity = "normal"


# A line is drawn along the middle, so its radius covers half of the thing's width.
HAZARD_TYPES: dict[HazardType, TypeDefaults] = {
    "trench": TypeDefaults("Trench or edge", 2.0, 1.0, 0.0, 3.0, "both"),
    "traffic_lane": TypeDefaults("Live traffic lane", 3.0, 2.5, 0.5, 3.0, "people"),
    "overhead_line": TypeDefaults("Overhead line", 6.0, 6.0, 0.0, 10.0, "machines"),
    "lifting_area": TypeDefaults("Lifting area", 10.0, 5.0, 0.0, 5.0, "people"),
    "exclusion_zone": TypeDefaults("Exclusion zone", 10.0, 3.0, 0.0, 5.0, "both"),
}
_UNTYPED = TypeDefaults("", DEFAULT_RADIUS_M, DEFAULT_RADIUS_M, 0.0, DEFAULT_BUFFER_M, "people")


def usual_zone(hazard_type: HazardType | None, shape: Shape, on_floor: bool) -> UsualZone:
    """A machine with no body is a point of no type."""
    usual = HAZARD_TYPES[hazard_type] if hazard_type else _UNTYPED
    radii_m = {"Point": usual.point_m, "LineString": usual.line_m, "Polygon": usual.outline_m}
    radius_m, buffer_m = radii_m[shape], usual.buffer_m
    if on_floor:
        radius_m, buffer_m = min(radius_m, FLOOR_RADIUS_M), min(buffer_m, FLOOR_BUFFER_M)
    return UsualZone(radius_m, buffer_m, usual.applies_to, usual.sensitivity)


def usual_body_zone(on_floor: bool) -> UsualZone:
    return UsualZone(FLOOR_BODY_RADIUS_M if on_floor else BODY_RADIUS_M, BODY_BUFFER_M, "both")
