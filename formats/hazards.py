"""Hazard files: GeoJSON, KML, KMZ, or a CSV of points."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from banksman.core.errors import InputError, blaming
from banksman.core.site.hazard_spec import (
    AreaSpec,
    HazardSpec,
    parse_area,
    parse_feature,
    stray_in_area,
    stray_in_hazard,
)
from banksman.core.site.stray_settings import looks_like_setting, not_applied
from banksman.formats.csv_table import CsvTable
from banksman.formats.formats import format_of
from banksman.formats.geojson_files import features_in
from banksman.formats.text import decode, read_bytes
from banksman.formats.track_csv import POSITION_ALIASES, metres_per_unit, with_numbers
from banksman.formats.xml_formats import kml_features, parse_xml

_log = logging.getLogger(__name__)

_ALIASES = POSITION_ALIASES | {
    "name": "name hazard title",
    "radius_m": "radiusm radius",
    "buffer_m": "bufferm buffer",
    "applies_to": "appliesto",
    "sensitivity": "sensitivity",
    "hazard_type": "hazardtype",
}


class HazardFile(NamedTuple):
    specs: list[HazardSpec]
    skipped: list[str]


def read_hazards(path: Path | None, on_floor: bool = False) -> list[HazardSpec]:
    if path is None:
        return []
    with blaming(path):
        specs, skipped = parse_hazards(
            read_bytes(path),
            on_floor=on_floor,
            tell=lambda note: _log.warning("%s: %s", path, note),
        )
    for each in skipped:
        _log.warning("%s: left out %s", path, each)
    return specs


def read_obstacles(path: Path | None, on_floor: bool) -> list[AreaSpec]:
    """Every shape in a GeoJSON file, whatever it is called."""
    return _read_areas(
        path, lambda at, shape: parse_area(shape, on_floor, name=at, kind="obstacle")
    )


def read_areas(path: Path | None, on_floor: bool) -> list[AreaSpec]:
    def parse(_: str, feature: object) -> AreaSpec:
        area = parse_area(feature, on_floor)
        for name in stray_in_area(feature):
            _log.warning("%s: %s", path, not_applied(name, [area.name]))
        return area

    return _read_areas(path, parse)


def _read_areas(path: Path | None, parse: Callable[[str, object], AreaSpec]) -> list[AreaSpec]:
    if path is None:
        return []
    areas = []
    with blaming(path):
        for place, feature in features_in(decode(read_bytes(path))):
            with blaming(place):
                areas.append(parse(place, feature))
    return areas


def parse_hazards(
    content: bytes,
    check: Callable[[HazardSpec], object] = id,
    on_floor: bool = False,
    tell: Callable[[str], object] = id,
) -> HazardFile:
    """One bad hazard refuses the file: a site must not go live with some of its zones missing.

    `tell` is given a sentence for each property that looks like a setting but is not applied.
    """
    strays: defaultdict[str, list[str]] = defaultdict(list)
    skipped: list[str] = []
    features: Iterator[tuple[str, object]]
    match format_of(content):
        case "xml" if on_floor:
            raise InputError("KML is in degrees, and a floor needs x and y: use GeoJSON or CSV")
        case "xml":
            features = kml_features(parse_xml(content), skipped)
        case "json":
            features = features_in(decode(content))
        case _:
            axes = ["x", "y"] if on_floor else ["lon", "lat"]
            table = CsvTable(decode(content), _ALIASES, ["name", *sorted(axes)])
            strays |= {title: [] for title in table.unread_titles() if looks_like_setting(title)}
            features = _csv_features(table, axes)
    specs = []
    for place, feature in features:
        with blaming(place):
            specs.append(parse_feature(feature, on_floor))
            check(specs[-1])
        for name in stray_in_hazard(feature):
            strays[name].append(specs[-1].name)
    if not specs:
        raise InputError("has no hazard in it")
    for name, places in strays.items():
        tell(not_applied(name, places))
    return HazardFile(specs, skipped)


def _csv_features(table: CsvTable, axes: list[str]) -> Iterator[tuple[str, object]]:
    for chunk in table.chunks():
        rows = with_numbers(chunk, [*axes, "radius_m", "buffer_m"]).to_dict("index")
        for line, row in rows.items():
            at = [row.pop(axis) * metres_per_unit(table.title(axis)) for axis in axes]
            geometry = {"type": "Point", "coordinates": at}
            properties = {name: value for name, value in row.items() if value == value}  # not NaN
            yield (
                f"line {line}",
                {"type": "Feature", "geometry": geometry, "properties": properties},
            )
