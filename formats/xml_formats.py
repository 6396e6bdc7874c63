"""GPX and KML. Tags are matched without their namespaces, which vary by version and by app."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from lxml import etree

from banksman.core.errors import InputError, blaming

_MAX_KML_BYTES = 64 * 2**20
_GPX_DETAILS = {"speed": "speed", "course": "bearing", "bearing": "bearing", "accuracy": "accuracy"}

Element = Any
# A fix's cells as text, with the number of its line under "line".
Row = dict[str, Any]


def parse_xml(content: bytes) -> Element:
    """KMZ is opened too. Entities are left alone, so a file cannot name another."""
    try:
        if content.startswith(b"PK"):
            content = _kml_in(zipfile.ZipFile(io.BytesIO(content)))
        return etree.fromstring(content.lstrip(), etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError as error:
        raise InputError(f"line {error.lineno}: not XML ({error.msg})") from error
    except zipfile.BadZipFile as error:
        raise InputError(f"not a KMZ archive ({error})") from error


def _kml_in(archive: zipfile.ZipFile) -> bytes:
    members = [each for each in archive.infolist() if each.filename.lower().endswith(".kml")]
    if not members or members[0].file_size > _MAX_KML_BYTES:
        raise InputError("the archive must hold a KML file of at most 64 MB")
    return archive.read(members[0])


def gpx_rows(root: Element) -> Iterator[Row]:
    """Track points only: waypoints and routes are plans, not recordings."""
    for name, track in _named(root.iter("{*}trk")):
        for point in track.iter("{*}trkpt"):
            row = {
                "line": point.sourceline,
                "track": name,
                "lat": point.get("lat"),
                "lon": point.get("lon"),
            }
            row["t"] = point.findtext("{*}time")
            for detail in point.iter(*(f"{{*}}{tag}" for tag in _GPX_DETAILS)):
                row[_GPX_DETAILS[etree.QName(detail).localname]] = detail.text
            yield row


def kml_rows(root: Element) -> Iterator[Row]:
    """Timed tracks or, where there is none, points with time stamps."""
    tracked = [mark for mark in root.iter("{*}Placemark") if mark.find(".//{*}Track") is not None]
    for name, mark in _named(tracked):
        for track in mark.iter("{*}Track"):
            whens, coords = track.findall("{*}when"), track.findall("{*}coord")
            if len(whens) != len(coords):
                raise InputError(
                    f"line {track.sourceline}: {len(whens)} times for {len(coords)} positions"
                )
            for when, coord in zip(whens, coords, strict=True):
                yield _kml_row(coord, when.text) | {"track": name}
    for mark in () if tracked else root.iter("{*}Placemark"):
        when, point = mark.findtext("{*}TimeStamp/{*}when"), mark.find("{*}Point/{*}coordinates")
        if when and point is not None:
            yield _kml_row(point, when)


def _kml_row(coord: Element, when: str | None) -> Row:
    lon, lat, *_ = [*re.split(r"[\s,]+", (coord.text or "").strip()), ""]
    return {"line": coord.sourceline, "t": when, "lat": lat, "lon": lon}


def _named(elements: Any) -> Iterator[tuple[str, Element]]:
    used: set[str] = set()
    for number, element in enumerate(elements, 1):
        name = (element.findtext("{*}name") or "").strip() or str(number)
        name = f"{name} ({number})" if name in used else name
        used.add(name)
        yield name, element


def kml_features(root: Element, skipped: list[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each placemark's place in the file, and its GeoJSON Features: one for each kind of shape."""
    skipped += [
        f"line {link.sourceline}: a link to another file" for link in root.iter("{*}NetworkLink")
    ]
    for name, mark in _named(root.iter("{*}Placemark")):
        place = f"placemark {name!r}, line {mark.sourceline}"
        properties = {
            each.get("name", ""): each.findtext("{*}value") for each in mark.iter("{*}Data")
        }
        properties |= {each.get("name", ""): each.text for each in mark.iter("{*}SimpleData")}
        if (span := mark.find("{*}TimeSpan")) is not None:
            # It reads as the hazard's dates, so the user must hear that it is not applied.
            properties["TimeSpan"] = "".join(span.itertext()).strip()
        with blaming(place):
            shapes: dict[str, list[Any]] = {
                "Polygon": [_rings(each) for each in mark.iter("{*}Polygon")],
                "LineString": [_corners(each) for each in mark.iter("{*}LineString")],
                "Point": [_corners(each)[0] for each in mark.iter("{*}Point")],
            }
        if not any(shapes.values()):
            skipped.append(f"{place}: no point, line or polygon")
        for kind, parts in shapes.items():
            if parts:
                many = len(parts) > 1
                geometry = {
                    "type": "Multi" * many + kind,
                    "coordinates": parts if many else parts[0],
                }
                yield (
                    place,
                    {
                        "type": "Feature",
                        "geometry": geometry,
                        "properties": {"name": name} | properties,
                    },
                )


def _rings(polygon: Element) -> list[list[list[float]]]:
    paths = ["{*}outerBoundaryIs/{*}LinearRing", "{*}innerBoundaryIs/{*}LinearRing"]
    return [_corners(ring) for path in paths for ring in polygon.findall(path)]


def _corners(element: Element) -> list[list[float]]:
    """Real files have spaces after their commas, and may leave out the altitude."""
    text = re.sub(r"[ \t]*,[ \t]*", ",", element.findtext("{*}coordinates") or "")
    tuples = [each.strip(",").split(",") for each in text.split()]
    if any(len(each) > 3 for each in tuples):
        raise InputError("the coordinates are ambiguous: put a space, not a comma, between corners")
    try:
        return [[float(each[0]), float(each[1])] for each in tuples or [[]]]
    except (ValueError, IndexError):
        raise InputError("each corner must be longitude,latitude") from None
