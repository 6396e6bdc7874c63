"""The manual's commands, run as they are written."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.floors import Floor
from tests.support.programs import find_program

DOCS = Path(__file__).parents[2] / "docs"


def run_example(page, containing, folder, environment):
    blocks = re.findall(r"```sh\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    [block] = (each for each in blocks if containing in each)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return subprocess.check_output(
        ["bash", "-eo", "pipefail", "-c", block.replace("http://127.0.0.1:8000", "$SERVER")],
        cwd=folder,
        env=environment | {"PATH": path, "NO_PROXY": "127.0.0.1"},
        text=True,
    )


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_the_api_examples_give_the_replies_that_the_manual_shows(own_stack, tmp_path):
    find_program("curl")
    find_program("jq")
    environment = own_stack.environment | {"SERVER": own_stack.url}
    assert '"level":"danger","hazard":"Pit"' in run_example(
        "api.md", "post()", tmp_path, environment
    )

    floor = Floor(own_stack.admin)
    floor.phone().report([])
    environment |= {
        "GATEWAY_TOKEN": floor.gateway().token,
        "ROBOT_TOKEN": floor.phone("Arm", "machine").token,
    }
    posted, checked = (
        json.loads(run_example("floors.md", route, tmp_path, environment))
        for route in ("gateway/fixes", "path-check")
    )
    assert (posted["accepted"], posted["tracks"][0]["track"]) == (1, "tag-7")
    assert checked["reason"] in ("over_approach", "engine_stalled")


def test_the_evaluation_example_writes_the_files_that_the_manual_lists(tmp_path):
    run_example("files.md", "simulate paper", tmp_path, dict(os.environ))
    table = (DOCS / "files.md").read_text().partition("In the output folder")[2].split("\n\n")[0]
    assert {path.name for path in (tmp_path / "results").iterdir()} == set(
        re.findall("`(.*?)`", table)
    )
