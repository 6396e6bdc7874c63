"""Applies the risk factor to a batch of encounters, and learns it from them."""

import math
from collections.abc import Sequence

import numpy as np

from banksman.core.alerting.encounters import BEFORE, NOW, Encounters
from banksman.core.alerting.risk import RiskFactors, RiskStep, angular_factor
from banksman.core.geometry.arrays import Floats
from banksman.core.site.zones import Zones
from banksman.core.tracking.forecasts import BEST, MOVING_MPS, TrackForecast


def learn_margins(
    risk: RiskFactors,
    forecasts: Sequence[TrackForecast],
    encounters: Encounters | None,
    zones: Zones,
) -> tuple[Floats, list[RiskStep]]:
    """μ [pairs, horizons] as it stood at each pair, and the updates that the batch's fixes made."""
    nearest = _nearest_buffer_rows(encounters, zones) if encounters and risk.learns else {}
    expected: dict[int, list[complex | None]] = {}
    for forecast in forecasts if risk.learns else ():
        if forecast.step.profile.kind == "worker":
            row = nearest.get(forecast)
            if row is not None:
                expected[row] = risk.forecasts_of(forecast)
            risk.remember(forecast)
    if encounters is None:
        return np.empty((0, 0)), []

    lessons = _lessons(encounters, expected, zones) if expected else {}
    lesson_by_fix = {encounters.pairs[row].subject: each for row, each in lessons.items()}
    margins, steps = [], []
    for pair in encounters.pairs:
        if lesson := lesson_by_fix.pop(pair.subject, None):
            steps.append(risk.update(pair.subject, *lesson))
        margins.append(risk.mu(pair.subject.device))
    return np.array(margins), steps


def _nearest_buffer_rows(encounters: Encounters, zones: Zones) -> dict[TrackForecast, int]:
    """For each fix of a moving device inside a buffer zone, its row with the nearest hazard."""
    clearance_m = encounters.clearance_m
    rows = np.flatnonzero(clearance_m <= zones.buffer_m[encounters.zones])
    nearest: dict[TrackForecast, int] = {}
    for row in rows[np.argsort(clearance_m[rows], kind="stable")].tolist():
        pair = encounters.pairs[row]
        if pair.prompt is pair.subject and pair.subject.speed_mps >= MOVING_MPS:
            nearest.setdefault(pair.subject, row)
    return nearest


def _lessons(
    encounters: Encounters, expected: dict[int, list[complex | None]], zones: Zones
) -> dict[int, tuple[int, float, float, list[float]]]:
    """By row: the hazard, α, d, and d1 at each horizon."""
    rows = list(expected)
    points = []
    for row, forecasts in expected.items():
        _, subject, carrier, time_s, _, _ = encounters.pairs[row]
        origin = carrier.position_at(time_s) if carrier else 0j
        here = subject.best_path[0]
        points.append([(here if each is None else each) - origin for each in forecasts])
    measured_m = zones.measure(encounters.zones[rows], np.array(points)[:, None]).at_points_m
    distances = encounters.distances
    lessons = {}
    for row, forecast_m, actual_m, away in zip(
        rows,
        np.maximum(measured_m[:, 0], 0.0).tolist(),
        distances.at_points_m[rows, BEST, NOW].tolist(),
        distances.away[rows, BEST, BEFORE].tolist(),
        strict=True,
    ):
        pair = encounters.pairs[row]
        lessons[row] = (
            zones.hazards[pair.zone].id,
            angular_factor(pair.subject.step.velocity, -away),
            max(actual_m, 0.0),
            [
                math.nan if at is None else d1
                for at, d1 in zip(expected[row], forecast_m, strict=True)
            ],
        )
    return lessons
