"""The manual's example files are real."""

import re
from pathlib import Path

import pytest
from msgspec.structs import replace

from banksman.formats.toml_settings import read_toml
from banksman.ml.evaluation.experiment import Experiment, Scatter, Split
from banksman.ml.evaluation.setup import USUAL_MODELS

DOCS = Path(__file__).parents[2] / "docs"


def saved_example(page):
    Path("example.toml").write_text(
        re.search(r"```toml\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)[1]
    )
    return Path("example.toml")


def test_the_example_scenario_runs(banksman):
    banksman("simulate", saved_example("simulator.md"), "--output", ".")
    banksman("replay", "tracks.csv", "--hazards", "hazards.geojson", "--output", "alerts.csv")
    assert "labourer,dumper" in Path("alerts.csv").read_text()


@pytest.mark.usefixtures("banksman")
def test_the_example_experiment_shows_the_defaults():
    example = read_toml(saved_example("files.md"), Experiment)
    assert replace(example, split=Split()) == Experiment(models=USUAL_MODELS, scatter=Scatter())
    assert read_toml(saved_example("floors.md"), Experiment) == Experiment()
