"""Rashid and Behzadan's forecaster: latent segments from K-means, chained by a Markov model."""

from collections.abc import Iterable, Iterator
from typing import Self

import numpy as np
from hmmlearn.hmm import GaussianHMM
from hmmlearn.stats import log_multivariate_normal_density
from scipy.linalg import block_diag
from sklearn.cluster import KMeans

from banksman.core.errors import InputError
from banksman.core.geometry.arrays import Floats, Points, to_xy, unit
from banksman.ml.forecasters.interface import Forecaster, Forecasts, Histories
from banksman.ml.forecasters.model_file import ModelFile
from banksman.ml.forecasters.settings import HmmSettings

# A section's first two points are the last two of the section before.
OVERLAP = 2
# Below this a first step is mostly GPS noise, and scaling by it would blow the section up.
MIN_SPEED_MPS = 0.5
# The second point is (1, 0) in every section, so its variance would be zero.
_VARIANCE_FLOOR = 0.01


def normalise(sections: Points) -> Points:
    """Move, turn and scale [sections, points] to start at the origin with unit velocity along x."""
    moved = sections - sections[:, :1]
    return moved / _scale(moved[:, 1:2])


def _scale(first_step: Points) -> Points:
    return unit(first_step) * np.maximum(np.abs(first_step), MIN_SPEED_MPS)


def _vectors(normalised: Points) -> Floats:
    """The x and y of every point but the origin: 22 numbers for a section of 12."""
    return to_xy(normalised[:, 1:]).reshape(len(normalised), -1)


class SegmentHmm(Forecaster):
    """Finds the likeliest latent segment for the last section, and plays out its successor.

    `segments` is [clusters, 5, points]: mean x, mean y, variance of x, variance of y and their
    covariance. `transitions` is [clusters, clusters], from the row to the column.
    """

    name = "hmm"

    def __init__(self, segments: Floats, transitions: Floats) -> None:
        self.segments = segments
        self.transitions = transitions
        self.path_count, _, self.history_steps = segments.shape
        self.horizon_steps = self.history_steps - OVERLAP
        # Jitter must not cost the twelfth fix its forecast.
        self.min_history_s = self.history_steps - 1.5
        self._means, self._covariances = _emissions(segments)
        mean_x, mean_y, variance_x, variance_y, covariance = segments[..., OVERLAP:].swapaxes(0, 1)
        self._onward = mean_x + 1j * mean_y - 1
        self._variance = (variance_x + variance_y) / 2
        self._stretch = (variance_x - variance_y) / 2 + 1j * covariance

    def log_likelihoods(self, sections: Points) -> Floats:
        """[sections, clusters]: the paper's likelihood matrix."""
        vectors = _vectors(normalise(sections))
        return log_multivariate_normal_density(vectors, self._means, self._covariances, "full")

    def forecast(self, histories: Histories) -> Forecasts:
        positions = histories.positions
        weights = self.transitions[self.log_likelihoods(positions).argmax(axis=1)]
        last_step = (positions[:, -1] - positions[:, -2])[:, None, None]
        paths = positions[:, -1, None, None] + last_step * self._onward
        scale = _scale(last_step)
        return Forecasts(
            best=paths[np.arange(len(paths)), weights.argmax(axis=1)],
            paths=paths,
            weights=weights,
            variance_m2=np.abs(scale) ** 2 * self._variance,
            stretch_m2=scale**2 * self._stretch,
        )

    @classmethod
    def fit(cls, runs: Iterable[Points], settings: HmmSettings, seed: int) -> Self:
        """Fit to unbroken runs of positions one second apart."""
        chains = [chain for run in runs for chain in section_chains(run, settings.section_s)]
        count = sum(map(len, chains))
        if count < 3 * settings.clusters:
            raise InputError(
                f"too little movement to fit hmm: found {count} sections of "
                f"{settings.section_s} s, and {settings.clusters} clusters need at least "
                f"{3 * settings.clusters}"
            )
        sections = normalise(np.concatenate(chains))
        vectors = _vectors(sections)
        labels = KMeans(settings.clusters, n_init=10, random_state=seed).fit_predict(vectors)
        if len(set(labels)) < settings.clusters:
            raise InputError(f"the tracks are too uniform to make {settings.clusters} clusters")
        segments = np.array([_statistics(sections[labels == k]) for k in range(settings.clusters)])

        # Baum-Welch learns only the chain: the emissions stay those of the K-means clusters.
        # The prior gives a way on from a segment that was never seen to have a successor.
        chain_model = GaussianHMM(
            settings.clusters,
            covariance_type="full",
            transmat_prior=1.1,
            params="st",
            init_params="",
            n_iter=50,
        )
        chain_model.startprob_ = np.full(settings.clusters, 1 / settings.clusters)
        chain_model.transmat_ = np.tile(chain_model.startprob_, (settings.clusters, 1))
        chain_model.means_, chain_model.covars_ = _emissions(segments)
        chain_model.fit(vectors, [len(chain) for chain in chains])
        return cls(segments, chain_model.transmat_)

    def to_file(self) -> ModelFile:
        return ModelFile(
            self.name, {}, {"segments": self.segments, "transitions": self.transitions}
        )

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        return cls(file.arrays["segments"], file.arrays["transitions"])


def section_chains(run: Points, points: int) -> Iterator[Points]:
    """Runs of successive sections, [sections, points], broken where one starts from standing."""
    if len(run) < points:
        return
    sections = np.lib.stride_tricks.sliding_window_view(run, points)[:: points - OVERLAP]
    moving = np.flatnonzero(np.abs(sections[:, 1] - sections[:, 0]) >= MIN_SPEED_MPS)
    for chain in np.split(moving, np.flatnonzero(np.diff(moving) > 1) + 1):
        if len(chain):
            yield sections[chain]


def _statistics(sections: Points) -> Floats:
    mean = sections.mean(axis=0)
    x, y = (sections - mean).real, (sections - mean).imag
    return np.array([mean.real, mean.imag, *np.mean([x * x, y * y, x * y], axis=1)])


def _emissions(segments: Floats) -> tuple[Floats, Floats]:
    """Each point has its own bivariate normal, so a section's covariance is block diagonal."""
    means = segments[:, :2, 1:].swapaxes(1, 2).reshape(len(segments), -1)
    covariances = [
        block_diag(*([[xx, xy], [xy, yy]] for xx, yy, xy in segment[2:, 1:].T))
        for segment in segments
    ]
    return means, np.array(covariances) + _VARIANCE_FLOOR * np.eye(means.shape[1])
