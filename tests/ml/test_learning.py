from dataclasses import replace

import numpy as np
import pytest
import shapely

from banksman.core.geometry.frame import SiteFrame
from banksman.core.site.hazards import Hazard
from banksman.core.tracking.intake import Intake
from banksman.formats.places import lay_out, with_fixes_of
from banksman.ml.forecasters import catalogue, mixture_head
from banksman.ml.forecasters.network import Network
from banksman.ml.forecasters.settings import MixtureSettings
from banksman.ml.training.gradient_descent import Examples, loss_and_gradient, parameter_gradients
from banksman.ml.training.mixture import fit_mixture
from banksman.ml.training.site_learning import hold_contest, learn_routes
from tests.support.corner import CORNER, corner_walks, learnt_corner
from tests.support.scenes import PROFILES, WORKER, first_time_s, monitor_with, moving, run
from tests.support.stack import FRAME


def last_forecast(model, end, velocity=1.35):
    fixes = moving(WORKER, end - 30 * velocity, velocity, 31)
    return model.forecast(Intake(PROFILES, model).take(fixes).histories[-1:])


@pytest.fixture
def routes():
    return catalogue.from_bytes(learnt_corner().model.to_file().to_bytes()).placed(FRAME)


def test_back_propagation_agrees_with_finite_differences():
    rng = np.random.default_rng(0)
    network = Network.random([5, 8, mixture_head.output_width(2)], rng)
    network.weights = [each.astype(float) for each in network.weights]
    batch = Examples(rng.normal(size=(7, 5)), rng.normal(size=(7, 10, 2)))
    for weight, gradient in zip(network.weights, parameter_gradients(network, batch), strict=False):
        nudge, losses = 1e-6 * rng.normal(size=weight.shape), []
        for change in (nudge, -2 * nudge):
            weight += change
            losses.append(loss_and_gradient(network(batch.features), batch.targets)[0])
        weight += nudge
        assert (losses[0] - losses[1]) / 2 == pytest.approx(np.vdot(gradient, nudge), rel=1e-3)


def test_fitting_the_general_model_lowers_its_error_on_other_walks():
    sources = [lay_out(corner_walks(8, seed=5))]
    untrained, trained = (
        fit_mixture(sources, MixtureSettings(hidden=(32,), steps=steps), seed=0)
        for steps in (1, 300)
    )
    assert hold_contest(untrained, trained, learnt_corner().held_out).challenger_wins


def test_a_learnt_route_turns_the_corner_before_the_walker_does(routes):
    assert last_forecast(routes, CORNER - 4).best[0, -1] == pytest.approx(CORNER + 9.5j, abs=3.5)
    assert learnt_corner().against(routes.general).challenger_wins


@pytest.mark.parametrize(("end", "velocity"), [(CORNER + 60 - 40j, 1.35), (CORNER - 30, -1.35)])
def test_away_from_known_routes_or_against_them_it_is_the_general_model(routes, end, velocity):
    own, general = (last_forecast(model, end, velocity) for model in (routes, routes.general))
    assert own.best == pytest.approx(general.best, abs=1e-3)


def test_it_fades_into_the_general_model_with_no_step(routes):
    ends = np.array(
        [last_forecast(routes, CORNER - 4 - 1j * y).best[0, -1] for y in np.arange(0, 25, 0.25)]
    )
    assert np.abs(np.diff(ends)).max() < 1.2


def test_routes_keep_their_place_on_the_ground_in_any_frame(routes):
    elsewhere = SiteFrame(52.3, 5.6)
    start, end = elsewhere.project(*FRAME.unproject(np.array([CORNER - 5.35, CORNER - 4])))
    there = last_forecast(routes.placed(elsewhere), end, end - start).best
    here = last_forecast(routes, CORNER - 4).best
    assert FRAME.project(*elsewhere.unproject(there)) == pytest.approx(here, abs=0.05)


def test_the_one_walker_who_goes_straight_on_is_still_warned(routes):
    pit = Hazard(1, "pit", shapely.Point(CORNER.real + 12, CORNER.imag))
    events = run(monitor_with(pit, model=routes), moving(WORKER, CORNER - 50, 1.35, 45))
    assert first_time_s(events, "danger") - first_time_s(events, "warning") >= 3


def test_routes_that_the_latest_tracks_no_longer_follow_are_not_promoted():
    before, after = corner_walks(25, seed=0), corner_walks(5, seed=1, turn=-1j, start_s=2500)
    recording = lay_out(before)[0]
    later = with_fixes_of(recording, after)
    both = replace(
        recording,
        devices=np.append(recording.devices, later.devices),
        fixes=np.vstack([recording.fixes, later.fixes]),
    )
    learnt = learn_routes(both, on_one_clock=True)
    assert not learnt.against(learnt.model.general).challenger_wins
