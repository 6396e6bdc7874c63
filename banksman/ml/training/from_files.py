"""`banksman train`: any trainable model, from track files."""

import logging
from collections.abc import Sequence
from pathlib import Path

from banksman.ml.errors import InputError
from banksman.ml.evaluation.experiment import Experiment
from banksman.ml.files.tracks import Tracks, read_together, read_tracks
from banksman.ml.forecasters.catalogue import by_name
from banksman.ml.forecasters.hmm import SegmentHmm
from banksman.ml.forecasters.mixture import MixtureNetwork
from banksman.ml.forecasters.routes import RouteForecaster
from banksman.ml.playback import Progress
from banksman.ml.recording import lay_out
from banksman.ml.training.hmm import fit_hmm
from banksman.ml.training.mixture import fit_mixture
from banksman.ml.training.site_learning import learn_routes

_log = logging.getLogger(__name__)


def train(
    model: str,
    paths: Sequence[Path],
    machines: Sequence[Path],
    experiment: Experiment,
    progress: Progress,
) -> SegmentHmm | MixtureNetwork | RouteForecaster:
    if model == RouteForecaster.name:
        return routes_if_better(read_together(paths, machines), experiment.seed)
    sources = [lay_out(read_tracks(path)) for path in [*paths, *machines]]
    if model == SegmentHmm.name:
        return fit_hmm(
            [each for source in sources for each in source], experiment.hmm, experiment.seed
        )
    return fit_mixture(sources, experiment.mixture, experiment.seed, progress)


def routes_if_better(tracks: Tracks, seed: int) -> MixtureNetwork | RouteForecaster:
    """The routes of the place with the most fixes, or the general model if they do not beat it."""
    recording = max(lay_out(tracks), key=lambda each: len(each.devices))
    try:
        learnt = learn_routes(recording, tracks.on_unix_time, seed)
    except InputError as error:
        _log.warning("Keeping the general model: %s", error)
        general = by_name(MixtureNetwork.name)
        assert isinstance(general, MixtureNetwork)
        return general
    contest = learnt.against(learnt.model.general)
    _log.info(
        "%s. Mean error at 10 s on the held-out tracks: %.2f m with the routes, %.2f m without",
        "Using the routes" if contest.challenger_wins else "Keeping the general model",
        contest.challenger_error_m,
        contest.holder_error_m,
    )
    return learnt.model if contest.challenger_wins else learnt.model.general
