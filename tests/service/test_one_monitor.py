"""One scenario with rides, pauses, permits and a passing barrier, through each driver."""

from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from banksman.cli import main
from banksman.simulator.scenario import load_scenario
from banksman.simulator.simulation import simulate
from tests.support.in_process import MadeUpSite

SCENARIO = str(Path(__file__).parents[1] / "fixtures" / "a_mixed_day.toml")
LAST_S = 149


@pytest.fixture(scope="module")
def simulation():
    return simulate(load_scenario(SCENARIO))


@pytest.fixture(scope="module")
def replayed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replay")
    files = {
        "hazards": "hazards.geojson",
        "areas": "areas.geojson",
        "actions": "actions.csv",
        "output": "alerts.csv",
    }
    options = [f"--{option}={folder / name}" for option, name in files.items()]
    for command in (
        ["simulate", SCENARIO, f"--output={folder}"],
        ["replay", f"{folder}/tracks.csv", *options],
    ):
        result = CliRunner().invoke(main, command)
        assert result.exit_code == 0, result.output
    table = pd.read_csv(folder / "alerts.csv").fillna("")
    return sorted(
        map(tuple, table[["track", "hazard", "start", "level", "muted"]].to_numpy().tolist())
    )


def test_the_scenario_has_each_kind_of_mute_and_alarms_between_them(replayed):
    assert {mute for *_, mute in replayed} >= {"", "riding", "permit", "sheltered", "just_left"}
    heard = {(track, hazard) for track, hazard, _, level, _ in replayed if level == "danger"}
    assert heard >= {("driver", "Pit"), ("pipelayer", "Trench"), ("surveyor", "roller")}


def test_live_gives_the_events_of_replay(database, simulation, replayed):
    site = MadeUpSite(database, simulation)
    site.play_live()
    assert site.changes(LAST_S) == replayed


def test_late_fixes_give_the_events_of_replay(database, simulation, replayed):
    site = MadeUpSite(database, simulation)
    site.play_late(after_s=900)
    assert site.changes(LAST_S) == replayed


def test_restarts_change_no_danger(database, simulation, replayed):
    site = MadeUpSite(database, simulation)
    site.play_live(restart_at_s=[12, 30, 54, 62, 75, 86, 111])
    dangers = [
        [row for row in rows if row[3] == "danger"] for rows in (site.changes(LAST_S), replayed)
    ]
    assert dangers[0] == dangers[1]
