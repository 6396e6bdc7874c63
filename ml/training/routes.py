"""Fits a site's own forecaster."""

from collections.abc import Iterator
from itertools import chain, count

import numpy as np

from banksman.core.errors import InputError
from banksman.core.geometry.arrays import Flags
from banksman.core.geometry.frame import SiteFrame
from banksman.ml.forecasters import mixture_head
from banksman.ml.forecasters.features import describe
from banksman.ml.forecasters.mixture import MixtureNetwork
from banksman.ml.forecasters.network import Network
from banksman.ml.forecasters.route_index import RouteIndex, keys_of, pace_mps
from banksman.ml.forecasters.routes import ROUTE_PATHS, RouteForecaster, situate
from banksman.ml.training.gradient_descent import BATCH, Examples, shuffled_batches, train_network
from banksman.ml.training.windows import Windows

_LEAST_WINDOWS = 600
_FOLDS = 5
_BLOCK_S = 300.0
# A window reaches 30 s back and 10 s on, so two this far apart share no fix.
APART_S = 45.0
_HIDDEN = [48, 48]
_PASSES = 25
_MOST_STEPS = 4000
_AT_ONCE = 4096


def fit_routes(
    windows: Windows, general: MixtureNetwork, frame: SiteFrame, seed: int
) -> RouteForecaster:
    if len(windows.time_s) < _LEAST_WINDOWS:
        raise InputError(
            f"too little movement to learn routes from: {len(windows.time_s)} s, of the "
            f"{_LEAST_WINDOWS} s that it takes"
        )
    rng = np.random.default_rng(seed)
    histories = windows.histories
    onward = windows.futures - histories.positions[:, -1:]
    index = RouteIndex(keys_of(histories), onward.astype(np.complex64), pace_mps(histories))
    examples = Examples(
        *map(np.concatenate, zip(*_examples(windows, general, index, rng), strict=True))
    )
    widths = [examples.features.shape[1], *_HIDDEN, mixture_head.output_width(ROUTE_PATHS)]
    network = Network.random(widths, rng)
    if len(examples.features):
        batches = chain.from_iterable(shuffled_batches(examples, rng) for _ in count())
        steps = min(1 + _PASSES * len(examples.features) // BATCH, _MOST_STEPS)
        train_network(network, batches, steps, learning_rate=0.006, weight_decay=0.1)
    return RouteForecaster(general, network, index, (frame.lat, frame.lon))


def _examples(
    windows: Windows, general: MixtureNetwork, index: RouteIndex, rng: np.random.Generator
) -> Iterator[Examples]:
    """Each window is matched against an index without its own pass, as a new track would be."""
    for fold, others in _folds(windows, rng):
        rest = index.take(others)
        for rows in np.array_split(np.flatnonzero(fold), 1 + fold.sum() // _AT_ONCE):
            histories, futures = windows.histories[rows], windows.futures[rows]
            described = describe(histories)
            situation = situate(
                histories, described, general.forecast_described(histories, described), rest
            )
            targets = mixture_head.to_targets(futures, situation.base, described.frame)
            familiar = situation.familiarity > 0
            yield Examples(situation.features[familiar].astype(np.float32), targets[familiar])


def _folds(windows: Windows, rng: np.random.Generator) -> Iterator[tuple[Flags, Flags]]:
    """Blocks of five minutes of one track take turns. The margins of a block sit out with it."""
    first_fold = rng.integers(0, _FOLDS, windows.devices.max() + 1)[windows.devices]
    before, own, after = (
        (first_fold + (windows.time_s + shift_s) // _BLOCK_S) % _FOLDS
        for shift_s in (-APART_S, 0, APART_S)
    )
    folds = [(own == n, (before != n) & (own != n) & (after != n)) for n in range(_FOLDS)]
    usable = [(fold, others) for fold, others in folds if fold.any() and others.any()]
    if not usable:
        raise InputError("too little time is covered to learn routes from: it takes ten minutes")
    return iter(usable)
