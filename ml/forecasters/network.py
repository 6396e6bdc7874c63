"""A small fully connected network."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np

from banksman.core.geometry.arrays import Floats


class Network:
    """Rectified layers, then a linear one, in single precision."""

    def __init__(self, weights: Sequence[Floats], biases: Sequence[Floats]) -> None:
        self.weights = [each.astype(np.float32) for each in weights]
        self.biases = [each.astype(np.float32) for each in biases]

    @classmethod
    def random(cls, widths: list[int], rng: np.random.Generator) -> Self:
        weights = [rng.normal(0, np.sqrt(2 / a), (a, b)) for a, b in pairwise(widths)]
        weights[-1] *= 0.05
        return cls(weights, [np.zeros(width) for width in widths[1:]])

    def __call__(self, features: Floats) -> Floats:
        return self.activations(features)[-1]

    def activations(self, features: Floats) -> list[Floats]:
        """The input, and each layer's output."""
        layers = [features.astype(np.float32, copy=False)]
        for weight, bias in zip(self.weights, self.biases, strict=True):
            layer = layers[-1] @ weight
            layer += bias
            layers.append(layer if weight is self.weights[-1] else np.maximum(layer, 0, out=layer))
        return layers

    def to_arrays(self, prefix: str) -> dict[str, Floats]:
        weights = {f"{prefix}_weights_{n}": each for n, each in enumerate(self.weights)}
        return weights | {f"{prefix}_biases_{n}": each for n, each in enumerate(self.biases)}

    @classmethod
    def from_arrays(cls, prefix: str, arrays: dict[str, Any]) -> Self:
        layers = range(max(1, sum(name.startswith(f"{prefix}_weights_") for name in arrays)))
        weights = [arrays[f"{prefix}_weights_{n}"] for n in layers]
        return cls(weights, [arrays[f"{prefix}_biases_{n}"] for n in layers])
