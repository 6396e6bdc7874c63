"""A site in x and y, what a gateway sees on it, and models for it."""

import time
from functools import cache

import pytest

from banksman.ml.evaluation.experiment import Experiment
from banksman.ml.forecasters import catalogue
from banksman.ml.forecasters.settings import EaDdSettings, TransformerSettings
from banksman.ml.training.from_files import train
from banksman.simulator.scenario import load_scenario
from banksman.simulator.simulation import simulate
from tests.support.stack import Site, feature


@cache
def trained(name, **settings):
    """For a few steps only, and read back from its file."""
    if name in catalogue.NETWORK_NAMES:
        pytest.importorskip("torch")
    brief = {
        "ea_dd": EaDdSettings(steps=3, places="never", learning_rate=1e-4),
        "trajgatformer": TransformerSettings(steps=3, places="never", learning_rate=1e-4),
    }
    tracks = simulate(load_scenario("u-line-3", seed=100, duration_s=50)).tracks
    model = train(name, [tracks], Experiment(**brief | settings))
    return catalogue.from_bytes(model.to_file().to_bytes())


class Floor(Site):
    def __init__(self, admin, **options):
        super().__init__(admin, lat=None, lon=None, **options)

    def circle(self, centre=0, name="Press", **properties):
        hazard = feature(name, "Point", [centre.real, centre.imag], **properties)
        return self.admin.post(f"{self.path}/hazards", hazard)


def seen(track, position, velocity, **more):
    """The last two seconds at 25 Hz, ending now at `position`."""
    now_s = time.time()
    walk = ((now_s - step / 25, position - velocity * step / 25) for step in range(49, -1, -1))
    return [{"track": track, "t": t, "x": at.real, "y": at.imag, **more} for t, at in walk]
