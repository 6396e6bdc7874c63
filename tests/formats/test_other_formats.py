import io
import json
import zipfile

import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from banksman.core.errors import InputError
from banksman.formats.hazards import parse_hazards
from banksman.formats.tracks import read_tracks
from banksman.server.ingest.parsing import parse_fixes
from banksman.server.protocols.overland import parse_overland
from banksman.server.protocols.owntracks import parse_owntracks
from banksman.server.protocols.traccar import parse_traccar
from tests.support.stack import FRAME

WHEN = "2027-01-12T08:00:00Z"
LINE = {"type": "LineString", "coordinates": [[5.5, 52.25, 3]]}
TRACKS = {
    "gpx": f'<gpx xmlns="urn:g"><wpt lat="1" lon="1"/><trk><trkseg><trkpt lat="52.25" lon="5.5"><time>{WHEN}</time></trkpt></trkseg></trk></gpx>',
    "kml": f'<kml xmlns:gx="urn:x"><Placemark><gx:Track><when>{WHEN}</when><gx:coord>5.5 52.25 3</gx:coord></gx:Track></Placemark></kml>',
    "nmea": "$GPRMC,075959,V,,,,,,,120127,,\n$GPRMC,075959,A,5215.0,N,00530.0,E,0,0,120127,,*00\n$GNRMC,080000,A,5215.0,N,00530.0,E,0,0,120127,,\n",
    "geojson": json.dumps(
        {"type": "Feature", "geometry": LINE, "properties": {"coordTimes": [WHEN]}}
    ),
}
PIT = "5,52 5.0004,52 5.0004,52.0002 5,52.0002 5,52"


def polygon(outer, *holes):
    rings = [("outer", outer), *(("inner", hole) for hole in holes)]
    parts = (
        f"<{k}BoundaryIs><LinearRing><coordinates>{c}</coordinates></LinearRing></{k}BoundaryIs>"
        for k, c in rings
    )
    return f"<Polygon>{''.join(parts)}</Polygon>"


def kml(shape):
    return f"<kml><Placemark><name>pit</name>{shape}</Placemark><Placemark><name>note</name></Placemark></kml>".encode()


@pytest.mark.parametrize("kind", TRACKS)
def test_each_track_format_gives_the_same_fix_whatever_the_file_is_called(tmp_path, kind):
    (tmp_path / "track.txt").write_text(TRACKS[kind])
    summary = read_tracks(tmp_path / "track.txt").summary()
    assert (summary["fixes"], summary["first"]) == (
        1,
        {"time": "2027-01-12T08:00:00.000Z", "lat": 52.25, "lon": 5.5},
    )


def test_kml_coordinates_as_they_are_really_spelt():
    messy = "5, 52, 0\n5.0004,52\t5.0004,52.0002,0 5,52.0002 5,52"
    assert parse_hazards(kml(polygon(messy))).specs == parse_hazards(kml(polygon(PIT))).specs
    with pytest.raises(InputError, match=r"placemark 'pit'.*ambiguous"):
        parse_hazards(kml(polygon(PIT.replace(" ", ","))))


def test_a_kmz_keeps_holes_and_extra_parts_and_says_what_it_skipped():
    hole = "5.0001,52.00005 5.0003,52.00005 5.0003,52.00015 5.0001,52.00015 5.0001,52.00005"
    second = "5.001,52 5.0014,52 5.0014,52.0002 5.001,52.0002 5.001,52"
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as kmz:
        kmz.writestr(
            "doc.kml", kml(f"<MultiGeometry>{polygon(PIT, hole)}{polygon(second)}</MultiGeometry>")
        )
    [spec], [skipped] = parse_hazards(archive.getvalue())
    inside = shapely.contains_xy(
        shapely.geometry.shape(spec.geometry), [5.0012, 5.0002, 5.00005], 52.0001
    )
    assert inside.tolist() == [True, False, True]
    assert "'note'" in skipped


def test_decimal_commas_between_commas_are_refused_with_the_line():
    with pytest.raises(InputError, match="line 2"):
        parse_hazards(b"name,lat,lon\ngate,52,0001,5,0002\n")


KEYS = st.sampled_from(
    [
        "t",
        "lat",
        "lon",
        "accuracy",
        "speed",
        "sent_at",
        "location",
        "coords",
        "timestamp",
        "latitude",
        "longitude",
        "_type",
        "tst",
        "vel",
        "locations",
        "geometry",
        "coordinates",
        "properties",
        "type",
        "name",
    ]
)
LEAVES = (
    st.none()
    | st.floats()
    | st.integers()
    | st.text(max_size=5)
    | st.sampled_from([WHEN, 52.0, "location", "Feature", "Point", "Polygon"])
)
ANY_JSON = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner, max_size=8)
)


@given(ANY_JSON)
def test_no_message_breaks_a_parser_or_yields_a_fix_that_is_nowhere(message):
    traccar = parse_traccar({}, json.dumps(message).encode())
    for upload in (
        parse_fixes(message, "api", FRAME, 5000)[0],
        parse_overland(message),
        parse_owntracks(message),
        traccar,
    ):
        assert all(abs(each.y) <= 90 and abs(each.x) <= 180 for each in upload.observations)


@given(
    st.sampled_from(["Point", "LineString", "Polygon", "MultiPolygon"]),
    st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=5)),
)
def test_any_coordinates_give_a_valid_hazard_or_a_clear_error(kind, coordinates):
    feature = {
        "type": "Feature",
        "geometry": {"type": kind, "coordinates": coordinates},
        "properties": {"name": "a"},
    }
    try:
        [spec], _ = parse_hazards(json.dumps(feature).encode())
    except InputError as error:
        assert str(error).startswith("feature 1: geometry: ")  # noqa: PT017
    else:
        assert shapely.geometry.shape(spec.geometry).is_valid
