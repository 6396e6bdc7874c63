import io

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from banksman.core.errors import InputError
from banksman.core.tracking.dead_reckoning import forecast_any_age
from banksman.core.tracking.intake import Intake
from banksman.ml.forecasters import catalogue, outside
from banksman.ml.forecasters.hmm import SegmentHmm, normalise
from banksman.ml.forecasters.polynomial import PolynomialRegression
from banksman.ml.forecasters.settings import HmmSettings
from tests.support.corner import learnt_corner
from tests.support.floors import trained
from tests.support.scenes import PROFILES, WORKER, fix, moving
from tests.support.stack import FRAME

VELOCITY = 1.2 + 0.7j
FLOOR_LEARNERS = [*catalogue.NETWORK_NAMES, "lag-tree"]


@pytest.fixture(
    params=[
        *catalogue.MODEL_NAMES,
        *catalogue.FLOOR_MODEL_NAMES,
        *FLOOR_LEARNERS,
        "routes",
        "examples.damped_velocity:DampedVelocity",
    ]
)
def forecaster(request):
    if request.param in FLOOR_LEARNERS:
        return trained(request.param)
    if request.param == "routes":
        return learnt_corner().model.placed(FRAME)
    is_outside = outside.names_a_class(request.param)
    return outside.load_class(request.param) if is_outside else catalogue.by_name(request.param)


def histories_of(forecaster, fixes):
    return Intake(PROFILES, forecaster).take(fixes).histories


def forecast(forecaster, fixes):
    return forecast_any_age(forecaster, histories_of(forecaster, fixes))


def wander(seed, count=70):
    steps = 1.3 + np.random.default_rng(seed).normal(0, 0.4, (count, 2)) @ [1, 1j]
    return [fix(WORKER, t, at) for t, at in enumerate(steps.cumsum())]


class TestEveryForecaster:
    def test_gives_finite_weighted_paths_from_the_first_fix_on(self, forecaster):
        forecasts = forecast(forecaster, wander(0))
        assert forecasts.paths.shape == (70, forecaster.path_count, forecaster.horizon_steps)
        assert all(np.isfinite(values).all() for values in vars(forecasts).values())
        assert forecasts.weights.sum(axis=1) == pytest.approx(1, abs=1e-5)
        assert (forecasts.variance_m2 >= np.abs(forecasts.stretch_m2) - 1e-9).all()

    def test_carries_a_steady_walk_on(self, forecaster):
        best = forecast(forecaster, moving(WORKER, 0, VELOCITY, 70)).best[-1]
        assert np.abs(best - VELOCITY * (69 + forecaster.horizons_s)).max() < 2.5

    def test_leaves_someone_who_stands_still_where_they_are(self, forecaster):
        best = forecast(forecaster, moving(WORKER, 5 + 5j, 0, 70)).best[-1]
        # A network that has had three steps of training still drifts.
        assert np.abs(best - (5 + 5j)).max() < (1.5 if forecaster.neighbour_count else 0.5)

    def test_cares_neither_where_the_site_is_nor_which_way_is_north(self, forecaster):
        turn, shift = np.exp(2j), 3000 - 2000j
        moved = [each._replace(position=each.position * turn + shift) for each in wander(1)]
        # By then the walk has left the ground that any of them has learnt.
        plain = forecast(forecaster, wander(1)).best[3:]
        assert forecast(forecaster, moved).best[3:] == pytest.approx(plain * turn + shift, abs=0.02)

    def test_never_changes_a_forecast_when_later_fixes_change(self, forecaster):
        one = forecast(forecaster, wander(2)).best
        other = forecast(forecaster, wander(2)[:40] + wander(3)[40:]).best
        assert other[:40] == pytest.approx(one[:40], abs=1e-4)
        assert np.abs(other[45:] - one[45:]).min() > 0.01


@pytest.mark.parametrize("every_s", [0.1, 0.9, 1.0, 2.3])
def test_fixes_at_any_rate_are_resampled_to_whole_seconds(every_s):
    hmm = catalogue.by_name("hmm")
    times_s = np.arange(0, 30, every_s) + np.random.default_rng(0).uniform(0, 0.05, 1)
    positions = histories_of(hmm, [fix(WORKER, t, VELOCITY * t) for t in times_s]).positions[-1]
    assert positions == pytest.approx(VELOCITY * (times_s[-1] + np.arange(-11, 1)), abs=0.005)


def test_a_second_degree_polynomial_follows_a_parabola():
    fixes = [fix(WORKER, t, t + 0.01j * t**2) for t in range(60)]
    assert forecast(PolynomialRegression(2), fixes).best[-1, -1] == pytest.approx(
        69 + 0.01j * 69**2
    )


def test_reported_speed_and_bearing_carry_a_first_fix_on():
    first = fix(WORKER, 0, 0, speed_mps=5.0, heading=1j)
    assert forecast(catalogue.by_name("mixture"), [first]).best[0, 2] == pytest.approx(15j, abs=3)


class TestThePapersHmm:
    def test_ships_eight_segments_of_five_by_twelve(self):
        hmm = catalogue.by_name("hmm")
        assert (hmm.segments.shape, hmm.transitions.shape) == ((8, 5, 12), (8, 8))
        assert hmm.transitions.sum(axis=1) == pytest.approx(1)

    def test_normalises_to_the_origin_with_unit_velocity_along_x(self):
        north_then_west = np.array([[5 + 5j, 5 + 7j, 5 + 9j, 1 + 9j]])
        assert normalise(north_then_west)[0] == pytest.approx([0, 1, 2, 2 + 2j], abs=1e-6)

    def test_likelihood_is_the_product_of_each_points_bivariate_normal(self):
        hmm, section = (
            catalogue.by_name("hmm"),
            np.array([[each.position for each in wander(4, 12)]]),
        )
        expected = sum(
            multivariate_normal([x, y], [[xx + 0.01, xy], [xy, yy + 0.01]]).logpdf(
                [at.real, at.imag]
            )
            for at, (x, y, xx, yy, xy) in zip(
                normalise(section)[0, 1:], hmm.segments[3].T[1:], strict=True
            )
        )
        assert hmm.log_likelihoods(section)[0, 3] == pytest.approx(expected)

    def test_learns_that_a_left_bend_follows_a_right_one(self):
        turns = np.tile(np.repeat([0.12, -0.12], 10), 40)
        noise = np.random.default_rng(0).normal(0, 0.01, len(turns) + 2)
        run = np.append(0, np.exp(1j * np.append(0, turns.cumsum())).cumsum()) + noise
        hmm = SegmentHmm.fit([run], HmmSettings(clusters=2), seed=0)
        assert np.diag(hmm.transitions).max() < 0.01
        best = forecast(hmm, [fix(WORKER, t, at) for t, at in enumerate(run[:32])]).best[-1]
        assert np.abs(best - run[32:42]).max() < 0.5

    def test_refuses_too_little_movement(self):
        with pytest.raises(InputError, match="too little movement"):
            SegmentHmm.fit([np.zeros(500, complex)], HmmSettings(), seed=0)


def saved(**arrays):
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"track,t", "not a Banksman model"),
        (saved(header=np.array([{}], object)), "not a Banksman model"),
        (saved(header='{"format_version": 2, "model": "hmm", "settings": {}}'), "newer Banksman"),
        (saved(header='{"format_version": 1, "model": "hmm", "settings": {}}'), "damaged hmm"),
    ],
    ids=["text", "pickle", "newer", "incomplete"],
)
def test_a_file_that_is_no_model_is_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        catalogue.from_bytes(content)
