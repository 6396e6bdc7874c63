import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from banksman.ml.training import from_files
from tests.support.stack import feature


def write_walk():
    rows = [f"w17,{n / 25},{n / 25 - 10},0" for n in range(300)]
    Path("walk.csv").write_text("\n".join(["track,t,x,y", *rows]))


def test_predict_answers_in_x_and_y_with_horizons_in_seconds(banksman):
    write_walk()
    banksman("predict", "walk.csv", "--output", "out.csv")
    table = pd.read_csv("out.csv")
    assert list(table.columns) == ["track", "t", "horizon", "x", "y"]
    ahead = table[table["t"] == 10]
    assert ahead["horizon"].tolist() == pytest.approx([0.4 * n for n in range(1, 13)])
    assert ahead["x"].tolist() == pytest.approx(ahead["horizon"].tolist(), abs=0.01)


@pytest.mark.parametrize(
    "hazards",
    [json.dumps(feature("Press", "Point", [0.5, 0], radius_m=1)), "name,x,y,radius\nPress,0.5,0,1"],
)
def test_replay_takes_hazards_in_metres(banksman, hazards):
    write_walk()
    Path("hazards").write_text(hazards)
    banksman("replay", "walk.csv", "--hazards", "hazards", "--output", "out.csv")
    starts_s = pd.read_csv("out.csv").groupby("level")["start"].min()
    assert starts_s["danger"] == pytest.approx(9.5, abs=0.13)
    assert starts_s["warning"] < 6.5


def test_a_line_is_learnt_and_reported_as_mean_plus_three_sigma(banksman):
    for name, seed, seconds in [("fitted", 100, 120), ("scored", 101, 40)]:
        banksman("simulate", "u-line-1", "--seed", seed, "--duration", seconds, "--output", name)
    banksman("train", "fitted/tracks.csv", "--output", "line.model")
    models = "--model", "line.model", "--model", "last-step"
    results = json.loads(
        banksman("evaluate", "scored/tracks.csv", *models, "--output", "report", "--json")
    )
    learnt, plain = (each["mean_plus_3_sigma_m"][9] for each in results["whole_windows"].values())
    assert learnt < plain / 3
    assert "Mean + 3σ, 4 s" in Path("report/report.html").read_text()


def test_fine_tuning_starts_from_the_given_weights(banksman):
    pytest.importorskip("torch")
    banksman("simulate", "u-line-3", "--duration", 60, "--output", ".")
    Path("other.toml").write_text("seed = 1\ntrajgatformer = { learning_rate = 1e-9 }")
    banksman("train", "tracks.csv", "--model", "trajgatformer", "--steps", 5, "--output", "a")
    banksman(
        "train",
        "tracks.csv",
        "--from",
        "a",
        "--steps",
        1,
        "--experiment",
        "other.toml",
        "--output",
        "b",
    )
    first, tuned = (dict(np.load(name))["step.weight"] for name in "ab")
    assert tuned == pytest.approx(first, abs=1e-6)
    assert "cannot start from" in banksman(
        "train", "tracks.csv", "--model", "ea-dd", "--from", "a", "--output", "c", fails=True
    )


def test_without_pytorch_the_missing_extra_is_named(banksman, monkeypatch):
    write_walk()
    monkeypatch.setattr(from_files, "find_spec", lambda name: None)
    error = banksman("train", "walk.csv", "--model", "ea-dd", "--output", "m", fails=True)
    assert "`train` extra" in error


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["predict", "walk.csv", "--model", "ea-dd"], "run `banksman train"),
        (["predict", "gps.csv", "--model", "last-step"], "not lat and lon"),
        (["train", "gps.csv", "--model", "lag-tree"], "not lat and lon"),
        (["train", "walk.csv", "gps.csv"], "one is in x,y and the other in lat,lon"),
        (["train", "short.csv"], "too little to learn from"),
    ],
)
def test_a_model_and_tracks_that_do_not_suit_are_refused(banksman, arguments, cause):
    write_walk()
    Path("gps.csv").write_text("t,lat,lon\n0,52,5\n1,52,5")
    Path("short.csv").write_text("t,x,y\n0,0,0\n1,1,0")
    assert cause in banksman(*arguments, "--output", "out", fails=True)
