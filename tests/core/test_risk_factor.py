"""Cases worked out by hand. The hazard is a circle at the origin."""

import math

import numpy as np
import pytest

from banksman.core.alerting.encounters import moved_towards_hazard
from banksman.core.alerting.risk import NO_RISK_FACTOR, RiskSettings, angular_factor
from tests.support.scenes import (
    CIRCLE,
    MACHINE,
    WORKER,
    first_time_s,
    fix,
    monitor_with,
    moving,
    run,
)

# East at 1 m/s along y = 16, so that one second on from (0, 16) the forecast is (1, 16).
APPROACH = [-3 + 16j, -2 + 16j, -1 + 16j, 16j]
D1 = math.sqrt(1 + 16**2)


def risk_steps(way, device=WORKER, **settings):
    monitor = monitor_with(CIRCLE, model="constant-velocity", risk=RiskSettings(**settings))
    return monitor.step([fix(device, t, at) for t, at in enumerate(way)], len(way)).risk_steps


@pytest.mark.parametrize(("step", "alpha"), [(2, 1.0), (1 + 1j, 0.75), (-3j, 0.5), (-1, 0.0)])
def test_alpha_runs_from_one_at_the_hazard_to_zero_away_from_it(step, alpha):
    assert angular_factor(step, towards_hazard=10) == pytest.approx(alpha)


def test_a_swerve_straight_at_the_hazard():
    *_, before, last = risk_steps([*APPROACH, 14j], half_life_s=1)
    assert last.alpha == pytest.approx(1)
    assert [last.m[0], last.k[0]] == pytest.approx([D1 - 14] * 2)
    assert last.mu[0] == pytest.approx((before.mu[0] + D1 - 14) / 2)
    assert math.isnan(last.k[9])  # no forecast was made ten seconds ago
    assert last.mu[9] == 0


def test_a_swerve_at_45_degrees_counts_three_quarters():
    last = risk_steps([*APPROACH, 2 + 14j], weighting="latest")[-1]
    assert last.mu[0] == pytest.approx(0.75 * (D1 - math.sqrt(200)))


def test_keeping_further_off_than_forecast_adds_nothing():
    assert risk_steps([*APPROACH, 1 + 18j])[-1].m[0] == 0


def test_mu_halves_over_one_half_life_without_risk():
    steps = risk_steps([*APPROACH, 14j, 18j, 19.5j], half_life_s=2)
    assert steps[-3].mu[0] > 0.5
    assert steps[-1].mu[0] == pytest.approx(steps[-3].mu[0] / 2)


def test_mu_is_capped():
    assert risk_steps([*APPROACH, 8j], weighting="latest", cap_m=3)[-1].mu[0] == 3


def test_only_a_worker_who_moves_inside_a_buffer_zone_is_learnt_from():
    assert risk_steps([15j] * 10) == []
    assert risk_steps([at + 10j for at in APPROACH]) == []
    assert risk_steps(APPROACH, device=MACHINE) == []


def test_a_forecast_moves_towards_the_hazard_and_never_past_it():
    assert moved_towards_hazard(np.array([12.0, 2.0, -1.0]), 3.0).tolist() == [9, 0, -1]


def test_a_risk_taker_is_warned_sooner():
    walk = moving(WORKER, -40, 1.4, 25)
    plain, risk_taker = monitor_with(CIRCLE, risk=NO_RISK_FACTOR), monitor_with(CIRCLE)
    risk_taker.devices[WORKER].risk_factor_m = (3.0,) * 10
    assert first_time_s(run(risk_taker, walk), "warning") < first_time_s(
        run(plain, walk), "warning"
    )
