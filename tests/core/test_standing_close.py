"""Work beside a trench, whose near edge runs along y = 0."""

import math

import numpy as np
import pytest

from tests.support.scenes import CARRIED, MACHINE, WORKER, Day, along, box, monitor_with, path

TRENCH = box(-30, 0, 30, 1.5)
CLOSE = ("close", "box")


def seen(true_path, drift=0, reported=1.0):
    """`reported` scales the true speed: nothing for a receiver that holds it, NaN for none."""
    steps = np.diff(true_path, prepend=true_path[0]).tolist()
    return [
        each._replace(
            speed_mps=abs(step) * reported, heading=step / abs(step) if step else each.heading
        )
        for each, step in zip(along(WORKER, true_path + drift, accuracy_m=5), steps, strict=True)
    ]


def drifting_in_and_out(count):
    return 2j * (1 - np.cos(np.arange(count) * 2 * np.pi / 60))


def test_drift_does_not_sound_and_the_phone_shows_why():
    day = Day(monitor_with(TRENCH), seen(path(-3j, (0, 299)), drifting_in_and_out(300)))
    assert day.alarms_s(WORKER) == []
    assert day.reply(WORKER, 270).mutes == [CLOSE]
    assert day.incidents == {}


def test_with_no_speed_reported_each_drift_in_sounds():
    fixes = seen(path(-3j, (0, 299)), drifting_in_and_out(300), reported=math.nan)
    day = Day(monitor_with(TRENCH), fixes)
    assert {30, 90, 150, 210, 270}.issubset(day.alarms_s(WORKER))


@pytest.mark.parametrize("stands_s", [60, 3600])
def test_a_step_towards_it_sounds_at_once_however_long_they_have_stood(stands_s):
    day = Day(monitor_with(TRENCH), seen(path(-3j, (0, stands_s), (1j, 4))))
    assert day.alarms_s(WORKER) == [stands_s + each for each in (1, 2, 3, 4)]


@pytest.mark.parametrize("drift", [-2j, 2j, 7j], ids=["further", "nearer", "beyond"])
@pytest.mark.parametrize("velocity", [1j, 1, -1j])
def test_any_move_sounds_while_gps_cannot_tell_the_side(drift, velocity):
    day = Day(monitor_with(TRENCH), seen(path(-2.5j, (0, 60), (velocity, 3)), drift))
    assert next(time_s for time_s in day.alarms_s(WORKER) if time_s > 10) == 61


def test_a_shuffle_sounds_before_the_edge():
    day = Day(monitor_with(TRENCH), seen(path(-3j, (0, 60), (0.3j, 12))))
    assert day.hears_in_time(WORKER, 70)


@pytest.mark.parametrize("speed_mps", [0.25, 0.45])
@pytest.mark.parametrize("has_bearing", [True, False])
def test_a_very_slow_walk_is_not_standing(speed_mps, has_bearing):
    fixes = seen(path(-40j * speed_mps, (1j * speed_mps, 41)))
    fixes = [each if has_bearing else each._replace(heading=complex(math.nan)) for each in fixes]
    assert Day(monitor_with(TRENCH), fixes).hears_in_time(WORKER, 40)


def test_a_receiver_that_says_a_walker_stands_is_not_believed():
    day = Day(monitor_with(TRENCH), seen(path(-5j, (0, 60), (1.2j, 6)), reported=0))
    assert day.alarms_s(WORKER)[0] <= 64


def test_nor_is_one_that_says_so_of_an_uneven_walk():
    uneven = path(-6j, (0, 60), *[(1.2j, 1), (0.2j, 1)] * 5)
    assert Day(monitor_with(TRENCH), seen(uneven, reported=0)).hears_in_time(WORKER, 69)


@pytest.mark.parametrize(("speed_mps", "stands_s"), [(0.45, 12), (0.4, 60), (0.2, 60)])
def test_a_slow_walk_sounds_in_two_metres_if_the_speed_is_fairly_clean(speed_mps, stands_s):
    fixes = seen(path(-2j, (0, stands_s), (1j * speed_mps, 12)))
    for t in range(stands_s):
        fixes[t] = fixes[t]._replace(speed_mps=0.06 + 0.01 * (t % 3), heading=1j**t)
    day = Day(monitor_with(TRENCH), fixes)
    assert day.reply(WORKER, stands_s).mutes == [CLOSE]
    assert any(stands_s < t <= stands_s + 2 / speed_mps for t in day.alarms_s(WORKER))


def test_a_speed_that_sticks_does_not_hide_plain_strides():
    fixes = seen(path(-3j, (0, 30), (1j, 4)))
    fixes = [f._replace(speed_mps=0.1 + 0.01 * (min(t, 30) % 3)) for t, f in enumerate(fixes)]
    day = Day(monitor_with(TRENCH), fixes)
    assert day.alarms_s(WORKER)[0] == 32


def test_it_does_not_hold_for_someone_who_is_surely_inside():
    fixes = [f._replace(accuracy_m=0.1) for f in seen(path(-1j, (0, 20), (0.3j, 6)), reported=0)]
    assert Day(monitor_with(TRENCH), fixes).reply(WORKER, 26).alarms == {"box": "danger"}


def test_a_pause_in_a_walk_earns_no_mute():
    day = Day(monitor_with(TRENCH), seen(path(-15j, (1.2j, 10), (0, 40))))
    assert day.reply(WORKER, 25).mutes == []
    assert day.reply(WORKER, 35).mutes == [CLOSE]


def test_it_lapses_when_the_speed_stops_coming():
    fixes = seen(path(-3j, (0, 95)), drifting_in_and_out(96))
    fixes[88:] = [each._replace(speed_mps=math.nan) for each in fixes[88:]]
    assert Day(monitor_with(TRENCH), fixes).alarms_s(WORKER)[0] == 88


def test_someone_who_walks_in_and_lies_still_goes_on_hearing_it():
    day = Day(monitor_with(TRENCH), seen(path(-9.3j, (1j, 10), (0, 200))))
    assert day.alarms_s(WORKER)[-200:] == list(range(11, 211))


@pytest.mark.parametrize("speed_mps", [0.5, 3])
def test_a_machine_that_comes_to_them_sounds(speed_mps):
    machine = along(MACHINE, path(-13, (0, 60), (speed_mps, 26)), accuracy_m=5)
    day = Day(monitor_with(CARRIED), machine, seen(path(0, (0, 86))))
    assert day.reply(WORKER, 59).mutes == [("close", "dumper")]
    assert day.hears_in_time(WORKER, 60 + 13 / speed_mps)


class TestSupervisors:
    def test_are_asked_about_a_walk_into_it(self):
        day = Day(monitor_with(TRENCH), seen(path(-12.3j, (1.2j, 11), (-1.2j, 25))))
        assert len(day.incidents) == 1
        assert (day.events[-1].is_near_miss, day.events[-1].closest.is_uncertain) == (True, True)

    def test_are_not_asked_about_a_brief_drift_across_the_edge(self):
        drift = path(-2j, (0, 20), (0.3j, 8), (-0.3j, 90))
        day = Day(monitor_with(TRENCH), along(WORKER, drift, accuracy_m=5))
        assert (day.events[-1].outcome, day.events[-1].is_near_miss) == ("entered", False)
        assert day.incidents == {}

    def test_are_asked_when_someone_stays_in_it(self):
        drift = path(-2j, (0, 20), (0.3j, 8), (0, 25))
        assert len(Day(monitor_with(TRENCH), along(WORKER, drift, accuracy_m=5)).incidents) == 1
