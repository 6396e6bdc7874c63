"""A site's own forecaster: the general one, corrected by the routes that the site has seen."""

import copy
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from banksman.core.geometry.arrays import Floats, Points, unit
from banksman.core.geometry.frame import SiteFrame
from banksman.ml.forecasters import mixture_head
from banksman.ml.forecasters.features import Described, describe
from banksman.ml.forecasters.interface import Forecaster, Forecasts, Histories
from banksman.ml.forecasters.mixture import MixtureNetwork
from banksman.ml.forecasters.model_file import ModelFile
from banksman.ml.forecasters.network import Network
from banksman.ml.forecasters.route_index import FAMILIAR_WITHIN_M, MOVING_MPS, RouteIndex, pace_mps

ROUTE_PATHS = 2
# However well worn a route is, the general paths keep this much weight. It is enough to warn the
# one worker who goes straight on where everybody else has turned.
GENERAL_SHARE = 0.2
_SAMPLED_HORIZONS = [1, 3, 5, 7, 9]


class Situation(NamedTuple):
    features: Floats
    base: Points  # the path that the site's network corrects
    familiarity: Floats  # from 0, away from every known route, to 1


def situate(
    histories: Histories, described: Described, general: Forecasts, index: RouteIndex
) -> Situation:
    """What the site's network is told: the general forecast, and what the precedents did."""
    found = index.precedents(histories)
    frame, here = described.frame[:, None], histories.positions[:, -1:]
    mean = (found.weights[:, None] @ found.paths)[:, 0]
    # At a fork the mean goes where nobody does, so add the path that most others end near.
    ends = found.paths[..., -1]
    loneliness_m = (np.abs(ends[:, :, None] - ends[:, None]) @ found.weights[..., None])[..., 0]
    votes = found.weights * np.exp(loneliness_m.min(axis=1, keepdims=True) - loneliness_m)
    usual = ((votes / votes.sum(axis=1, keepdims=True))[:, None] @ found.paths)[:, 0]

    reach = frame * mixture_head.REACH[_SAMPLED_HORIZONS, 0]
    paths = [general.best - here, mean - general.best, usual - general.best]
    scales = [3 * reach, reach, reach]
    vectors = [
        path[:, _SAMPLED_HORIZONS] / scale for path, scale in zip(paths, scales, strict=True)
    ]
    vectors.append(found.offset[:, None] * unit(frame).conj() / 4)
    general_spread_m = np.sqrt((general.weights * general.variance_m2[..., -1]).sum(axis=1))
    own_pace_mps = pace_mps(histories)
    scalars = [
        found.distance_m[:, 0] / 5,
        found.distance_m[:, -1] / 5,
        np.log(loneliness_m.min(axis=1) / np.abs(reach[:, -1]) + 0.05),
        np.log(general_spread_m / np.abs(reach[:, -1]) + 0.05),
        np.log((own_pace_mps + 0.2) / (found.pace_mps + 0.2)),
        np.log(np.abs(frame[:, 0])),
        histories.is_machine,
    ]
    features = np.hstack([np.hstack(vectors).copy().view(float), np.array(scalars).T])
    nearness = 2 - 2 * found.distance_m[:, 3] / FAMILIAR_WITHIN_M
    familiarity = np.clip(nearness, 0, 1) * np.clip(2 * own_pace_mps / MOVING_MPS - 1, 0, 1)
    return Situation(np.clip(features, -6, 6), (general.best + usual) / 2, familiarity)


class RouteForecaster(Forecaster):
    """It carries its own copy of the general model, which its network was fitted beside."""

    name = "routes"
    history_steps = MixtureNetwork.history_steps
    min_history_s = MixtureNetwork.min_history_s

    def __init__(
        self,
        general: MixtureNetwork,
        network: Network,
        index: RouteIndex,
        origin: tuple[float, float],
    ) -> None:
        self.general, self.network, self.index, self.origin = general, network, index, origin
        self.path_count = general.path_count + ROUTE_PATHS
        self._shift, self._turn = 0j, 1 + 0j

    def placed(self, frame: SiteFrame) -> Forecaster:
        """Routes belong to the ground, so tracks in another frame are moved into the model's."""
        own = SiteFrame(*self.origin)
        origin, east = frame.project(*own.unproject(np.array([0, 1000 + 0j])))
        if abs(origin) > 400_000:
            return self.general
        moved = copy.copy(self)
        moved._turn = 1000 / complex(east - origin)
        moved._shift = -moved._turn * complex(origin)
        return moved

    def forecast(self, histories: Histories) -> Forecasts:
        turn, shift = self._turn, self._shift
        own = replace(
            histories,
            positions=histories.positions * turn + shift,
            heading=histories.heading * turn,
        )
        made = self._forecast(own)
        return replace(
            made,
            best=(made.best - shift) / turn,
            paths=(made.paths - shift) / turn,
            stretch_m2=made.stretch_m2 * (abs(turn) / turn) ** 2,
        )

    def _forecast(self, histories: Histories) -> Forecasts:
        described = describe(histories)
        general = self.general.forecast_described(histories, described)
        features, base, familiarity = situate(histories, described, general, self.index)
        trust = familiarity[:, None]
        base = general.best + (trust > 0) * (base - general.best)
        routed = mixture_head.to_forecasts(self.network(features), base, described.frame)
        share = (1 - GENERAL_SHARE) * trust
        return Forecasts(
            general.best + trust * (routed.best - general.best),
            np.hstack([general.paths, routed.paths]),
            np.hstack([(1 - share) * general.weights, share * routed.weights]),
            np.hstack([general.variance_m2, routed.variance_m2]),
            np.hstack([general.stretch_m2, routed.stretch_m2]),
        )

    def to_file(self) -> ModelFile:
        index = self.index
        arrays = {
            "keys": index.keys.astype(np.float32),
            "onward": index.onward.astype(np.complex64),
            "paces_mps": index.paces_mps.astype(np.float32),
        }
        networks = self.general.to_file().arrays | self.network.to_arrays("site")
        return ModelFile(self.name, {"origin": self.origin}, arrays | networks)

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        index = RouteIndex(*(file.arrays[name] for name in ("keys", "onward", "paces_mps")))
        lat, lon = file.settings["origin"]
        network = Network.from_arrays("site", file.arrays)
        return cls(MixtureNetwork.from_file(file), network, index, (lat, lon))
