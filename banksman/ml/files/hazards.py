"""Hazard files: GeoJSON, KML, KMZ, or a CSV of points."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from banksman.ml.errors import InputError, blaming
from banksman.ml.files.csv_table import CsvTable
from banksman.ml.files.formats import format_of
from banksman.ml.files.geojson_files import features_in
from banksman.ml.files.text import decode, read_bytes
from banksman.ml.files.track_csv import POSITION_ALIASES, with_numbers
from banksman.ml.files.xml_formats import kml_features, parse_xml
from banksman.ml.hazard_spec import HazardSpec, parse_feature

_log = logging.getLogger(__name__)

_ALIASES = POSITION_ALIASES | {
    "name": "name hazard title",
    "radius_m": "radiusm radius",
    "buffer_m": "bufferm buffer",
    "applies_to": "appliesto",
    "sensitivity": "sensitivity",
}


class HazardFile(NamedTuple):
    specs: list[HazardSpec]
    skipped: list[str]


def read_hazards(path: Path) -> list[HazardSpec]:
    with blaming(path):
        specs, skipped = parse_hazards(read_bytes(path))
    for each in skipped:
        _log.warning("%s: left out %s", path, each)
    return specs


def parse_hazards(content: bytes, check: Callable[[HazardSpec], object] = id) -> HazardFile:
    """One bad hazard refuses the file: a site must not go live with some of its zones missing."""
    skipped: list[str] = []
    features: Iterator[tuple[str, object]]
    match format_of(content):
        case "xml":
            features = kml_features(parse_xml(content), skipped)
        case "json":
            features = features_in(decode(content))
        case _:
            features = _csv_features(decode(content))
    specs = []
    for place, feature in features:
        with blaming(place):
            specs.append(parse_feature(feature))
            check(specs[-1])
    if not specs:
        raise InputError("has no hazard in it")
    return HazardFile(specs, skipped)


def _csv_features(text: str) -> Iterator[tuple[str, object]]:
    for chunk in CsvTable(text, _ALIASES, ["name", "lat", "lon"]).chunks():
        rows = with_numbers(chunk, ["lat", "lon", "radius_m", "buffer_m"]).to_dict("index")
        for line, row in rows.items():
            geometry = {"type": "Point", "coordinates": [row.pop("lon"), row.pop("lat")]}
            properties = {name: value for name, value in row.items() if value == value}  # not NaN
            yield (
                f"line {line}",
                {"type": "Feature", "geometry": geometry, "properties": properties},
            )
