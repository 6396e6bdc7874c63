"""Fits a network with a mixture head by gradient descent."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from banksman.core.geometry.arrays import Floats
from banksman.ml.forecasters.mixture_head import LOG_SPREAD_RANGE, REACH, softmax, split
from banksman.ml.forecasters.network import Network

BATCH = 256
_BEST_WEIGHT = 3.0
_LONGEST_GRADIENT = 3.0
_WARM_UP_SHARE = 0.02
# Far horizons count for more in the best path, as they do in metres.
_HORIZON_WEIGHTS = REACH / REACH.mean()


class Examples(NamedTuple):
    features: Floats
    targets: Floats  # [examples, HORIZONS, 2]


def loss_and_gradient(outputs: Floats, targets: Floats) -> tuple[float, Floats]:
    """The best path's distance from the truth, plus the mixture's negative log-likelihood.

    The likelihood is taken at each horizon apart: alerts need right chances at each, and a joint
    one would treat ten closely tied errors as ten separate pieces of evidence.
    """
    head = split(outputs)
    count, horizons = targets.shape[:2]
    miss = head.best - targets
    distance = np.sqrt(miss[..., :1] ** 2 + miss[..., 1:] ** 2 + 1e-4)

    log_spreads = np.clip(head.log_spreads, *LOG_SPREAD_RANGE)
    precision = np.exp(-log_spreads)
    z = (head.paths - targets[:, None]) * precision
    weights = softmax(head.logits)
    by_axis = 0.5 * z * z + log_spreads
    log_joint = np.log(weights + 1e-12)[..., None] - by_axis[..., 0] - by_axis[..., 1]
    peak = log_joint.max(axis=1, keepdims=True)
    powers = np.exp(log_joint - peak)
    total = powers.sum(axis=1, keepdims=True)
    share = powers / total
    loss = _BEST_WEIGHT * (distance * _HORIZON_WEIGHTS).mean() - (peak + np.log(total)).mean()

    by_spread = share[..., None] * (1 - z * z)
    # At a limit, only a pull back into the range is let through.
    by_spread *= (head.log_spreads - log_spreads) * by_spread >= 0
    parts = [
        _BEST_WEIGHT * _HORIZON_WEIGHTS * miss / distance,
        share[..., None] * z * precision,
        by_spread,
        horizons * weights - share.sum(axis=2),
    ]
    gradient = np.concatenate([part.reshape(count, -1) for part in parts], axis=1)
    return float(loss), gradient / (count * horizons)


def train_network(
    network: Network,
    batches: Iterable[Examples],
    steps: int,
    learning_rate: float,
    weight_decay: float,
) -> None:
    """AdamW with a cosine schedule, in place."""
    parameters = [*network.weights, *network.biases]
    means = [np.zeros_like(each) for each in parameters]
    squares = [np.zeros_like(each) for each in parameters]
    for step, batch in zip(range(1, steps + 1), batches, strict=False):
        gradients = parameter_gradients(network, batch)
        length = np.sqrt(sum(float(np.vdot(each, each)) for each in gradients))
        shrink = float(min(1.0, _LONGEST_GRADIENT / length))
        done = step / steps
        rate = float(
            learning_rate * min(done / _WARM_UP_SHARE, 1.0) * (1 + np.cos(np.pi * done)) / 2
        )
        unbiased = float(rate * np.sqrt(1 - 0.99**step) / (1 - 0.9**step))
        for parameter, gradient, mean, square in zip(
            parameters, gradients, means, squares, strict=True
        ):
            gradient *= shrink
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square) + 1e-20
            parameter -= unbiased * mean / (np.sqrt(square) + 1e-8)
        for weight in network.weights:
            weight *= 1 - rate * weight_decay
        if step % 100 == 0:
            # What a dead unit leaves decays to denormal numbers, which are very slow to multiply.
            for array in (*means, *network.weights):
                array[np.abs(array) < 1e-15] = 0


def parameter_gradients(network: Network, batch: Examples) -> list[Floats]:
    """By back-propagation: for the weights, then for the biases."""
    *inputs, outputs = network.activations(batch.features)
    _, gradient = loss_and_gradient(outputs, batch.targets)
    gradient[np.abs(gradient) < 1e-15] = 0
    weights, biases = [], []
    for layer, weight in zip(inputs[::-1], network.weights[::-1], strict=True):
        weights.append(layer.T @ gradient)
        biases.append(gradient.sum(axis=0))
        if layer is not inputs[0]:
            gradient = (gradient @ weight.T) * (layer > 0)
    return [*weights[::-1], *biases[::-1]]


def shuffled_batches(examples: Examples, rng: np.random.Generator) -> Iterator[Examples]:
    """One pass."""
    order = rng.permutation(len(examples.features))
    for rows in np.array_split(order, max(1, len(order) // BATCH)):
        yield Examples(examples.features[rows], examples.targets[rows])
