"""Fits the general forecaster."""

from collections.abc import Iterator, Sequence

import numpy as np

from banksman.core.errors import InputError
from banksman.core.playback import Progress
from banksman.core.recording import Recording
from banksman.ml.forecasters import mixture_head
from banksman.ml.forecasters.features import describe
from banksman.ml.forecasters.mixture import MixtureNetwork, base_path
from banksman.ml.forecasters.network import Network
from banksman.ml.forecasters.settings import MixtureSettings
from banksman.ml.training.augment import augment
from banksman.ml.training.gradient_descent import BATCH, Examples, shuffled_batches, train_network
from banksman.ml.training.windows import Windows, window_batches

_DRAWN_AT_ONCE = 16 * BATCH
_LEAST_WINDOWS = 300
# A source's weight grows much more slowly than its length: variety matters more than hours.
_SIZE_EXPONENT = 0.3


def fit_mixture(
    sources: Sequence[Sequence[Recording]],
    settings: MixtureSettings,
    seed: int,
    progress: Progress = int,
) -> MixtureNetwork:
    """Each source is the recordings of one file. `progress` counts steps."""
    rng = np.random.default_rng(seed)
    blank = MixtureNetwork(Network.random([1, mixture_head.output_width(1)], rng))
    cut = [[w for each in source for w in window_batches(each, blank)] for source in sources]
    by_source = [Windows.join(parts) for parts in cut if parts]
    sizes = np.array([len(each.time_s) for each in by_source])
    if sizes.sum() < _LEAST_WINDOWS:
        raise InputError(
            f"too little to fit mixture: it needs {_LEAST_WINDOWS} s of unbroken track"
        )
    windows = Windows.join(by_source)
    chances = np.repeat(sizes ** (_SIZE_EXPONENT - 1), sizes).cumsum()

    def batches() -> Iterator[Examples]:
        while True:
            drawn = windows.take(np.searchsorted(chances, chances[-1] * rng.random(_DRAWN_AT_ONCE)))
            histories, futures = augment(drawn.histories, drawn.futures, rng)
            described = describe(histories)
            targets = mixture_head.to_targets(
                futures, base_path(histories, described), described.frame
            )
            yield from shuffled_batches(Examples(described.features, targets), rng)
            progress(_DRAWN_AT_ONCE // BATCH)

    inputs = describe(windows.histories[:1]).features.shape[1]
    network = Network.random(
        [inputs, *settings.hidden, mixture_head.output_width(settings.paths)], rng
    )
    train_network(network, batches(), settings.steps, settings.learning_rate, settings.weight_decay)
    return MixtureNetwork(network)
