"""From a video to a stored alert and a risk ranking, through the real service."""

import json
import shlex
import sys
from pathlib import Path

import pandas as pd
import pytest

from banksman.camera.gateway import Gateway
from banksman.core.errors import InputError
from tests.support.floors import Floor
from tests.support.programs import wait_for
from tests.support.stack import Stack, feature

SCENARIO = """
name = "Gate"
duration_s = 9
areas.hut = { at = [-8, 8] }
workers = [{ name = "walker", walk = [[0, -6], [0, 6]] }]
machines = [{ name = "truck", route = [[-12, 3], [12, 3]], speed_mps = 3 }]
"""
WATCH = ["camera", "video.mp4", "--calibration", "calibration.json", "--detector", "gate.npz"]
PIT = feature("Pit", "Point", [0, 0], radius_m=1)


@pytest.fixture(scope="module")
def stack(request, tmp_path_factory):
    started = Stack(tmp_path_factory.mktemp("stack"))
    request.addfinalizer(started.stop)
    return started


def test_a_video_gives_a_stored_alert_a_horn_and_a_risk_ranking(banksman, stack):
    Path("gate.toml").write_text(SCENARIO)
    banksman("simulate-camera", "gate.toml", "--output", ".")
    banksman(
        "train-camera", "labels.csv", "--empty-floor", "empty-floor.png", "--output", "gate.npz"
    )
    floor = Floor(stack.admin)
    stack.admin.post(f"{floor.path}/hazards", PIT)
    crossing = feature("Gate", "Point", [0, 0], kind="intersection", radius_m=6)
    stack.admin.post(f"{floor.path}/areas", crossing)
    token = floor.gateway(anonymous=True).token

    banksman(*WATCH, "--output", "tracks.csv")
    Path("pit.geojson").write_text(json.dumps(PIT))
    banksman("replay", "tracks.csv", "--hazards", "pit.geojson", "--output", "alerts.csv")
    assert "danger" in pd.read_csv("alerts.csv").query("hazard == 'Pit'")["level"].tolist()

    horn = shlex.join([sys.executable, "-c", "open('the horn', 'w')"])
    printed = banksman(
        *WATCH, "--server", stack.url, "--token", token, "--horn", horn, "--output", "tracks.csv"
    )
    assert any(line.startswith("warning worker-") for line in printed.splitlines())
    wait_for(Path("the horn").exists)
    [alert] = [each for each in floor.alerts(level="danger") if each["hazard"] == "Pit"]
    assert "worker" in alert["device"]
    [risk] = wait_for(lambda: stack.admin.get(f"{floor.path}/risk-ranking")["items"])
    assert (risk["intersection"], risk["pair"], risk["interfaces"]) == ("Gate", "truck / worker", 1)
    # The live run added to the file, under names of its own.
    assert pd.read_csv("tracks.csv")["track"].nunique() == 4


def test_a_wrong_token_stops_the_camera(stack):
    with pytest.raises(InputError, match="401"), Gateway(stack.url, "no", id).posting() as post:
        post([])
