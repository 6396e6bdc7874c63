"""Made-up hazards beside real routes."""

from dataclasses import replace

import numpy as np
import shapely
from scipy.spatial import KDTree

from banksman.core.geometry.arrays import to_xy
from banksman.core.recording import Recording
from banksman.core.site.hazards import Hazard
from banksman.ml.evaluation.experiment import Scatter


def with_scattered_hazards(recording: Recording, scatter: Scatter, seed: int) -> Recording:
    """Circles at random within reach of the route, none nearer another than the spacing."""
    rng = np.random.default_rng(seed)
    positions = recording.positions()
    # One draw for each patch of ground, however often or slowly it was walked.
    _, first = np.unique(np.round(positions / scatter.spacing_m), return_index=True)
    anchors = rng.permutation(positions[first])
    share, turn = rng.random((2, len(anchors)))
    centres = to_xy(anchors + scatter.within_m * np.sqrt(share) * np.exp(2j * np.pi * turn))
    crowded: set[int] = set()
    hazards: list[Hazard] = []
    for index, near in enumerate(KDTree(centres).query_ball_point(centres, scatter.spacing_m)):
        if index not in crowded:
            crowded.update(near)
            number, core = len(hazards), shapely.Point(centres[index])
            hazards.append(
                Hazard(
                    number, f"circle {number + 1}", core, scatter.radius_m, scatter.buffer_m, "both"
                )
            )
    return replace(recording, hazards=hazards)
