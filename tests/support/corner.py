"""A site with one well-worn route: east for 60 m, then a right-angle turn at CORNER."""

from functools import cache

import numpy as np
import pandas as pd

from banksman.formats.clock import Clock
from banksman.formats.places import lay_out
from banksman.formats.tracks import Tracks, in_order
from banksman.ml.training.site_learning import learn_routes
from banksman.simulator.motion import drift
from tests.support.stack import FRAME

CORNER = 500 + 500j


def corner_path(rng, turn=1j):
    along_m = -60 + rng.uniform(1.2, 1.5) * np.arange(75)
    return CORNER + np.where(along_m < 0, along_m, along_m * turn) + 0.7 * drift(rng, 75, 20)


def corner_walks(count, seed, turn=1j, start_s=0.0):
    """One walk after another, 100 s apart, each a track of its own."""
    rng, tables = np.random.default_rng(seed), []
    for number in range(count):
        lon, lat = FRAME.unproject(corner_path(rng, turn))
        time_s = start_s + 100 * number + np.arange(75.0)
        columns = {"t": time_s, "received": time_s, "lat": lat, "lon": lon}
        tables.append(pd.DataFrame(columns).assign(track=str(number), kind="worker"))
    return Tracks(in_order(pd.concat(tables)), Clock())


@cache
def learnt_corner():
    return learn_routes(lay_out(corner_walks(30, seed=0))[0], on_one_clock=True)
