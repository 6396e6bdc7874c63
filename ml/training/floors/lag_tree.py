"""Fits `lag-tree`: scikit-learn's extremely randomised trees, after a search over the lags."""

import logging
from collections.abc import Sequence
from itertools import product

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from banksman.core.errors import InputError
from banksman.core.geometry.arrays import Floats, Points
from banksman.core.playback import Progress
from banksman.core.recording import Recording
from banksman.ml.forecasters.floors.lag_tree import Forest, Lags, LagTree
from banksman.ml.forecasters.floors.scene import Extent
from banksman.ml.forecasters.floors.straight_on import LastStep
from banksman.ml.forecasters.settings import LagTreeSettings
from banksman.ml.training.floors.examples import examples_of
from banksman.ml.training.windows import Windows

_log = logging.getLogger(__name__)

_MOST_EXAMPLES = 40_000
_MOST_SEARCHED = 5000
_SEARCH_TREES = 8
# These bound a forecast's time, and the file's size.
_MOST_DEPTH = 18
_MOST_LEAVES = 1200
_LEAST_IN_LEAF = 4


def candidates(settings: LagTreeSettings) -> list[Lags]:
    lags = map(Lags._make, product(settings.counts, settings.spacings, [False, True]))
    return [
        each for each in lags if each.points * each.spacing * settings.step_s <= settings.longest_s
    ]


def timing_for(settings: LagTreeSettings) -> LastStep:
    """A forecaster whose histories are long enough for every candidate."""
    timing = LastStep()
    timing.step_s, timing.horizon_steps = settings.step_s, settings.horizon_steps
    timing.history_steps = max(each.history_steps for each in candidates(settings))
    return timing


def fit_lag_tree(
    recordings: Sequence[Recording], settings: LagTreeSettings, seed: int, progress: Progress = int
) -> LagTree:
    searched = candidates(settings)
    if not searched:
        raise InputError("lag_tree: every count and spacing reaches back further than longest_s")
    timing = timing_for(settings)
    windows, _, fitted, kept_back = examples_of(
        recordings, timing, _MOST_EXAMPLES, seed, whole=True
    )
    rng = np.random.default_rng(seed)
    few, unseen = (windows.take(rng.permutation(r)[:_MOST_SEARCHED]) for r in (fitted, kept_back))

    trials = []
    for lags in searched:
        misses, spread_m2 = _try(_fit(few, lags, _SEARCH_TREES, seed), lags, unseen)
        trials.append((np.abs(misses).mean(), lags, np.abs(misses) ** 2 / 2 / spread_m2[:, None]))
        progress(1)
    error_m, lags, ratios = min(trials, key=lambda trial: trial[0])
    _log.info(
        "Chose %d past positions %g s apart: mean error %.3f m on the tracks kept back",
        *(lags.points, lags.spacing * settings.step_s, error_m),
    )
    extent = Extent.of(windows.histories.positions[:, -1])
    forest = _fit(windows, lags, settings.trees, seed)
    return LagTree(settings.step_s, lags, forest, ratios.mean(axis=0), extent)


def _try(forest: Forest, lags: Lags, windows: Windows) -> tuple[Points, Floats]:
    features, here, heading = lags.describe(windows.histories.positions)
    path, spread_m2 = forest(features)
    return here + path * heading - windows.futures, spread_m2


def _fit(windows: Windows, lags: Lags, trees: int, seed: int) -> Forest:
    features, here, heading = lags.describe(windows.histories.positions)
    # Single precision, which the trees use, would blur a floor that lies far from its origin.
    middle = np.append(features[:, :2].mean(axis=0), np.zeros(features.shape[1] - 2))
    learner = ExtraTreesRegressor(
        trees,
        max_depth=_MOST_DEPTH,
        max_leaf_nodes=_MOST_LEAVES,
        min_samples_leaf=_LEAST_IN_LEAF,
        max_features=0.6,
        random_state=seed,
    )
    learner.fit(features - middle, ((windows.futures - here) * heading.conj()).view(float))
    grown = [each.tree_ for each in learner.estimators_]
    sizes = [tree.node_count for tree in grown]
    roots = np.cumsum(sizes) - sizes

    def joined(name: str) -> np.ndarray:
        return np.concatenate([getattr(tree, name) for tree in grown])

    children = np.column_stack([joined("children_left"), joined("children_right")])
    is_leaf, feature = children[:, 0] < 0, np.maximum(joined("feature"), 0)
    children += roots.repeat(sizes)[:, None]
    children[is_leaf] = np.flatnonzero(is_leaf)[:, None]
    return Forest(
        roots,
        np.array(max(tree.max_depth for tree in grown)),
        feature,
        joined("threshold") + middle[feature],
        children.ravel(),
        np.cumsum(is_leaf) - 1,
        joined("value")[is_leaf, :, 0].astype(np.float32).view(np.complex64),
        joined("impurity")[is_leaf],
    )
