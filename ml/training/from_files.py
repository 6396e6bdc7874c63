"""`banksman train`: any trainable model, from track files."""

import logging
from collections.abc import Callable, Sequence
from importlib.util import find_spec

from msgspec.structs import replace

from banksman.core.errors import InputError
from banksman.core.playback import Progress
from banksman.core.recording import Recording
from banksman.formats.places import lay_out
from banksman.formats.tracks import Tracks
from banksman.ml.evaluation.experiment import Experiment
from banksman.ml.forecasters.catalogue import (
    NETWORK_NAMES,
    by_name,
    refuse_floor_model_on_gps,
    refuse_routes_on_floor,
)
from banksman.ml.forecasters.floors.lag_tree import LagTree
from banksman.ml.forecasters.floors.networks import FloorNetwork
from banksman.ml.forecasters.hmm import SegmentHmm
from banksman.ml.forecasters.interface import Forecaster
from banksman.ml.forecasters.mixture import MixtureNetwork
from banksman.ml.forecasters.routes import RouteForecaster
from banksman.ml.training.floors.lag_tree import candidates, fit_lag_tree
from banksman.ml.training.hmm import fit_hmm
from banksman.ml.training.mixture import fit_mixture
from banksman.ml.training.site_learning import learn_routes

_log = logging.getLogger(__name__)

Trained = SegmentHmm | MixtureNetwork | RouteForecaster | LagTree | FloorNetwork
# Told how many steps there will be, it gives what to tell of each.
Expecting = Callable[[int], Progress]


def train(
    model: str,
    sources: Sequence[Tracks],
    experiment: Experiment,
    expecting: Expecting = lambda steps: int,
    start: Forecaster | None = None,
) -> Trained:
    """Each source has a clock of its own. `routes` takes just one."""
    on_floor, seed = sources[0].on_floor, experiment.seed
    refuse_floor_model_on_gps(model, on_floor)
    if start and model not in NETWORK_NAMES:
        raise InputError(f"only {', '.join(NETWORK_NAMES)} can start from another model")
    refuse_routes_on_floor(model, on_floor)
    if model == RouteForecaster.name:
        return routes_if_better(sources[0], seed)
    places = [lay_out(each) for each in sources]
    recordings = [recording for each in places for recording in each]
    if model == SegmentHmm.name:
        return fit_hmm(recordings, experiment.hmm, seed)
    if model == LagTree.name:
        progress = expecting(len(candidates(experiment.lag_tree)))
        return fit_lag_tree(recordings, experiment.lag_tree, seed, progress)
    if model == MixtureNetwork.name:
        return fit_mixture(places, experiment.mixture, seed, expecting(experiment.mixture.steps))
    return _network(model, recordings, experiment, expecting, start)


def _network(
    model: str,
    recordings: Sequence[Recording],
    experiment: Experiment,
    expecting: Expecting,
    start: Forecaster | None,
) -> FloorNetwork:
    if find_spec("torch") is None:
        raise InputError(
            f"training {model} needs PyTorch: install the `train` extra, or use --model lag-tree"
        )
    from banksman.ml.training.floors.networks import fit_network

    settings = experiment.ea_dd if model == "ea-dd" else experiment.trajgatformer
    if start is not None:
        if not isinstance(start, FloorNetwork) or type(start.settings) is not type(settings):
            raise InputError(f"{model} cannot start from {start.name}")
        # The shape is the starting model's; only how it is trained can change.
        teaching = ["steps", "learning_rate", "places", "noise_m"]
        settings = replace(start.settings, **{name: getattr(settings, name) for name in teaching})
    return fit_network(
        model, recordings, settings, experiment.seed, expecting(settings.steps), start
    )


def routes_if_better(tracks: Tracks, seed: int) -> Trained:
    """The routes of the place with the most fixes, or the general model if they do not beat it."""
    recording = max(lay_out(tracks), key=lambda each: len(each.devices))
    try:
        learnt = learn_routes(recording, tracks.on_unix_time, seed)
    except InputError as error:
        _log.warning("Keeping the general model: %s", error)
        general = by_name(MixtureNetwork.name)
        assert isinstance(general, MixtureNetwork)
        return general
    contest = learnt.against(learnt.general)
    _log.info(
        "%s. Mean error at 10 s on the held-out tracks: %.2f m with the routes, %.2f m without",
        "Using the routes" if contest.challenger_wins else "Keeping the general model",
        contest.challenger_error_m,
        contest.holder_error_m,
    )
    assert isinstance(learnt.general, MixtureNetwork)
    return learnt.model if contest.challenger_wins else learnt.general
