"""A trained floor network, as a forecaster. It runs on NumPy."""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

import msgspec
import numpy as np
import shapely

from banksman.core.geometry.arrays import Floats, Points, from_xy
from banksman.core.tracking.dead_reckoning import straight_on
from banksman.ml.forecasters.floors import scene
from banksman.ml.forecasters.floors.ea_dd import ea_dd
from banksman.ml.forecasters.floors.layers import Array, Layers
from banksman.ml.forecasters.floors.straight_on import FloorForecaster, with_straight_on
from banksman.ml.forecasters.floors.trajgatformer import trajgatformer
from banksman.ml.forecasters.interface import Forecaster, Forecasts, Histories
from banksman.ml.forecasters.model_file import ModelFile
from banksman.ml.forecasters.settings import EaDdSettings, NetworkSettings, TransformerSettings

Design = Callable[[Layers, scene.Scene, Any], tuple[Array, Array]]

DESIGNS: dict[str, tuple[Design, type[NetworkSettings]]] = {
    "ea-dd": (ea_dd, EaDdSettings),
    "trajgatformer": (trajgatformer, TransformerSettings),
    "trajgatformer-obstacle": (partial(trajgatformer, sees_machines=True), TransformerSettings),
}
_LEAST_SIGMA_M = 0.02


def gaussians(xp: Any, spreads: Array) -> tuple[Array, Array, Array]:
    """σx, σy and ρ from a network's raw outputs."""
    sigma_m = xp.exp(xp.clip(spreads[..., :2], -6, 4) - 1) + _LEAST_SIGMA_M
    return sigma_m[..., 0], sigma_m[..., 1], 0.95 * xp.tanh(spreads[..., 2])


class FloorNetwork(FloorForecaster):
    """`extent` is the floor whose places it has learnt, if it has. `boxes` are the obstacles that
    it was trained among, which stand until it is told of others."""

    path_count = 2
    neighbour_count = scene.NEIGHBOURS

    def __init__(
        self,
        name: str,
        settings: NetworkSettings,
        weights: dict[str, Floats],
        extent: scene.Extent | None,
        boxes: Points,
    ) -> None:
        self.name, self.settings, self.weights = name, settings, weights
        self.extent, self.boxes = extent, boxes
        self.step_s, self.horizon_steps = settings.step_s, settings.horizon_steps
        self.history_steps, self.min_history_s = settings.history_steps, 0.875 * settings.step_s

    def run(self, net: Layers, shown: scene.Scene) -> tuple[Array, Array]:
        return DESIGNS[self.name][0](net, shown, self.settings)

    def among(self, obstacles: Sequence[shapely.Geometry]) -> Forecaster:
        told = copy.copy(self)
        told.boxes = scene.boxes_of(obstacles) if obstacles else self.boxes
        return told

    def forecast(self, histories: Histories) -> Forecasts:
        here = histories.positions[:, -1:]
        boxes = scene.nearest_boxes(here[:, 0], self.boxes)
        shown, heading = scene.describe(histories, boxes, self.step_s, self.extent, True)
        path, spreads = self.run(Layers(self.weights), shown)
        ahead_m, aside_m, rho = gaussians(np, spreads)
        stretch_m2 = (ahead_m**2 - aside_m**2) / 2 + 1j * rho * ahead_m * aside_m
        return with_straight_on(
            here + from_xy(path) * heading[:, None],
            (ahead_m**2 + aside_m**2) / 2,
            stretch_m2 * heading[:, None] ** 2,
            straight_on(histories, self),
        )

    def to_file(self) -> ModelFile:
        settings = {"network": msgspec.to_builtins(self.settings), "extent": self.extent}
        return ModelFile(self.name, settings, self.weights | {"boxes": self.boxes})

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        settings = msgspec.convert(file.settings["network"], DESIGNS[file.model][1])
        extent = msgspec.convert(file.settings["extent"], scene.Extent | None)
        weights = dict(file.arrays)
        return cls(file.model, settings, weights, extent, weights.pop("boxes"))
