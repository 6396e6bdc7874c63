"""A hazard as users give it: a GeoJSON Feature, in latitude and longitude."""

import re
from typing import Annotated, Any

import msgspec
import numpy as np
import shapely
from msgspec import Meta, Struct

from banksman.ml.arrays import to_xy
from banksman.ml.errors import InputError, blaming
from banksman.ml.frame import SiteFrame
from banksman.ml.hazards import DEFAULT_BUFFER_M, DEFAULT_RADIUS_M, AppliesTo, Hazard, Sensitivity
from banksman.ml.validation import Name, convert

MAX_CORNERS = 5000
# GeoJSON's edges are straight in degrees. Cut this short, they are straight in metres too.
_LONGEST_EDGE_DEG = 0.005
_MAX_SPAN_DEG = 5.0
_SHAPES = ["Point", "MultiPoint", "LineString", "MultiLineString", "Polygon", "MultiPolygon"]

Metres = Annotated[float, Meta(ge=0, le=500)]


class ZoneOptions(Struct, kw_only=True):
    radius_m: Metres | None = None
    buffer_m: Metres = DEFAULT_BUFFER_M
    applies_to: AppliesTo = "people"
    sensitivity: Sensitivity = "normal"


class HazardSpec(ZoneOptions, kw_only=True):
    name: Name
    # A machine's track in a file, or its device id on a server.
    carried_by: str | int | None = None
    geometry: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        is_area = "Polygon" in (self.geometry or {}).get("type", "")
        if self.radius_m is None:
            self.radius_m = 0.0 if is_area else DEFAULT_RADIUS_M
        elif self.radius_m == 0 and not is_area:
            raise ValueError("radius_m: must be above 0 for a point, a line or a machine")

    def to_feature(self) -> dict[str, Any]:
        properties = msgspec.to_builtins(self)
        return {"type": "Feature", "geometry": properties.pop("geometry"), "properties": properties}

    def to_hazard(self, hazard_id: int, frame: SiteFrame, carrier: int | None = None) -> Hazard:
        core = shapely.Point(0, 0)
        if self.geometry is not None:
            outline = shapely.segmentize(_unwrapped(self.shape), _LONGEST_EDGE_DEG)
            core = shapely.transform(outline, lambda xy: to_xy(frame.to_metres(xy[:, 1], xy[:, 0])))
            if core.geom_type == "MultiPolygon":
                core = shapely.union_all(shapely.get_parts(core))
        return Hazard(
            hazard_id,
            self.name,
            core,
            self.radius_m or 0.0,
            self.buffer_m,
            self.applies_to,
            self.sensitivity,
            carrier,
        )

    @property
    def shape(self) -> shapely.Geometry:
        return shapely.geometry.shape(self.geometry)


def parse_feature(feature: object) -> HazardSpec:
    """Check a Feature. Properties that are not ours, as GIS tools add, are passed over."""
    if not isinstance(feature, dict) or feature.get("type") != "Feature":
        raise InputError('type: must be a GeoJSON "Feature"')
    given = feature.get("properties") or {}
    if not isinstance(given, dict):
        raise InputError("properties: must be an object")
    properties = {key.lower(): value for key, value in given.items() if value not in (None, "")}
    for key in properties:
        # Passing over a misspelt size would quietly give the zone the default one.
        if re.fullmatch(r"(radius|buffer)\W?_?(m|met[er]+s|ft|feet|km)?", key):
            meant = f"{key[:6]}_m"
            if meant not in properties:
                raise InputError(f"{key}: not a known property; give {meant}, in metres")
    if isinstance(properties.get("name"), int):
        properties["name"] = str(properties["name"])
    with blaming("geometry"):
        geometry = _checked_geometry(feature.get("geometry"), "carried_by" in properties)
    return convert(properties | {"geometry": geometry}, HazardSpec)


def _checked_geometry(geometry: object, is_carried: bool) -> dict[str, Any] | None:
    if is_carried:
        if geometry is not None:
            raise InputError("must be null: a carried hazard is a circle around its machine")
        return None
    if not isinstance(geometry, dict) or geometry.get("type") not in _SHAPES:
        raise InputError(f"type must be one of {', '.join(_SHAPES)}")
    try:
        shape = shapely.force_2d(shapely.geometry.shape(geometry))
    except (ValueError, TypeError, LookupError, ArithmeticError, shapely.errors.ShapelyError) as e:
        raise InputError(f"the coordinates do not make a {geometry['type']} ({e})") from e
    lon, lat = shapely.get_coordinates(shape).T
    if not 0 < len(lon) <= MAX_CORNERS or shapely.is_empty(shapely.get_parts(shape)).any():
        raise InputError(f"has {len(lon)} corners; it needs from 1 to {MAX_CORNERS} in all")
    if not (np.abs(lat) <= 90).all() or not (np.abs(lon) <= 720).all():
        raise InputError("coordinates must be [longitude, latitude], in WGS84 degrees")
    whole = _unwrapped(shape)
    west, south, east, north = whole.bounds
    if north - south > _MAX_SPAN_DEG or (east - west) * np.cos(np.radians(south)) > _MAX_SPAN_DEG:
        raise InputError("is hundreds of kilometres across: is one corner mistyped?")
    for part in shapely.get_parts(whole):
        if not part.is_valid:
            raise InputError(_invalidity(part))
    # Web maps give longitudes beyond 180 after they are panned round the world.
    return shapely.geometry.mapping(shapely.transform(shape, lambda xy: _near_lon(xy, 0.0)))


def _invalidity(shape: shapely.Geometry) -> str:
    cause, _, place = shapely.is_valid_reason(shape).partition("[")
    lon, lat = (float(number) for number in place.rstrip("]").split()[:2])
    cause = "the outline crosses itself" if "intersection" in cause else cause.lower()
    return f"{cause} at lon {lon:.6g}, lat {lat:.6g}"


def _unwrapped(shape: shapely.Geometry) -> shapely.Geometry:
    """A shape in one piece, even where it lies across the date line."""
    return shapely.transform(shape, lambda xy: _near_lon(xy, xy[0, 0]))


def _near_lon(xy: np.ndarray, lon: float) -> np.ndarray:
    return xy - np.rint((xy[:, :1] - lon) / 360) * [360, 0]
