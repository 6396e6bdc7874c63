"""GeoJSON geometries: checked, and brought into site metres."""

from typing import Any

import numpy as np
import shapely

from banksman.core.errors import InputError
from banksman.core.geometry.arrays import to_xy
from banksman.core.geometry.frame import MOST_FLOOR_M, SiteFrame

MAX_CORNERS = 5000
# GeoJSON's edges are straight in degrees. Cut this short, they are straight in metres too.
_LONGEST_EDGE_DEG = 0.005
_MAX_SPAN_DEG = 5.0
_SHAPES = ["Point", "MultiPoint", "LineString", "MultiLineString", "Polygon", "MultiPolygon"]

Geometry = dict[str, Any]


def feature_parts(feature: object) -> tuple[object, dict[str, Any]]:
    """A Feature's geometry, and its properties in lower case without the empty ones."""
    if not isinstance(feature, dict) or feature.get("type") != "Feature":
        raise InputError('type: must be a GeoJSON "Feature"')
    given = feature.get("properties") or {}
    if not isinstance(given, dict):
        raise InputError("properties: must be an object")
    properties = {key.lower(): value for key, value in given.items() if value not in (None, "")}
    if isinstance(properties.get("name"), int):
        properties["name"] = str(properties["name"])
    return feature.get("geometry"), properties


def in_metres(geometry: Geometry, frame: SiteFrame) -> shapely.Geometry:
    shape = shapely.geometry.shape(geometry)
    if not frame.is_floor:
        outline = shapely.segmentize(_unwrapped(shape), _LONGEST_EDGE_DEG)
        shape = shapely.transform(outline, lambda xy: to_xy(frame.project(*xy.T)))
    return (
        shapely.union_all(shapely.get_parts(shape)) if shape.geom_type == "MultiPolygon" else shape
    )


def in_site_crs(shape: shapely.Geometry, frame: SiteFrame) -> Geometry:
    moved = shapely.transform(
        shape, lambda xy: np.array(frame.to_coordinates(xy @ [1, 1j])).reshape(-1, 2)
    )
    return shapely.geometry.mapping(moved)


def reach_m(geometry: Geometry, frame: SiteFrame) -> float:
    """How far from the origin its furthest corner is."""
    x, y = shapely.get_coordinates(shapely.geometry.shape(geometry)).T
    return float(np.abs(frame.project(x, y)).max())


def require_within(geometry: Geometry, frame: SiteFrame, radius_m: float) -> None:
    if (furthest_m := reach_m(geometry, frame)) > radius_m:
        x, y = shapely.get_coordinates(shapely.geometry.shape(geometry)).T
        would_fit = np.abs(frame.project(y, x)).max() <= radius_m
        raise InputError(
            f"geometry: reaches {furthest_m / 1000:.1f} km from the site's origin, beyond its "
            f"radius_m of {radius_m:g}"
            + ("; it would fit with latitude and longitude swapped" if would_fit else "")
        )


def checked_geometry(geometry: object, on_floor: bool = False) -> Geometry:
    if not isinstance(geometry, dict) or geometry.get("type") not in _SHAPES:
        raise InputError(f"type must be one of {', '.join(_SHAPES)}")
    try:
        shape = shapely.force_2d(shapely.geometry.shape(geometry))
    except (ValueError, TypeError, LookupError, ArithmeticError, shapely.errors.ShapelyError) as e:
        raise InputError(f"the coordinates do not make a {geometry['type']} ({e})") from e
    x, y = shapely.get_coordinates(shape).T
    if not 0 < len(x) <= MAX_CORNERS or shapely.is_empty(shapely.get_parts(shape)).any():
        raise InputError(f"has {len(x)} corners; it needs from 1 to {MAX_CORNERS} in all")
    if on_floor:
        if not (np.abs([x, y]) <= MOST_FLOOR_M).all():
            raise InputError("coordinates must be [x, y], in metres")
        _require_valid(shape, "x {:.6g}, y {:.6g}")
        return shapely.geometry.mapping(shape)
    if not (np.abs(y) <= 90).all() or not (np.abs(x) <= 720).all():
        raise InputError("coordinates must be [longitude, latitude], in WGS84 degrees")
    whole = _unwrapped(shape)
    west, south, east, north = whole.bounds
    if north - south > _MAX_SPAN_DEG or (east - west) * np.cos(np.radians(south)) > _MAX_SPAN_DEG:
        raise InputError("is hundreds of kilometres across: is one corner mistyped?")
    _require_valid(whole, "lon {:.6g}, lat {:.6g}")
    # Web maps give longitudes beyond 180 after they are panned round the world.
    return shapely.geometry.mapping(shapely.transform(shape, lambda xy: _near_lon(xy, 0.0)))


def _require_valid(shape: shapely.Geometry, place_style: str) -> None:
    for part in shapely.get_parts(shape):
        if not part.is_valid:
            cause, _, place = shapely.is_valid_reason(part).partition("[")
            cause = "the outline crosses itself" if "intersection" in cause else cause.lower()
            where = place_style.format(*map(float, place.rstrip("]").split()))
            raise InputError(f"{cause} at {where}")


def _unwrapped(shape: shapely.Geometry) -> shapely.Geometry:
    """A shape in one piece, even where it lies across the date line."""
    return shapely.transform(shape, lambda xy: _near_lon(xy, xy[0, 0]))


def _near_lon(xy: np.ndarray, lon: float) -> np.ndarray:
    return xy - np.rint((xy[:, :1] - lon) / 360) * [360, 0]
