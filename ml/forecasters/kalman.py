"""The textbook baseline: a constant-velocity Kalman filter on the positions."""

import numpy as np

from banksman.ml.forecasters.interface import Forecaster, Forecasts, Histories

_MOVE = np.array([[1.0, 1.0], [0.0, 1.0]])
_WHITE_ACCELERATION = np.array([[1 / 3, 1 / 2], [1 / 2, 1.0]])


class KalmanFilter(Forecaster):
    """The default noises gave the least error at 10 s on the training walks.

    With fixed noises the gains do not depend on the data, so the filter is run once, on unit
    impulses, and each forecast is a matrix product.
    """

    name = "kalman"
    history_steps = 31

    def __init__(self, acceleration_mps2: float = 0.3, measurement_m: float = 0.6) -> None:
        process = acceleration_mps2**2 * _WHITE_ACCELERATION
        # state[:, i] is the position and velocity that the i-th fix contributes.
        state = np.zeros((2, self.history_steps))
        state[0, 0] = 1.0
        covariance = np.diag([measurement_m**2, 100.0])
        states = [np.roll(state, -1, axis=1)]
        for step in range(1, self.history_steps):
            state, covariance = _MOVE @ state, _MOVE @ covariance @ _MOVE.T + process
            gain = covariance[:, :1] / (covariance[0, 0] + measurement_m**2)
            state = state + gain * (np.eye(self.history_steps)[step] - state[0])
            covariance = covariance - gain * covariance[0]
            states.append(np.roll(state, -1 - step, axis=1))
        self._state_by_age = np.array(states)
        spreads_m = []
        for _ in range(self.horizon_steps):
            covariance = _MOVE @ covariance @ _MOVE.T + process
            spreads_m.append(np.sqrt(covariance[0, 0]))
        self._spread_m = np.array(spreads_m)

    def forecast(self, histories: Histories) -> Forecasts:
        latest = histories.positions[:, -1:]
        age = np.minimum(histories.known_s.astype(int), self.history_steps - 1)
        state = np.einsum("nsp,np->ns", self._state_by_age[age], histories.positions - latest)
        path = latest + state[:, :1] + state[:, 1:] * self.horizons_s
        return Forecasts.single(path, self._spread_m)
