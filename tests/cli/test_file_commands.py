import gzip
import json
import re
from pathlib import Path

import pandas as pd
import pytest

from tests.support.corner import corner_walks
from tests.support.stack import feature, lon_lat

EXAMPLES = Path(__file__).parents[2] / "examples"


def write_walk(name="walk.csv", track="w17", clock=str, start=-50, lat_shift=0):
    points = lon_lat(*(start + 1.4 * t for t in range(80)))
    rows = [f"{track},{clock(t)},{lat + lat_shift},{lon}" for t, (lon, lat) in enumerate(points)]
    Path(name).write_text("\n".join(["track,t,lat,lon", *rows]) + "\n")


def write_hazard(name="Pit", at=(5, 52)):
    Path("pit.geojson").write_text(json.dumps(feature(name, "Point", at)))


def as_date_time(second):
    return f"2027-01-12T09:{second // 60:02}:{second % 60:02}+01:00"


def test_inspect_reads_gzip_and_tells_dates_in_utc(banksman):
    write_walk(clock=as_date_time)
    Path("walk.csv.gz").write_bytes(gzip.compress(Path("walk.csv").read_bytes()))
    summary = json.loads(banksman("inspect", "walk.csv.gz", "--json"))
    assert (summary["tracks"], summary["fixes"]) == (1, 80)
    assert summary["last"]["time"] == "2027-01-12T08:01:19.000Z"


@pytest.mark.parametrize("clock", [str, as_date_time, lambda t: str(1799740800000 + 1000 * t)])
def test_predict_gives_ten_horizons_on_the_inputs_clock(banksman, clock):
    write_walk(clock=clock)
    banksman("predict", "walk.csv", "--model", "constant-velocity", "--output", "out.csv")
    table = pd.read_csv("out.csv", dtype={"t": str})
    assert list(table.columns) == ["track", "t", "horizon", "lat", "lon"]
    ahead = table[table["t"] == clock(20)]
    assert ahead["horizon"].tolist() == list(range(1, 11))
    assert ahead.iloc[-1][["lon", "lat"]].tolist() == pytest.approx(lon_lat(-8)[0], abs=1e-7)


def test_replay_gives_a_row_for_each_stretch(banksman):
    write_walk()
    write_hazard()
    banksman("replay", "walk.csv", "--hazards", "pit.geojson", "--output", "out.csv")
    table = pd.read_csv("out.csv")
    assert list(table.columns) == ["track", "hazard", "level", "start", "end", "muted"]
    assert table["level"].tolist()[-3:] == ["warning", "danger", "buffer"]
    assert table["start"].tolist()[1:] == table["end"].tolist()[:-1]
    assert table["start"].iloc[-2] == 29


def test_tracks_on_different_continents_each_keep_true_metres(banksman):
    write_walk("far.csv", "far", lat_shift=-85)
    write_walk()
    write_hazard()
    banksman("replay", "walk.csv", "--hazards", "pit.geojson", "--output", "alone.csv")
    banksman("replay", "far.csv", "walk.csv", "--hazards", "pit.geojson", "--output", "both.csv")
    assert Path("both.csv").read_text() == Path("alone.csv").read_text()


def test_names_stay_text_in_spreadsheets(banksman):
    write_walk(track='"=SUM(1,2) 100%"')
    write_hazard("@pit")
    banksman("replay", "walk.csv", "--hazards", "pit.geojson", "--output", "out.csv")
    assert pd.read_csv("out.csv").iloc[0, :2].tolist() == ["'=SUM(1,2) 100%", "'@pit"]
    banksman("predict", "walk.csv", "--output", "out.csv")
    assert set(pd.read_csv("out.csv")["track"]) == {"'=SUM(1,2) 100%"}


def test_a_hazard_far_from_every_track_is_an_error_that_spares_the_old_output(banksman):
    write_walk()
    write_hazard(at=(52, 5))
    Path("out.csv").write_text("earlier")
    error = banksman(
        "replay", "walk.csv", "--hazards", "pit.geojson", "--output", "out.csv", fails=True
    )
    assert "swapped" in error
    assert Path("out.csv").read_text() == "earlier"


def test_a_trained_model_file_predicts(banksman):
    banksman("simulate", "three-walks", "--output", ".")
    banksman("train", "tracks.csv", "--model", "hmm", "--output", "own.model")
    for model, output in [("own.model", "own.csv"), ("hmm", "shipped.csv")]:
        banksman("predict", "tracks.csv", "--model", model, "--output", output)
    own, shipped = pd.read_csv("own.csv"), pd.read_csv("shipped.csv")
    assert len(own) == len(shipped) > 10_000
    assert 0 < (own["lat"] - shipped["lat"]).abs().mean() < 1e-4


