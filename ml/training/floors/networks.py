"""Fits the floor networks. This is the only module that needs PyTorch."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch.nn import functional

from banksman.core.geometry.arrays import Flags, Floats, Integers, Points, to_xy
from banksman.core.playback import Progress
from banksman.core.recording import Recording
from banksman.ml.forecasters.floors import scene
from banksman.ml.forecasters.floors.layers import Array, Backend, Layers
from banksman.ml.forecasters.floors.networks import FloorNetwork, gaussians
from banksman.ml.forecasters.settings import NetworkSettings
from banksman.ml.training.floors.examples import Examples, examples_of
from banksman.ml.training.windows import Windows

_log = logging.getLogger(__name__)

TORCH = Backend(
    torch,
    functional.linear,
    torch.relu,
    torch.sigmoid,
    lambda x: torch.softmax(x, -1),
    lambda x: functional.layer_norm(x, x.shape[-1:]),
)
_MOST_EXAMPLES = 200_000
_BATCH = 128
_MOST_CHECKED = 2000
_CHECKS = 10
_WEIGHT_DECAY = 0.1
_SPREAD_LOSS = 0.05
_PLACED_SHARE = 0.6
_PLACES_MUST_GAIN = 0.1
_SLOWEST, _FASTEST = 0.7, 1.8


def fit_network(
    name: str,
    recordings: Sequence[Recording],
    settings: NetworkSettings,
    seed: int,
    progress: Progress = int,
    start: FloorNetwork | None = None,
) -> FloorNetwork:
    """From the weights of `start`, if given. Keeps those that did best on the tracks kept back."""
    torch.set_num_threads(1)  # on matrices this small, a second thread gains nothing
    rng = np.random.default_rng(seed)
    boxes = scene.boxes_of(recordings[0].rules.obstacles)
    model = FloorNetwork(name, settings, dict(start.weights) if start else {}, None, boxes)
    examples = examples_of(recordings, model, _MOST_EXAMPLES, seed, whole=False)
    if settings.places != "never":
        model.extent = scene.Extent.of(examples.windows.histories.positions[:, -1])
    lessons = _Lessons(model, examples, rng)
    model.run(Layers(model.weights, rng=rng), lessons.plain(examples.fitted[:2], False)[0])

    weights = {key: torch.tensor(each, requires_grad=True) for key, each in model.weights.items()}
    net = Layers(weights, TORCH)
    optimiser = torch.optim.AdamW(
        weights.values(),
        settings.learning_rate,
        (0.9, 0.98),
        weight_decay=_WEIGHT_DECAY,
        fused=True,
    )
    checked = rng.permutation(examples.kept_back)[:_MOST_CHECKED]
    kinds = {"auto": [False, True], "always": [True], "never": [False]}[settings.places]
    checks = {placed: lessons.plain(checked, placed) for placed in kinds}
    best: dict[bool, tuple[float, dict[str, Floats]]] = {}
    for step in range(1, settings.steps + 1):
        done = step / settings.steps
        optimiser.param_groups[0]["lr"] = settings.learning_rate * min(20 * done, 1.01 - done)
        optimiser.zero_grad()
        error_m, surprise = _losses(model, net, *lessons.varied())
        (error_m + _SPREAD_LOSS * surprise).backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimiser.step()
        progress(1)
        if (settings.steps - step) % max(settings.steps // _CHECKS, 50) == 0:
            kept = {key: each.detach().numpy().copy() for key, each in weights.items()}
            for placed, check in checks.items():
                with torch.no_grad():
                    result = float(_losses(model, net, *check)[0]), kept
                best[placed] = min(best.get(placed, result), result, key=lambda each: each[0])

    placed = min(best, key=lambda key: best[key][0] / (1 - _PLACES_MUST_GAIN * key))
    model.weights, model.extent = best[placed][1], model.extent if placed else None
    _log.info(
        "Mean error on the tracks kept back: %s",
        "; ".join(
            f"{error:.3f} m with{'' if key else 'out'} places{' (chosen)' * (key == placed)}"
            for key, (error, _) in best.items()
        ),
    )
    return model


def _losses(
    model: FloorNetwork, net: Layers, shown: scene.Scene, futures: Floats
) -> tuple[Array, Array]:
    """The mean error trains the path. The likelihood trains only the spread: left to both, it
    gives up on the hard cases by widening it."""
    path, spreads = model.run(net, scene.Scene(*map(torch.from_numpy, shown)))
    counted = torch.from_numpy(np.isfinite(futures[..., 0]))
    miss = (path - torch.from_numpy(np.nan_to_num(futures)))[counted]
    ahead_m, aside_m, rho = gaussians(torch, spreads[counted])
    ahead, aside = miss.detach()[:, 0] / ahead_m, miss.detach()[:, 1] / aside_m
    squared = (ahead**2 + aside**2 - 2 * rho * ahead * aside) / (1 - rho**2)
    surprise = squared / 2 + torch.log(ahead_m * aside_m * torch.sqrt(1 - rho**2))
    return torch.sqrt((miss**2).sum(-1) + 1e-4).mean(), surprise.mean()


class _Lessons:
    """Batches of scenes, each with the future as the walker faces it."""

    def __init__(self, model: FloorNetwork, examples: Examples, rng: np.random.Generator) -> None:
        self._model, self._examples, self._rng = model, examples, rng
        here = examples.windows.histories.positions[:, -1]
        pieces = np.array_split(here, 1 + len(here) * len(model.boxes) // 1_000_000)
        self._boxes = np.concatenate([scene.nearest_boxes(each, model.boxes) for each in pieces])
        # A large recording counts for more than a small one, but does not drown it.
        sources = examples.sources[examples.fitted]
        self._odds = np.cumsum(np.bincount(sources)[sources] ** -0.5)

    def plain(self, rows: Integers, placed: bool) -> tuple[scene.Scene, Floats]:
        return self._shown(self._examples.windows.take(rows), self._boxes[rows], placed)

    def varied(self) -> tuple[scene.Scene, Floats]:
        """With jitter. Those not told their place are also mirrored, and sped up or slowed."""
        rng, settings = self._rng, self._model.settings
        drawn = np.searchsorted(self._odds, self._odds[-1] * rng.random(_BATCH))
        rows = self._examples.fitted[drawn]
        windows, boxes = self._examples.windows.take(rows), self._boxes[rows]
        share = {"auto": _PLACED_SHARE, "always": 1.0, "never": 0.0}[settings.places]
        placed = rng.random(_BATCH) < share
        mirrored = ~placed & (rng.random(_BATCH) < 0.5)
        is_free = ~placed & np.isnan(boxes[:, 0, 0]) & (rng.random(_BATCH) < 0.5)
        pace = np.where(is_free, _SLOWEST * (_FASTEST / _SLOWEST) ** rng.random(_BATCH), 1.0)

        def changed(points: Points) -> Points:
            return (np.where(mirrored, points.T.conj(), points.T) * pace).T

        histories = windows.histories
        assert histories.neighbours is not None
        noise_m = settings.noise_m * rng.random((_BATCH, 1)) * (rng.random((_BATCH, 1)) < 0.5)
        jitter = rng.normal(size=(_BATCH, 2 * settings.history_steps)).view(complex) * noise_m
        positions, neighbours = changed(histories.positions) + jitter, changed(histories.neighbours)
        histories = replace(histories, positions=positions, neighbours=neighbours)
        boxes[..., : scene.HALF_SIZE] = changed(boxes[..., : scene.HALF_SIZE])
        windows = windows._replace(histories=histories, futures=changed(windows.futures))
        return self._shown(windows, boxes, placed)

    def _shown(
        self, windows: Windows, boxes: Points, placed: Flags | bool
    ) -> tuple[scene.Scene, Floats]:
        model, histories = self._model, windows.histories
        shown, heading = scene.describe(histories, boxes, model.step_s, model.extent, placed)
        futures = (windows.futures - histories.positions[:, -1:]) * heading.conj()[:, None]
        return shown, to_xy(futures).astype(np.float32)
