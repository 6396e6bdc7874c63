from pathlib import Path

import numpy as np
import pandas as pd
import pytest


def test_a_users_own_machine_and_accuracy_stand_beside_the_usual_ones(banksman):
    north = np.random.default_rng(0).normal(0, 1e-5, 800)
    errors = pd.DataFrame({"lat": 52 + north, "lon": 5, "true_lat": 52, "true_lon": 5})
    errors.to_csv("<b>.csv", index=False)
    options = ["--machine", "7,5 x 2.5", "--machine-error", 1.5, "--errors", "<b>.csv"]
    printed = banksman("prove", *options, "--repeats", 1, "--output", "proof")
    assert "yours" in printed
    encounters = pd.read_csv("proof/encounters.csv")
    assert encounters["positions"].nunique() == 4
    assert set(encounters["zone"]) == {"body", "circle"}
    assert "&lt;b&gt;.csv" in Path("proof/report.html").read_text()


@pytest.mark.parametrize("machine", ["digger", "9", "0x3", "900x3"])
def test_an_unknown_machine_is_refused_with_the_choices(banksman, machine):
    assert "dumper, excavator" in banksman("prove", "--machine", machine, fails=True)


def test_an_error_must_be_a_number(banksman):
    assert "not a number" in banksman("prove", "--worker-error", "nan", fails=True)


def test_a_shortened_scenario_replays_with_its_own_actions(banksman):
    banksman("simulate", "earthworks-bodies", "--duration", 20, "--output", ".")
    rules = ["--hazards", "hazards.geojson", "--areas", "areas.geojson", "--actions", "actions.csv"]
    banksman("replay", "tracks.csv", *rules, "--output", "alerts.csv")
    assert Path("alerts.csv").read_text().splitlines()[0].endswith("muted")


def test_too_short_a_recording_of_error_is_refused(banksman):
    Path("short.csv").write_text("lat,lon,true_lat,true_lon\n52,5,52.00001,5\n")
    assert "at least 700 rows" in banksman("prove", "--errors", "short.csv", fails=True)
