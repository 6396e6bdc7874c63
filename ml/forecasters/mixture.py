"""The default forecaster: a small mixture network on the last half minute."""

from typing import Self

import numpy as np

from banksman.core.geometry.arrays import Points
from banksman.ml.forecasters import mixture_head
from banksman.ml.forecasters.features import HISTORY_STEPS, Described, describe
from banksman.ml.forecasters.interface import Forecaster, Forecasts, Histories
from banksman.ml.forecasters.model_file import ModelFile
from banksman.ml.forecasters.network import Network

_SECONDS_AHEAD = np.arange(1.0, mixture_head.HORIZONS + 1)


class MixtureNetwork(Forecaster):
    """For people and machines alike: it tells them apart by how they move."""

    name = "mixture"
    history_steps = HISTORY_STEPS
    # It takes a lone fix for someone on the move, which would warn everyone who starts near a zone.
    min_history_s = 0.5

    def __init__(self, network: Network) -> None:
        self.network = network
        self.path_count = mixture_head.path_count(len(network.biases[-1]))

    def forecast(self, histories: Histories) -> Forecasts:
        return self.forecast_described(histories, describe(histories))

    def forecast_described(self, histories: Histories, described: Described) -> Forecasts:
        outputs = self.network(described.features)
        return mixture_head.to_forecasts(outputs, base_path(histories, described), described.frame)

    def to_file(self) -> ModelFile:
        return ModelFile(self.name, {}, self.network.to_arrays("general"))

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        return cls(Network.from_arrays("general", file.arrays))


def base_path(histories: Histories, described: Described) -> Points:
    """Straight on. The network learns only how the future differs from this."""
    velocity = described.velocity * described.frame
    return histories.positions[:, -1:] + velocity[:, None] * _SECONDS_AHEAD
