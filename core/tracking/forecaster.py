"""What a forecaster takes and gives. It is public, as `banksman.ml.forecasters.interface`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import shapely

from banksman.core.geometry.arrays import Flags, Floats, Integers, Points
from banksman.core.geometry.frame import SiteFrame


@dataclass(frozen=True)
class Histories:
    """The recent past of many tracks, one `step_s` apart. The last column is the latest fix.

    A track that began less than `history_steps` ago is padded with its first fix.
    """

    positions: Points  # [tracks, history_steps]
    speed_mps: Floats  # [tracks, history_steps], as reported, or NaN
    heading: Points  # [tracks, history_steps], the reported bearing as a unit vector, or NaN
    accuracy_m: Floats  # [tracks], as reported with the latest fix, or NaN
    known_s: Floats  # [tracks], how long the track has run without a break
    interval_s: Floats  # [tracks], the time from the fix before to the latest; 0 for a first fix
    is_machine: Flags  # [tracks]
    # Only for a forecaster with a `neighbour_count`: those nearest, at the track's own times.
    neighbours: Points | None = None  # [tracks, neighbour_count, history_steps]; NaN for nobody
    neighbour_is_machine: Flags | None = None  # [tracks, neighbour_count]

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, rows: Flags | Integers | slice) -> Self:
        return type(self)(**{k: v[rows] for k, v in vars(self).items() if v is not None})

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        names = [name for name, values in vars(parts[0]).items() if values is not None]
        return cls(**{name: np.concatenate([getattr(p, name) for p in parts]) for name in names})


@dataclass(frozen=True)
class Forecasts:
    """Weighted future paths, from one step to `horizon_steps` after the latest fix.

    Each point has a Gaussian error. Along a unit vector n, its variance is
    `variance_m2 + Re(stretch_m2 * conj(n)**2)`; in x and y, `variance_m2` is (Vxx + Vyy) / 2 and
    `stretch_m2` is (Vxx - Vyy) / 2 + 1j * Vxy.
    """

    best: Points  # [tracks, horizon_steps], the best single forecast
    paths: Points  # [tracks, paths, horizon_steps]
    weights: Floats  # [tracks, paths], summing to 1
    variance_m2: Floats  # [tracks, paths, horizon_steps]
    stretch_m2: Points  # [tracks, paths, horizon_steps]

    @classmethod
    def single(cls, path: Points, spread_m: Floats | None = None) -> Self:
        """One path a track, with a round error of `spread_m` along each axis.

        The default grows by 0.4 m a step, about as a walker strays from a straight line.
        """
        if spread_m is None:
            spread_m = 0.4 * np.arange(1, path.shape[1] + 1)
        variance_m2 = np.broadcast_to(spread_m**2, path.shape)[:, None]
        stretch_m2 = np.zeros(variance_m2.shape, complex)
        return cls(path, path[:, None], np.ones((len(path), 1)), variance_m2, stretch_m2)

    @property
    def is_finite(self) -> bool:
        return all(np.isfinite(values).all() for values in vars(self).values())


class Forecaster(ABC):
    """Forecasts each track from its own row of `Histories`, and keeps no state between calls."""

    name: str
    step_s: float = 1.0
    history_steps: int = 12
    horizon_steps: int = 10
    # Younger tracks are not passed in: the engine carries them on at constant velocity.
    min_history_s: float = 1.0
    path_count: int = 1
    neighbour_count: int = 0

    @abstractmethod
    def forecast(self, histories: Histories) -> Forecasts: ...

    def placed(self, frame: SiteFrame) -> "Forecaster":
        """The forecaster to use for tracks in this frame. Only one that knows places cares."""
        return self

    def among(self, obstacles: Sequence[shapely.Geometry]) -> "Forecaster":
        """The forecaster to use where these shapes, in site metres, stand in the way."""
        return self

    @property
    def is_for_floors(self) -> bool:
        """Steps under a second are of use only with precise positions."""
        return self.step_s < 1

    @property
    def horizons_s(self) -> Floats:
        return self.step_s * np.arange(1, self.horizon_steps + 1)
