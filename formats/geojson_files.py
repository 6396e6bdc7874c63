"""GeoJSON documents, and the tracks in them."""

import json
from collections.abc import Iterator
from typing import Any

from banksman.core.errors import InputError, blaming
from banksman.core.geometry.geojson import feature_parts
from banksman.formats.xml_formats import Row

_TIME_KEYS = ["t", "time", "timestamp"]
_DETAILS = {
    "accuracy": "accuracy",
    "horizontal_accuracy": "accuracy",
    "speed": "speed",
    "bearing": "bearing",
    "course": "bearing",
    "facing": "facing",
    "reversing": "reversing",
    "ignition": "ignition",
    "kind": "kind",
    "track": "track",
}


def features_in(text: str) -> Iterator[tuple[str, object]]:
    """Each Feature of a FeatureCollection, or a lone one, with its place in the file."""
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: not JSON ({error.msg})") from error
    except RecursionError:
        raise InputError("is nested too deeply to be GeoJSON") from None
    is_collection = isinstance(document, dict) and "features" in document
    features = document["features"] if is_collection else [document]
    if not isinstance(features, list):
        raise InputError("features: must be a list")
    return ((f"feature {number}", feature) for number, feature in enumerate(features, 1))


def geojson_rows(text: str) -> Iterator[Row]:
    """Lines with a time for each corner or, where there is none, points with a time each."""
    lines: list[Row] = []
    points: list[Row] = []
    for number, (place, feature) in enumerate(features_in(text), 1):
        with blaming(place):
            geometry, properties = feature_parts(feature)
            try:
                lines += _line_rows(geometry, properties, number)
                points += _point_rows(geometry, properties)
            except (TypeError, LookupError, AttributeError, ValueError) as error:
                raise InputError(f"its times and coordinates do not match up ({error})") from error
    return (row | {"line": 1} for row in lines or points)


def _line_rows(geometry: Any, properties: dict[str, Any], number: int) -> list[Row]:
    nested = properties.get("coordinateproperties") or {}
    times = properties.get("coordtimes") or nested.get("times") or properties.get("times")
    if not times:
        return []
    corners = geometry["coordinates"]
    if geometry["type"] == "MultiLineString":
        corners, times = ([item for part in each for item in part] for each in (corners, times))
    name = properties.get("track") or f"{properties.get('name', 'line')} {number}"
    shared = {"track": name, "kind": properties.get("kind")}
    return [
        shared | {"t": t, "lon": at[0], "lat": at[1]} for t, at in zip(times, corners, strict=True)
    ]


def _point_rows(geometry: Any, properties: dict[str, Any]) -> list[Row]:
    if not geometry or geometry["type"] != "Point":
        return []
    lon, lat = geometry["coordinates"][:2]
    details = {column: properties[key] for key, column in _DETAILS.items() if key in properties}
    time = next((properties[key] for key in _TIME_KEYS if key in properties), None)
    return [details | {"t": time, "lat": lat, "lon": lon}]
