import numpy as np
import pytest

from banksman.core.errors import InputError
from banksman.formats.places import lay_out
from banksman.simulator.gps import position_error
from banksman.simulator.scenario import Gps, load_scenario
from banksman.simulator.simulation import simulate


def true_steps(scenario, kind):
    [recording] = lay_out(simulate(load_scenario(scenario)).truth)
    positions = recording.positions()
    devices = [device for device, own in recording.kinds.items() if own == kind]
    return [np.diff(positions[recording.devices == device]) for device in devices]


@pytest.mark.parametrize(
    ("name", "fixes", "lat_sum", "lon_sum"),
    [
        ("paper", 3575, 0.18143, 0.16681),
        ("three-walks", 1200, 0.80292, 1.53609),
        ("busy-site", 164518, 14.57973, -45.18842),
    ],
)
def test_the_scored_scenarios_are_frozen(name, fixes, lat_sum, lon_sum):
    table = simulate(load_scenario(name)).tracks.fixes
    assert len(table) == fixes
    assert [(table["lat"] - 52).sum(), (table["lon"] - 5).sum()] == pytest.approx(
        [lat_sum, lon_sum], abs=1e-4
    )


def test_another_seed_gives_other_tracks():
    one, other = (simulate(load_scenario("paper", seed=seed)).truth.fixes for seed in (1, 2))
    assert not np.allclose(one["lat"], other["lat"], atol=1e-5, rtol=0)


def test_workers_stand_about_seventy_percent_of_the_time_and_never_leap():
    speeds_mps = np.abs(np.concatenate(true_steps("busy-site", "worker")))
    assert 0.65 < (speeds_mps < 0.4).mean() < 0.75
    assert speeds_mps.max() < 2.8


def test_machines_stop_and_reverse():
    [steps] = true_steps("paper", "machine")
    assert 0.05 < (np.abs(steps) < 0.1).mean() < 0.4
    assert steps.real.min() < -1.2 < 1.2 < steps.real.max()


def test_gps_error_drifts_and_jumps_like_a_phone_chip_in_open_sky():
    """Against RTK: mean 4.4 m; an axis moves 0.49 m in 1 s, 1.79 m in 10 s; 46 jumps an hour."""
    error = position_error(Gps(mean_error_m=4.4), 200_000, np.random.default_rng(0))
    assert np.abs(error).mean() == pytest.approx(4.4, rel=0.05)
    assert np.diff(error).real.std() == pytest.approx(0.49, rel=0.15)
    assert (error[10:] - error[:-10]).real.std() == pytest.approx(1.79, rel=0.15)
    assert 3600 * (np.abs(np.diff(error)) > 2).mean() == pytest.approx(46, rel=0.25)


def test_fixes_drop_out_and_arrive_late():
    tracks, truth, _, _ = simulate(load_scenario("paper"))
    assert 0.95 < len(tracks.fixes) / len(truth.fixes) < 1
    assert (tracks.fixes["received"] - tracks.fixes["t"]).median() == pytest.approx(0.2, abs=0.02)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[[workers]]\nname = "a"\nareas = ["yard"]', "no area called 'yard'"),
        ('[[workers]]\nname = "a"\nwlak = []', r"workers\[0\].wlak: is not a known field"),
        ("[[workers]", "not TOML.*line 3"),
    ],
)
def test_a_bad_scenario_names_the_cause(tmp_path, text, cause):
    path = tmp_path / "site.toml"
    path.write_text(f'name = "Site"\nduration_s = 60\n{text}\n')
    with pytest.raises(InputError, match=cause):
        load_scenario(str(path))


def test_the_earthworks_with_bodies_has_the_same_people_on_the_same_paths():
    plain, sized = (
        simulate(load_scenario(name, duration_s=120))
        for name in ("earthworks", "earthworks-bodies")
    )
    assert sized.truth.fixes[["t", "lat", "lon"]].equals(plain.truth.fixes[["t", "lat", "lon"]])
    assert all(each.body() for each in sized.hazards if each.carried_by)
    machines = sized.tracks.fixes.query("kind == 'machine'")
    assert machines["accuracy"].max() < 1
    ahead = machines.query("speed > 4")
    assert np.cos(np.radians(ahead["facing"] - ahead["bearing"])).mean() > 0.95
    assert machines.query("reversing == 1")["speed"].between(0, 2.6).all()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('based_on = "mars"', "based_on: must be one of"),
        ('based_on = "paper"\nmachine_types = {bus = "van"}', "no fleet called 'bus'"),
    ],
)
def test_a_scenario_cannot_build_on_what_is_not_there(tmp_path, line, message):
    (tmp_path / "own.toml").write_text(line)
    with pytest.raises(InputError, match=message):
        load_scenario(str(tmp_path / "own.toml"))
