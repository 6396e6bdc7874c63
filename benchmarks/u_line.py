"""Repeated work on the six simulated U-shaped lines: python -m benchmarks.u_line [speed]

Twenty rounds are fitted on and ten are scored, as mean + 3σ of the error in millimetres.
"""

import sys
import time
import warnings

import numpy as np
from msgspec.structs import replace
from statsmodels.tsa.arima.model import ARIMA
from statsmodels.tsa.arima_process import ArmaProcess

from banksman.core.playback import moments
from banksman.formats.places import lay_out
from banksman.ml.evaluation.displacement import displacement
from banksman.ml.evaluation.experiment import Experiment
from banksman.ml.forecasters.floors.straight_on import FloorForecaster
from banksman.ml.forecasters.interface import Forecasts
from banksman.ml.forecasters.settings import EaDdSettings
from banksman.ml.training.from_files import train
from banksman.simulator.scenario import load_scenario
from banksman.simulator.simulation import simulate
from benchmarks.common import print_table
from benchmarks.motion_sets import between

HISTORY_STEPS = 33  # all three see the same 12.8 s
SHOWN_STEPS = [2, 4, 9]  # 1.2, 2 and 4 s
ORDERS = [(12, 1, 0), (12, 0, 0), (24, 0, 0), (32, 0, 0), (4, 0, 2)]
LSTM = EaDdSettings(
    pooling="none",
    obstacles="none",
    places="always",
    history_steps=HISTORY_STEPS,
    noise_m=0,
    steps=1000,
)


class Arima(FloorForecaster):
    """One model for x and one for y, as in the paper, each of the order with the least AIC."""

    name = "arima"
    history_steps = HISTORY_STEPS

    def __init__(self, tracks):
        self._axes = [self._fit(tracks.fixes[name].to_numpy()[::10]) for name in ("lon", "lat")]

    @staticmethod
    def _fit(series):
        """The mean, and the model in autoregressive form, which needs no filter to run."""
        centred, fits = series - series.mean(), []
        for order in ORDERS:
            with warnings.catch_warnings(action="ignore"):
                method = "statespace" if order[2] else "burg"
                fit = ARIMA(centred, order=order, trend="n").fit(method=method)
            fits.append((fit.aic, order, fit))
        _, order, fit = min(fits)
        ar = np.convolve(fit.polynomial_ar, [1, -1] if order[1] else [1])
        return series.mean(), -ArmaProcess(ar, fit.polynomial_ma).arma2ar(HISTORY_STEPS + 1)[:0:-1]

    def forecast(self, histories):
        paths = []
        for (mean, weights), past in zip(
            self._axes, (histories.positions.real, histories.positions.imag), strict=True
        ):
            values = past - mean
            for _ in range(self.horizon_steps):
                values = np.column_stack([values, values[:, -HISTORY_STEPS:] @ weights])
            paths.append(mean + values[:, HISTORY_STEPS:])
        return Forecasts.single(paths[0] + 1j * paths[1])


def one_forecast_ms(model, tracks):
    """The median and the 99th percentile, for one track at a time."""
    histories, took_s = next(moments(model, lay_out(tracks)[0])).histories, []
    for row in range(min(len(histories), 1000)):
        one, started_s = histories[row : row + 1], time.perf_counter()
        model.forecast(one)
        took_s.append(time.perf_counter() - started_s)
    return 1000 * np.percentile(took_s, [50, 99])


def walks(lstm):
    """For each of the six: the fitted models, and the rounds that they have not seen."""
    for number in range(1, 7):
        scenario = load_scenario(f"u-line-{number}")
        tracks, cut_s = simulate(scenario).tracks, scenario.duration_s * 2 / 3
        fitted = between(tracks, 0, cut_s)
        models = [
            train("lag-tree", [fitted], Experiment()),
            train("ea-dd", [fitted], Experiment(ea_dd=lstm)),
            Arima(fitted),
        ]
        yield models, between(tracks, cut_s)


def errors_mm(model, tracks):
    worst_m = displacement(model, tracks, 0.4 * (HISTORY_STEPS - 1)).mean_plus_3_sigma_m
    return ", ".join(f"{1000 * worst_m[step]:.0f}" for step in SHOWN_STEPS)


if __name__ == "__main__":
    if sys.argv[1:] == ["speed"]:
        untrained = walks(replace(LSTM, steps=1))
        times_ms = [[one_forecast_ms(m, scored) for m in models] for models, scored in untrained]
        cells = ["{:.2f}, {:.2f}".format(*each) for each in np.max(times_ms, axis=0)]
        rows = [["The slowest: median and p99, ms", *cells]]
    else:
        rows = [
            [number, *(errors_mm(model, scored) for model in models)]
            for number, (models, scored) in enumerate(walks(LSTM), 1)
        ]
    print_table(["Walk", "lag-tree", "LSTM", "ARIMA"], rows)
