"""From an experiment and its files to the models and places that are compared."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from banksman.core.errors import InputError
from banksman.core.site.hazard_spec import HazardSpec
from banksman.formats.places import lay_out, with_fixes_of
from banksman.formats.tracks import Tracks
from banksman.ml.evaluation.comparison import Comparison
from banksman.ml.evaluation.experiment import FLOOR_SCATTER, Experiment, Scatter
from banksman.ml.evaluation.scatter import with_scattered_hazards
from banksman.ml.evaluation.split import split_by_person
from banksman.ml.evaluation.trial import Place
from banksman.ml.forecasters.catalogue import (
    DEFAULT_MODEL,
    FLOOR_MODEL_NAMES,
    NETWORK_NAMES,
    require_suited,
)
from banksman.ml.forecasters.interface import Forecaster
from banksman.ml.forecasters.polynomial import PolynomialRegression
from banksman.ml.forecasters.settings import HmmSettings, MixtureSettings
from banksman.ml.training.from_files import train

USUAL_MODELS = (DEFAULT_MODEL, "hmm", "polynomial", "constant-velocity", "kalman")


def set_up(
    experiment: Experiment,
    tracks: Tracks,
    hazards: Sequence[HazardSpec],
    load: Callable[[str], Forecaster],
    truth: Tracks | None = None,
    training: Tracks | None = None,
    ablates: bool = True,
) -> Comparison:
    """`training` is for tracks kept in files of their own; the experiment can split `tracks`."""
    held_out, tracks = split_by_person(tracks, experiment.split, experiment.seed)
    if held_out and training:
        raise InputError("give tracks to fit on by the experiment's split or by --train, not both")
    training = training or held_out
    learnt, *usual = (
        ("lag-tree", *FLOOR_MODEL_NAMES) if tracks.on_floor else ("routes", *USUAL_MODELS)
    )
    names = experiment.models or ((learnt, *usual) if training else tuple(usual))
    for other in filter(None, [truth, training]):
        if other.on_floor != tracks.on_floor:
            raise InputError("some of the tracks are in x,y, and some in lat,lon")
    if DEFAULT_MODEL in names:
        names = (*names, "hmm")
    experiment = replace(experiment, models=tuple(dict.fromkeys(names)))
    models = {name: _model(name, experiment, training, load) for name in experiment.models}
    for model in models.values():
        require_suited(model, tracks.on_floor)
    places = places_of(tracks, hazards, experiment, truth)
    return Comparison(models, places, experiment, ablates, tracks if tracks.on_floor else None)


def places_of(
    tracks: Tracks,
    hazards: Sequence[HazardSpec],
    experiment: Experiment,
    truth: Tracks | None = None,
) -> list[Place]:
    recordings = lay_out(tracks, hazards)
    if not hazards and tracks.fixes["kind"].nunique() == 1:
        scatter = experiment.scatter or (FLOOR_SCATTER if tracks.on_floor else Scatter())
        recordings = [with_scattered_hazards(each, scatter, experiment.seed) for each in recordings]
    if truth is None:
        return [Place(recording) for recording in recordings]
    if missing := set(tracks.fixes["track"]) - set(truth.fixes["track"]):
        raise InputError(f"the true positions have no track called {min(missing)!r}")
    return [Place(recording, with_fixes_of(recording, truth)) for recording in recordings]


def _model(
    name: str, experiment: Experiment, training: Tracks | None, load: Callable[[str], Forecaster]
) -> Forecaster:
    if name == "polynomial":
        return PolynomialRegression(experiment.polynomial.degree, experiment.polynomial.windows_s)
    is_fitted_here = {
        "hmm": training is not None or experiment.hmm != HmmSettings(),
        "mixture": experiment.mixture != MixtureSettings(),
    }.get(name, name in ["routes", "lag-tree", *NETWORK_NAMES])
    if not is_fitted_here:
        return load(name)
    if training is None:
        raise InputError(
            f"{name}: these settings need tracks to fit on: add a [split], or use --train"
        )
    return train(name, [training], experiment)