def test_training_on_too_little_keeps_the_general_model(banksman):
    write_walk()
    banksman("train", "walk.csv", "--output", "site.model")
    banksman("predict", "walk.csv", "--model", "site.model", "--output", "site.csv")
    banksman("predict", "walk.csv", "--output", "general.csv")
    assert Path("site.csv").read_text() == Path("general.csv").read_text()


def test_a_report_sets_site_learning_and_the_papers_model_beside_the_default(banksman):
    for name, seed in [("earlier.csv", 0), ("later.csv", 1)]:
        corner_walks(16, seed).fixes.to_csv(name, index=False)
    printed = banksman(
        "evaluate",
        "later.csv",
        "--train",
        "earlier.csv",
        "--model",
        "routes",
        "--model",
        "mixture",
        "--json",
    )
    models = json.loads(printed)["against"]["fixes"]
    assert list(models) == ["routes", "mixture", "hmm"]
    assert models["routes"]["errors"]["fde_m"] < 0.7 * models["mixture"]["errors"]["fde_m"]


def test_an_outside_forecaster_is_evaluated(banksman, monkeypatch):
    write_walk()
    walk = Path("walk.csv").resolve()
    monkeypatch.chdir(EXAMPLES)
    results = json.loads(
        banksman("evaluate", walk, "--model", "damped_velocity:DampedVelocity", "--json")
    )
    errors = results["against"]["fixes"]["damped_velocity:DampedVelocity"]["errors"]
    assert errors["fde_m"] == pytest.approx(
        1.4 * (10 - sum(0.97**h for h in range(1, 11))), abs=0.01
    )


def test_an_experiment_is_split_by_person_recorded_and_exported(banksman):
    banksman("simulate", "busy-site", "--duration", "240", "--output", ".")
    Path("experiment.toml").write_text(
        'seed = 3\nmodels = ["hmm"]\nresamples = 20\n[hmm]\nsection_s = 8\nclusters = 4\n'
        '[risk]\nweighting = "latest"\n[split]\ntrain_share = 0.5\n'
    )
    printed = banksman(
        "evaluate",
        "tracks.csv",
        "--hazards",
        "hazards.geojson",
        "--truth",
        "truth.csv",
        "--experiment",
        "experiment.toml",
        "--output",
        "out",
    )
    assert "against true positions" in printed
    report = Path("out/report.html").read_text()
    assert report.count("data:image/png") == 8
    assert "http" not in re.sub(r"base64,[^\"]*", "", report)
    results = json.loads(Path("out/results.json").read_text())
    assert results["experiment"]["hmm"] == {"section_s": 8, "clusters": 4}
    assert len(results["tracks"]) == 20 + 6
    assert len(results["against"]["fixes"]["hmm"]["alerts"]["by_horizon"]) == 6
    assert pd.read_csv("out/transitions.csv").shape == (4, 5)
    assert pd.read_csv("out/latent_segments.csv").shape == (4 * 5, 2 + 8)
    steps = pd.read_csv("out/risk_steps.csv")
    assert steps["k"].to_numpy() == pytest.approx(steps["alpha"] * steps["m"], abs=0.005)
    assert steps["mu"].to_numpy() == pytest.approx(steps["k"].clip(upper=5))
    assert all(Path(f"out/figure{n}.png").read_bytes()[1:4] == b"PNG" for n in (2, 4, 5))


def test_new_hmm_settings_are_never_fitted_on_the_scored_tracks(banksman):
    write_walk()
    Path("experiment.toml").write_text("[hmm]\nclusters = 4\n")
    assert "need tracks to fit on" in banksman(
        "evaluate", "walk.csv", "--experiment", "experiment.toml", fails=True
    )
    assert "cannot be scored too" in banksman(
        "evaluate", "walk.csv", "--train", "walk.csv", fails=True
    )


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("0,permit,nobody,Pit", "line 2: track: no track is called 'nobody'"),
        ("0,permit,w17,Pitt", "line 2: target: no hazard or machine is called 'Pitt'"),
        ("0,operate,w17,", "line 2: target: operate needs one"),
        ("0,dance,w17,", "line 2: action: unknown value 'dance'"),
        ("2027-01-12T08:00:00Z,pause,w17,", "is not on the tracks' clock"),
    ],
)
def test_an_action_that_would_be_lost_refuses_its_file(banksman, row, cause):
    write_walk(track="w17")
    write_hazard()
    Path("actions.csv").write_text(f"t,action,track,target\n{row}\n")
    replay = "replay walk.csv --hazards pit.geojson --actions actions.csv --output out.csv"
    assert cause in banksman(*replay.split(), fails=True)
