"""For work that repeats: a forest on where someone is, and where they were k times a steps ago."""

from typing import NamedTuple, Self

import msgspec
import numpy as np

from banksman.core.geometry.arrays import Floats, Integers, Points
from banksman.core.tracking.dead_reckoning import straight_on
from banksman.ml.forecasters.floors.scene import HEADING_STEPS, Extent, heading_of
from banksman.ml.forecasters.floors.straight_on import FloorForecaster, with_straight_on
from banksman.ml.forecasters.interface import Forecasts, Histories
from banksman.ml.forecasters.model_file import ModelFile

_LEAST_SPREAD_M2 = 0.002
_BEYOND_EXTENT_M = 1.0


class Lags(NamedTuple):
    points: int  # the paper's k
    spacing: int  # the paper's a, in steps
    # Whether moves are told as the walker faces. That suits open floors, and the floor's own
    # axes suit a routine.
    is_turned: bool

    @property
    def history_steps(self) -> int:
        return max(self.points * self.spacing + 1, HEADING_STEPS)

    def describe(self, positions: Points) -> tuple[Floats, Points, Points]:
        """The features; and the origin and direction that the trees' paths are measured from."""
        here, step = positions[:, -1:], positions[:, -1:] - positions[:, -2:-1]
        before = positions[:, -1 - self.spacing :: -self.spacing][:, : self.points] - here
        if not self.is_turned:
            return (
                np.concatenate([here, step, before], axis=1).view(float),
                here,
                np.ones_like(here),
            )
        heading = heading_of(positions)[:, None]
        turned = np.concatenate([step, before], axis=1) * heading.conj()
        return np.concatenate([here, heading, turned], axis=1).view(float), here, heading


class Forest(NamedTuple):
    """All the trees' nodes, end to end. A leaf is its own child, so a walk can overshoot."""

    roots: Integers
    depth: Integers
    feature: Integers
    threshold: Floats
    children: Integers  # [nodes * 2]
    leaf: Integers  # [nodes], the row of `paths` and `spread_m2`
    paths: Points  # [leaves, horizons]
    spread_m2: Floats  # [leaves], the spread of the walks that ended there

    def __call__(self, features: Floats) -> tuple[Points, Floats]:
        """The trees' mean path, and a measure of how unsure they are of it."""
        flat = features.ravel()
        rows = np.arange(0, flat.size, features.shape[1]).repeat(len(self.roots))
        nodes = np.tile(self.roots, len(features))
        for _ in range(self.depth):
            goes_right = flat[rows + self.feature[nodes]] > self.threshold[nodes]
            nodes = self.children[nodes + nodes + goes_right]
        leaves = self.leaf[nodes].reshape(len(features), -1)
        paths, count = self.paths[leaves], len(self.roots)
        mean = paths.sum(axis=1) / count
        disagreement_m2 = np.abs(paths[..., -1] - mean[:, -1:]) ** 2 / 4
        return mean, (self.spread_m2[leaves] + disagreement_m2).sum(
            axis=1
        ) / count + _LEAST_SPREAD_M2


# The forest's arrays and the variance scale, as model file format 1 names them.
_ARRAY_NAMES = [*Forest._fields[:-1], "doubt_m2", "variance_per_doubt"]


class LagTree(FloorForecaster):
    """`variance_scale` turns the forest's spread into each horizon's variance."""

    name = "lag-tree"
    path_count = 2

    def __init__(
        self, step_s: float, lags: Lags, forest: Forest, variance_scale: Floats, extent: Extent
    ) -> None:
        self.step_s, self.min_history_s = step_s, 0.875 * step_s
        self.lags, self.forest, self.extent = lags, forest, extent
        self.variance_scale = variance_scale
        self.history_steps = lags.history_steps
        self.horizon_steps = len(variance_scale)

    def forecast(self, histories: Histories) -> Forecasts:
        features, here, heading = self.lags.describe(histories.positions)
        path, spread_m2 = self.forest(features)
        plain = straight_on(histories, self)
        # Trees know nothing of ground that they have not seen.
        from_middle_m = np.abs(features[:, :2] - self.extent[:2]).max(axis=1, keepdims=True)
        is_known = from_middle_m <= self.extent.reach_m + _BEYOND_EXTENT_M
        return with_straight_on(
            np.where(is_known, here + path * heading, plain.best),
            np.where(is_known, spread_m2[:, None] * self.variance_scale, plain.variance_m2[:, 0]),
            plain.stretch_m2[:, 0],
            plain,
        )

    def to_file(self) -> ModelFile:
        settings = {"step_s": self.step_s, "lags": self.lags, "extent": self.extent}
        arrays = dict(zip(_ARRAY_NAMES, [*self.forest, self.variance_scale], strict=True))
        return ModelFile(self.name, settings, arrays)

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        *forest, variance_scale = (file.arrays[name] for name in _ARRAY_NAMES)
        return cls(
            float(file.settings["step_s"]),
            msgspec.convert(file.settings["lags"], Lags),
            Forest(*forest),
            variance_scale,
            msgspec.convert(file.settings["extent"], Extent),
        )
