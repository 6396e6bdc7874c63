import json

import numpy as np
import pytest

from banksman.core.errors import InputError
from banksman.formats.places import lay_out
from banksman.formats.tracks import read_together, read_tracks

T = 1799740800


def read(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "walk.csv"
    path.write_bytes(text.encode(encoding))
    return read_tracks(path).fixes


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (f"track,t,lat,lon,speed\nJosé,{T},52.0001,5.0002,5\n", "utf-8"),
        (f"track;t;lat;lon;speed\r\nJosé;{T};52,0001;5,0002;5,0\r\n;;;;\r\n", "utf-8-sig"),
        (f"track\tt\tlat\tlon\tspeed\nJosé\t{T}000\t52.0001\t5.0002\t5\n", "utf-16"),
        (
            "Morning walk\n\nDevice,Time,Latitude (°),Longitude (°),Speed (km/h)\n"
            "José,2027-01-12T09:00:00+01:00,52.0001,5.0002,18\n",
            "cp1252",
        ),
        ("track,date,time,lat,lng,speed\nJosé,12.01.2027,08:00:00,52.0001,5.0002,5\n", "utf-8"),
        ('track,t,lat,lon,speed\nJosé,"Jan 12, 2027 8:00:00 AM",52.0001,5.0002,5\n', "utf-8"),
        (
            f"track, t, lat, lon, speed\nJosé, {T - 1}, 0, 0,\nJosé, {T}, 52.0001, 5.0002, 5\n",
            "utf-8",
        ),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, text, encoding):
    rows = read(tmp_path, text, encoding)[["track", "t", "lat", "lon", "speed"]].to_numpy().tolist()
    assert rows == [["José", T, 52.0001, 5.0002, pytest.approx(5)]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("t,lat,lon\n1,52,0001,5,0002\n", "line 2: 5 cells under 3 titles"),
        ("t,lat,lon\n1,52,5\n2,north,5\n", "line 3: lat 'north' is not a number"),
        ("t,lat,lon\n1,52,5\n2,52\n", "line 3: lon is missing"),
        ("t,lat,lon\n1,152,5\n", "line 2: lat 152.0 is beyond 90"),
        ("t,lat,lon\n01/02/2027 08:00:00,52,5\n", "line 2: .* day/month or month/day"),
        ("t,lat,lon\n2027-01-12 08:00,52,5\n", "line 2: .* has no seconds"),
        (
            f"t,lat,lon\n{T},52,5\n{T},52,5\n{T}000,52,5\n",
            "line 4: .* not on the other rows' clock",
        ),
        ("t,lat,lon,kind\n1,52,5,truck\n", "line 2: kind 'truck'"),
        ("t,lat\n1,52\n", "no column for lon"),
        ("t,lat,lon\n", "no fixes"),
    ],
)
def test_a_bad_file_names_the_line_and_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("yes", "no"),
    [("1", "0"), ("1,0", "0.0"), ("Yes", "no"), ("ON", "off"), ("TRUE", "FALSE"), ("WAHR", "FAUX")],
)
def test_a_machines_signals_reach_its_fixes(tmp_path, yes, no):
    path = tmp_path / "dumper.csv"
    path.write_text(
        f"t;lat;lon;Heading;Facing (°);Reversing;Ignition\n1;52;5;270;90,0;{yes};{no}\n2;52;5\n"
    )
    [recording] = lay_out(read_tracks(path, "machine"))
    [[told, untold]] = recording.batches()
    assert (told.heading, told.facing) == pytest.approx((-1, 1))
    assert (told.reversing, told.ignition) == (1.0, 0.0)
    assert np.isnan([untold.facing, untold.reversing, untold.ignition]).all()


def test_a_garbled_signal_is_noted_and_costs_no_fix(tmp_path, caplog):
    text = "t,lat,lon,facing,reversing\n1,52,5,-1,n/a\n2,52,5,east,2\n3,52,5,900,on\n"
    fixes = read(tmp_path, text)
    np.testing.assert_array_equal(fixes["facing"], [np.nan] * 3)
    np.testing.assert_array_equal(fixes["reversing"], [np.nan, np.nan, 1])
    assert "line 3: facing 'east' cannot be read; took it as unknown in 2 fixes" in caplog.text


def test_geojson_points_carry_signals(tmp_path):
    told = {"t": T, "facing": 45, "reversing": True, "ignition": False}
    point = {"type": "Point", "coordinates": [5, 52]}
    features = [
        {"type": "Feature", "geometry": point, "properties": each} for each in (told, {"t": T + 1})
    ]
    fixes = read(tmp_path, json.dumps({"type": "FeatureCollection", "features": features}))
    signals = fixes[["facing", "reversing", "ignition"]]
    np.testing.assert_array_equal(signals, [[45, 1, 0], [np.nan] * 3])


def test_two_files_that_use_one_name_stay_two_tracks(tmp_path):
    for name in ("people.csv", "plant.csv"):
        (tmp_path / name).write_text("track,t,lat,lon\n0,1,52,5\n")
    fixes = read_together([tmp_path / "people.csv"], [tmp_path / "plant.csv"]).fixes
    assert (fixes["track"].nunique(), fixes["kind"].tolist()) == (2, ["machine", "worker"])
