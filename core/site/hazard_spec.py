"""Hazards and areas as users give them: GeoJSON Features, in degrees or a floor's metres."""

import re
from datetime import tzinfo
from typing import Annotated, Any

import msgspec
import shapely
from msgspec import Meta, Struct

from banksman.core.errors import InputError, blaming
from banksman.core.geometry.frame import SiteFrame
from banksman.core.geometry.geojson import Geometry, checked_geometry, feature_parts, in_metres
from banksman.core.site.hazards import (
    DEFAULT_BUFFER_M,
    DEFAULT_RADIUS_M,
    FLOOR_BUFFER_M,
    FLOOR_RADIUS_M,
    AppliesTo,
    Hazard,
    Sensitivity,
)
from banksman.core.site.rules import Area, AreaKind, Shield
from banksman.core.site.schedule import Period, Schedule
from banksman.core.validation import Name, convert

_AREA_RADIUS_M = 3.0
_OBSTACLE_RADIUS_M = 0.1

Metres = Annotated[float, Meta(ge=0, le=500)]


class ZoneOptions(Struct, kw_only=True):
    """A size that is left out is 10 m, or 2 m on a floor. An outline needs no radius."""

    radius_m: Metres | None = None
    buffer_m: Metres | None = None
    applies_to: AppliesTo = "people"
    sensitivity: Sensitivity = "normal"


class HazardSpec(ZoneOptions, kw_only=True):
    name: Name
    # A machine's track in a file, or its device id on a server.
    carried_by: str | int | None = None
    # Empty for a hazard that is always in force.
    schedule: Annotated[tuple[Period, ...], Meta(max_length=50)] = ()
    geometry: Geometry | None = None

    def sized(self, on_floor: bool) -> "HazardSpec":
        """With the usual sizes for those that were left out."""
        is_area = "Polygon" in (self.geometry or {}).get("type", "")
        if self.radius_m is None:
            self.radius_m = 0.0 if is_area else FLOOR_RADIUS_M if on_floor else DEFAULT_RADIUS_M
        elif self.radius_m == 0 and not is_area:
            raise InputError("radius_m: must be above 0 for a point, a line or a machine")
        if self.buffer_m is None:
            self.buffer_m = FLOOR_BUFFER_M if on_floor else DEFAULT_BUFFER_M
        return self

    def to_hazard(
        self,
        hazard_id: int,
        frame: SiteFrame,
        carrier: int | None = None,
        zone: tzinfo | None = None,
        version: int = 1,
    ) -> Hazard:
        """With no time zone to read a schedule in, the hazard is always in force."""
        return Hazard(
            id=hazard_id,
            name=self.name,
            core=in_metres(self.geometry, frame) if self.geometry else shapely.Point(0, 0),
            radius_m=self.radius_m or 0.0,
            buffer_m=self.buffer_m or 0.0,
            applies_to=self.applies_to,
            sensitivity=self.sensitivity,
            carrier=carrier,
            schedule=Schedule(self.schedule, zone) if self.schedule and zone else None,
            version=version,
        )


class AreaSpec(Struct, kw_only=True):
    """A walkway shields from machines unless it says otherwise; other areas from nothing."""

    name: Name
    kind: AreaKind
    geometry: Geometry
    radius_m: Metres | None = None
    shields_from: Shield | None = None

    def __post_init__(self) -> None:
        if not self.radius_m:
            usual_m = _OBSTACLE_RADIUS_M if self.kind == "obstacle" else _AREA_RADIUS_M
            self.radius_m = 0.0 if "Polygon" in self.geometry["type"] else usual_m
        self.shields_from = self.shields_from or (
            "machines" if self.kind == "walkway" else "nothing"
        )

    def to_area(self, area_id: int, frame: SiteFrame) -> Area:
        shape = in_metres(self.geometry, frame).buffer(self.radius_m)
        return Area(area_id, self.kind, shape, self.shields_from or "nothing")


def to_feature(spec: HazardSpec | AreaSpec) -> dict[str, Any]:
    properties = msgspec.to_builtins(spec)
    return {"type": "Feature", "geometry": properties.pop("geometry"), "properties": properties}


def parse_feature(feature: object, on_floor: bool = False) -> HazardSpec:
    """Properties that are not ours, as GIS tools add, are passed over."""
    return convert(_fields(feature, on_floor), HazardSpec).sized(on_floor)


def parse_area(feature: object, on_floor: bool = False, **fixed: str) -> AreaSpec:
    return convert(_fields(feature, on_floor) | fixed, AreaSpec)


def _fields(feature: object, on_floor: bool) -> dict[str, Any]:
    geometry, properties = feature_parts(feature)
    for key in properties:
        # Passing over a misspelt size would quietly give the zone the default one.
        is_size = re.fullmatch(r"(radius|buffer)\W?_?\(?(m|met[er]+s|ft|feet|km)?\)?", key)
        if is_size and f"{key[:6]}_m" not in properties:
            raise InputError(f"{key}: not a known property; give {key[:6]}_m, in metres")
    with blaming("geometry"):
        if "carried_by" not in properties:
            geometry = checked_geometry(geometry, on_floor)
        elif geometry is not None:
            raise InputError("must be null: a carried hazard is a circle around its machine")
    return properties | {"geometry": geometry}
