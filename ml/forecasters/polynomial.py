"""Rashid and Behzadan's benchmark: polynomial regression of position on time (their Eq. 1)."""

from collections.abc import Sequence

import numpy as np

from banksman.core.geometry.arrays import Floats
from banksman.ml.forecasters.interface import Forecaster, Forecasts, Histories


class PolynomialRegression(Forecaster):
    """Fits the last 15, 30, 45 and 60 seconds apart, and averages the four forecasts.

    The paper does not say how it joins the four; the mean is our reading. A window longer than
    the track shrinks to fit it.
    """

    name = "polynomial"

    def __init__(self, degree: int = 1, windows_s: Sequence[int] = (15, 30, 45, 60)) -> None:
        self.history_steps = max(windows_s)
        self.min_history_s = degree
        # Least squares is linear in the positions, so each track length has one fixed matrix.
        self._matrices = np.array(
            [
                np.mean([self._extrapolator(min(w, known), degree) for w in windows_s], axis=0)
                for known in range(1, self.history_steps + 1)
            ]
        )

    def forecast(self, histories: Histories) -> Forecasts:
        latest = histories.positions[:, -1:]
        known_steps = np.minimum(histories.known_s.astype(int), self.history_steps - 1)
        past = histories.positions - latest
        return Forecasts.single(latest + np.einsum("nhp,np->nh", self._matrices[known_steps], past))

    def _extrapolator(self, points: int, degree: int) -> Floats:
        """[horizon_steps, history_steps]: from the last `points` positions to the future ones."""
        past = np.vander(np.arange(1.0 - points, 1.0), degree + 1)
        matrix = np.vander(self.horizons_s, degree + 1) @ np.linalg.pinv(past)
        return np.pad(matrix, [(0, 0), (self.history_steps - points, 0)])
