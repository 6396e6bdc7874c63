"""Hazards and areas as users give them: GeoJSON Features, in degrees or a floor's metres."""

import re
from collections.abc import Mapping
from datetime import tzinfo
from typing import Annotated, Any

import msgspec
import shapely
from msgspec import Meta, Struct

from banksman.core.errors import InputError, blaming
from banksman.core.geometry.frame import SiteFrame
from banksman.core.geometry.geojson import Geometry, checked_geometry, feature_parts, in_metres
from banksman.core.site.bodies import USUAL_BODIES, Body, MachineType
from banksman.core.site.hazards import AppliesTo, Hazard, Sensitivity
from banksman.core.site.rules import Area, AreaKind, Shield
from banksman.core.site.schedule import Period, Schedule
from banksman.core.site.stray_settings import stray_settings
from banksman.core.site.usual_zones import HAZARD_TYPES, HazardType, usual_body_zone, usual_zone
from banksman.core.validation import Name, convert

_AREA_RADIUS_M = 3.0
_OBSTACLE_RADIUS_M = 0.1

Metres = Annotated[float, Meta(ge=0, le=500)]
Size = Annotated[float, Meta(gt=0, le=200)]
Offset = Annotated[float, Meta(ge=-100, le=100)]

BODY_FIELDS = ("machine_type", *Body._fields)


class ZoneOptions(Struct, kw_only=True):
    """What is left out follows from the hazard's type and shape, or the machine's body.

    A machine has a body if it has a `machine_type`, or `length_m` and `width_m`. Its `radius_m` is
    then the clearance around that body.
    """

    radius_m: Metres | None = None
    buffer_m: Metres | None = None
    applies_to: AppliesTo | None = None
    sensitivity: Sensitivity | None = None
    machine_type: MachineType | None = None
    length_m: Size | None = None
    width_m: Size | None = None
    swing_m: Metres | None = None
    antenna_forward_m: Offset | None = None

    def body(self) -> Body | None:
        """The type's usual sizes stand in for those that were left out."""
        sizes = USUAL_BODIES[self.machine_type]._asdict() if self.machine_type else {}
        sizes |= {name: m for name in Body._fields if (m := getattr(self, name)) is not None}
        if not sizes:
            return None
        for name in ("length_m", "width_m"):
            if name not in sizes:
                raise InputError(
                    f"{name}: is missing; a body needs length_m and width_m, or a machine_type"
                )
        body = Body(**sizes)
        if abs(body.antenna_forward_m) > body.length_m / 2:
            raise InputError(
                f"antenna_forward_m: is outside the body; it is measured from the middle, so it "
                f"can be at most {body.length_m / 2:g} m either way"
            )
        return body


class HazardSpec(ZoneOptions, kw_only=True):
    name: Name
    hazard_type: HazardType | None = None
    # A machine's track in a file, or its device id on a server.
    carried_by: str | int | None = None
    # Empty for a hazard that is always in force.
    schedule: Annotated[tuple[Period, ...], Meta(max_length=50)] = ()
    geometry: Geometry | None = None

    def sized(self, on_floor: bool) -> "HazardSpec":
        """With the usual settings for those that were left out."""
        shape = (self.geometry or {}).get("type", "Point").removeprefix("Multi")
        if body := self.body():
            self.length_m, self.width_m, self.swing_m, self.antenna_forward_m = body
        elif self.radius_m == 0 and shape != "Polygon":
            raise InputError(
                "radius_m: must be above 0 for a point, a line or a machine with no body"
            )
        usual = usual_body_zone(on_floor) if body else usual_zone(self.hazard_type, shape, on_floor)
        for name, value in usual._asdict().items():
            if getattr(self, name) is None:
                setattr(self, name, value)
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
            applies_to=self.applies_to or "people",
            sensitivity=self.sensitivity or "normal",
            carrier=carrier,
            schedule=Schedule(self.schedule, zone) if self.schedule and zone else None,
            version=version,
            body=self.body(),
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
    properties = {
        name: value
        for name, value in msgspec.to_builtins(spec).items()
        if value is not None or name not in ("hazard_type", *BODY_FIELDS)
    }
    return {"type": "Feature", "geometry": properties.pop("geometry"), "properties": properties}


def parse_feature(feature: object, on_floor: bool = False) -> HazardSpec:
    """Other properties are passed over. `stray_in_hazard` gives those to tell the user of."""
    fields = _fields(feature, on_floor)
    taken = {name: fields[name] for name in _taken_by_hazard(fields) if name in fields}
    return convert(with_type_keys(taken), HazardSpec).sized(on_floor)


def parse_area(feature: object, on_floor: bool = False, **fixed: str) -> AreaSpec:
    return convert(_fields(feature, on_floor) | fixed, AreaSpec)


def stray_in_hazard(feature: Any) -> list[str]:
    """The properties of a parsed Feature that look like settings, but were not applied."""
    _, read = feature_parts(feature)
    given = feature.get("properties") or {}
    return stray_settings(given, _taken_by_hazard(read), of_machine="carried_by" in read)


def stray_in_area(feature: Any) -> list[str]:
    return stray_settings(feature.get("properties") or {}, AreaSpec.__struct_fields__)


def with_type_keys(fields: Mapping[str, Any]) -> dict[str, Any]:
    """People write `Traffic lane` for `traffic_lane`, or copy the console's label."""
    keyed = dict(fields)
    labels = {_as_key(each.label): key for key, each in HAZARD_TYPES.items()}
    for name, known in (("hazard_type", HAZARD_TYPES), ("machine_type", USUAL_BODIES)):
        if name in fields:
            key = _as_key(str(fields[name]))
            keyed[name] = labels.get(key, key)
            if keyed[name] not in known:
                raise InputError(f"{name}: {fields[name]!r} is not one of {', '.join(known)}")
    return keyed


def _as_key(text: str) -> str:
    return re.sub(r"[\s-]+", "_", text.strip().lower())


def _taken_by_hazard(properties: Mapping[str, Any]) -> set[str]:
    """Only a machine has a body, and only a fixed hazard has a type."""
    others = ["hazard_type"] if "carried_by" in properties else BODY_FIELDS
    return set(HazardSpec.__struct_fields__).difference(others)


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
            raise InputError("must be null: a carried hazard goes where its machine does")
    return properties | {"geometry": geometry}
