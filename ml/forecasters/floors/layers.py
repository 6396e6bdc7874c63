"""Network layers that run on NumPy to serve and on PyTorch to learn, so each is written once."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, softmax

Array = Any  # NumPy's or PyTorch's
_MASKED = 1e4


class Backend(NamedTuple):
    xp: Any  # for the functions that both libraries spell alike
    linear: Callable[[Array, Array, Array], Array]
    relu: Callable[[Array], Array]
    sigmoid: Callable[[Array], Array]
    softmax: Callable[[Array], Array]
    normalise: Callable[[Array], Array]


def _linear(x: Array, weight: Array, bias: Array) -> Array:
    # As one matrix: NumPy would multiply a stack of them one by one.
    return (x.reshape(-1, x.shape[-1]) @ weight.T + bias).reshape(*x.shape[:-1], -1)


def _normalise(x: Array) -> Array:
    centred = x - x.mean(-1, keepdims=True)
    return centred / np.sqrt((centred * centred).mean(-1, keepdims=True) + 1e-5)


NUMPY = Backend(
    np, _linear, lambda x: np.maximum(x, 0), expit, lambda x: softmax(x, -1), _normalise
)


class Layers:
    """Weights by name. Given `rng`, a layer draws its weights when it is first used."""

    def __init__(
        self, weights: dict[str, Array], on: Backend = NUMPY, rng: np.random.Generator | None = None
    ) -> None:
        self.weights, self.on, self.xp, self._rng = weights, on, on.xp, rng

    def table(self, name: str, shape: tuple[int, ...], scale: float) -> Array:
        if self._rng is not None and name not in self.weights:
            self.weights[name] = self._rng.normal(0, scale, shape).astype(np.float32)
        return self.weights[name]

    def join(self, *parts: Array) -> Array:
        return self.xp.concatenate(parts, axis=-1)

    def dense(self, name: str, x: Array, width: int, gain: float = 1.0) -> Array:
        weight = self.table(f"{name}.weight", (width, x.shape[-1]), gain / x.shape[-1] ** 0.5)
        return self.on.linear(x, weight, self.table(f"{name}.bias", (width,), 0.0))

    def embed(self, name: str, x: Array, width: int) -> Array:
        return self.on.relu(self.dense(name, x, width, 1.4))

    def two_deep(self, name: str, x: Array, hidden: int, width: int, gain: float = 1.0) -> Array:
        return self.dense(f"{name}.out", self.embed(f"{name}.in", x, hidden), width, gain)

    def lstm(
        self, name: str, x: Array, state: tuple[Array, Array] | None, width: int
    ) -> tuple[Array, Array]:
        """One step: the new output and cell."""
        if state is None:
            state = (self.xp.zeros((*x.shape[:-1], width), dtype=x.dtype),) * 2
        inputs = self.join(x, state[0])
        forget, keep, show = (
            self.on.sigmoid(self.dense(f"{name}.{gate}", inputs, width) + lean)
            for gate, lean in [("forget", 1.0), ("input", 0.0), ("output", 0.0)]
        )
        cell = forget * state[1] + keep * self.xp.tanh(self.dense(f"{name}.cell", inputs, width))
        return show * self.xp.tanh(cell), cell

    def weigh(self, scores: Array, is_there: Array) -> Array:
        """A softmax over the last axis, leaving out what is not there."""
        return self.on.softmax(scores + _MASKED * (is_there - 1))

    def attend(self, name: str, asking: Array, memory: Array, is_there: Array, heads: int) -> Array:
        """Multi-head attention from [tracks, queries, width] to [tracks, keys, width]."""
        count, queries, width = asking.shape
        query, key, value = (
            self.dense(f"{name}.{role}", x, width)
            .reshape(count, -1, heads, width // heads)
            .swapaxes(1, 2)
            for role, x in [("query", asking), ("key", memory), ("value", memory)]
        )
        scores = query @ key.swapaxes(2, 3) / (width // heads) ** 0.5
        mixed = self.weigh(scores, is_there[:, None, None]) @ value
        return self.dense(
            f"{name}.out", mixed.swapaxes(1, 2).reshape(count, queries, width), width, 0.5
        )
