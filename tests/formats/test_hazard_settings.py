"""Bodies, hazard types, and properties that only look like settings, in files."""

import json
import re
from pathlib import Path

import pytest

from banksman.core.errors import InputError
from banksman.core.site.bodies import USUAL_BODIES, Body
from banksman.core.site.stray_settings import looks_like_setting
from banksman.core.site.usual_zones import HAZARD_TYPES
from banksman.formats.hazards import parse_hazards, read_hazards
from banksman.formats.roster import parse_roster
from tests.support.stack import FRAME, feature

SHAPES = {
    "Point": [5, 52],
    "LineString": [[5, 52], [5.001, 52]],
    "MultiLineString": [[[5, 52], [5.001, 52]]],
    "Polygon": [[[5, 52], [5.001, 52], [5, 52.001], [5, 52]]],
}


def fixed(shape="Point", **properties):
    return json.dumps(feature("Pit", shape, SHAPES[shape], **properties)).encode()


def carried(**properties):
    properties |= {"name": "D1", "carried_by": "D1"}
    return json.dumps({"type": "Feature", "geometry": None, "properties": properties}).encode()


def placemark(inside):
    point = "<Point><coordinates>5,52</coordinates></Point>"
    return f"<kml><Placemark><name>Pit</name>{inside}{point}</Placemark></kml>".encode()


def read(content, on_floor=False):
    notes = []
    [spec], _ = parse_hazards(content, on_floor=on_floor, tell=notes.append)
    hazard = spec.to_hazard(1, FRAME)
    return hazard.body, (hazard.radius_m, hazard.buffer_m, hazard.applies_to), notes


@pytest.mark.parametrize(
    ("properties", "body", "zone"),
    [
        ({}, None, (10, 10, "people")),
        ({"category": "dumper"}, None, (10, 10, "people")),
        ({"length_m": 8, "width_m": "2.5"}, Body(8, 2.5), (1, 5, "both")),
        ({"machine_type": "Excavator", "length_m": 7}, Body(7, 3, 4.5), (1, 5, "both")),
        ({"machine_type": "crane", "swing_m": 0, "radius_m": 0}, Body(12, 3), (0, 5, "both")),
        (
            {"machine_type": "van", "antenna_forward_m": -3, "applies_to": "people"},
            Body(6, 2.1, 0, -3),
            (1, 5, "people"),
        ),
    ],
)
def test_a_machine_has_a_body_only_if_given_sizes_or_a_type(properties, body, zone):
    assert read(carried(**properties)) == (body, zone, [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (carried(length_m=9), "width_m: is missing"),
        (carried(swing_m=4), "length_m: is missing"),
        (carried(length_m=9000, width_m=3), "length_m: expected"),
        (carried(machine_type="van", antenna_forward_m=-3.1), "outside the body.*at most 3 m"),
        (carried(machine_type="tank"), "'tank' is not one of dumper, "),
        (carried(radius_m=0), "radius_m: must be above 0"),
        (fixed(hazard_type="ditch"), "'ditch' is not one of trench, "),
    ],
)
def test_a_bad_body_or_type_is_refused_with_the_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("content", "zone"),
    [
        (fixed("LineString", type="trench"), (10, 10, "people")),
        (fixed("MultiLineString", hazard_type="trench"), (1, 3, "both")),
        (fixed("Polygon", hazard_type="Trench or edge"), (0, 3, "both")),
        (fixed(hazard_type="trench", radius_m=4, applies_to="people"), (4, 3, "people")),
        (b"name,lat,lon,Hazard type\nPit,52,5,Overhead line\n", (6, 10, "machines")),
        (b"name,lat,lon,hazard_type\nPit,52,5,\n", (10, 10, "people")),
        (
            placemark('<Data name="hazard_type"><value>traffic_lane</value></Data>'),
            (3, 3, "people"),
        ),
    ],
)
def test_a_type_fills_in_what_is_left_out(content, zone):
    assert read(content) == (None, zone, [])


def test_zones_are_smaller_on_a_floor():
    assert read(carried(machine_type="van"), on_floor=True)[1] == (0.5, 5, "both")
    assert read(fixed(hazard_type="lifting_area"), on_floor=True)[1] == (2, 2, "people")


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (fixed(expires_at="2027-02-01", fid=3, valid_to=None), "expires_at is not applied to Pit"),
        (fixed(width_m="wide"), "width_m is not applied to Pit"),
        (carried(hazard_type="trench"), "hazard_type is not applied to D1"),
        (carried(length=9), "length is not applied to D1"),
        (b"name,lat,lon,Height (m),until,fid\nPit,52,5,4,,1\n", "Height (m) is not applied"),
        (b"name,lat,lon,schedule\nPit,52,5,mornings\n", "schedule is not applied"),
        (placemark('<SimpleData name="maxH_m">4</SimpleData>'), "maxH_m is not applied to Pit"),
        (placemark("<TimeSpan><end>2027</end></TimeSpan>"), "TimeSpan is not applied to Pit"),
    ],
)
def test_a_setting_that_is_not_one_is_named_and_the_hazard_is_still_made(content, note):
    assert read(content) == (None, (10, 10, "people"), [note])


def test_settings_are_told_from_a_gis_tools_attributes():
    settings = "speed_limit_kmh maxspeed validUntil end_date active appliesTo sensitivit hazard_typ"
    attributes = "fid OBJECTID description stroke-width Shape_Length length type layer altitudeMode"
    names = f"{settings} {attributes} area_m2 min_x created_at hazard_id".split()
    assert list(filter(looks_like_setting, names)) == settings.split()


def test_the_command_line_warns_once_for_each_property(tmp_path, caplog):
    features = [feature(f"P{n}", "Point", [5, 52], max_height_m=4) for n in range(5)]
    (path := tmp_path / "hazards.geojson").write_text(json.dumps({"features": features}))
    assert len(read_hazards(path)) == 5
    assert caplog.messages == [f"{path}: max_height_m is not applied to P0, P1, P2 and 2 more"]


def test_a_list_of_people_takes_sizes_only_in_metres():
    rows, strays = parse_roster(b"Name;Length (m);Width (ft);Phone\nD1;8,5;10;555\n")
    assert (rows, strays) == ({2: {"name": "D1", "length_m": "8.5"}}, ["Width (ft)"])


def test_the_manual_gives_the_usual_sizes():
    manual = (Path(__file__).parents[2] / "docs" / "running-a-site.md").read_text()
    tables = {key: body[:3] for key, body in USUAL_BODIES.items()}
    for key, sizes_m in (tables | {key: each[1:5] for key, each in HAZARD_TYPES.items()}).items():
        [row] = re.findall(rf"\| `{key}` \|.*", manual)
        assert tuple(map(float, re.findall(r"([\d.]+) m ", row))) == sizes_m
