"""95% intervals by resampling. Neighbouring seconds are near-copies, so whole units are drawn."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from banksman.core.geometry.arrays import Floats

BLOCK_S = 60.0
ENOUGH_TRACKS = 10


class Resampler:
    """Draws whole tracks or, where there are few, blocks of a minute."""

    def __init__(self, track_count: int, resamples: int, seed: int) -> None:
        self.by_track = track_count >= ENOUGH_TRACKS
        self._resamples = resamples
        self._seed = seed

    def estimate(
        self,
        counts: Iterable[tuple[int, int, Floats]],
        size: int,
        summarise: Callable[[Floats], Any],
    ) -> tuple[Any, Any]:
        """The summary of counts given by (device, block), and each of its rates as [low, high]."""
        units: dict[Hashable, Floats] = {}
        for device, block, each in counts:
            unit = device if self.by_track else (device, block)
            units[unit] = units.get(unit, 0.0) + each
        matrix = np.array(list(units.values()) or [np.zeros(size)])
        chances = np.full(len(matrix), 1 / len(matrix))
        draws = np.random.default_rng(self._seed).multinomial(len(matrix), chances, self._resamples)
        return summarise(matrix.sum(axis=0)), bounds([summarise(each) for each in draws @ matrix])


def bounds(samples: list[Any]) -> Any:
    """The 2.5th and 97.5th percentile of each number in a list of like structures."""
    first = samples[0]
    if isinstance(first, Mapping):
        return {key: bounds([sample[key] for sample in samples]) for key in first}
    if isinstance(first, list):
        return [bounds(list(column)) for column in zip(*samples, strict=True)]
    known = [sample for sample in samples if sample is not None]
    return np.percentile(known, [2.5, 97.5]).round(4).tolist() if known else None
