"""A 9 m by 3 m dumper that faces east, unless a test says otherwise."""

import cmath
import math
from dataclasses import replace

import numpy as np
import pytest

from banksman.core.site.bodies import USUAL_BODIES, Body
from banksman.core.site.hazards import BODY_BUFFER_M, BODY_RADIUS_M, Hazard
from banksman.core.site.rules import SiteRules
from tests.support.scenes import (
    MACHINE,
    OTHER,
    WORKER,
    Day,
    along,
    box,
    monitor_with,
    moving,
    path,
)

DUMPER = Hazard(
    2,
    "dumper",
    radius_m=BODY_RADIUS_M,
    buffer_m=BODY_BUFFER_M,
    applies_to="both",
    carrier=MACHINE,
    body=USUAL_BODIES["dumper"],
)
LORRY = replace(DUMPER, id=3, name="lorry", carrier=OTHER)
EXCAVATOR = replace(DUMPER, name="excavator", body=USUAL_BODIES["excavator"])
PRECISE, PHONE, EAST = {"accuracy_m": 0.3}, {"accuracy_m": 5}, {"facing": 1 + 0j}


def precise(*hazards, **options):
    return monitor_with(*hazards, grade="precise", **options)


def sounds_s(day, device=WORKER):
    return [e.time_s for e in day.events if e.device == device and e.heard_before < 2 <= e.heard]


@pytest.mark.parametrize("signals", [{}, EAST], ids=["inferred", "reported"])
class TestADrive:
    @pytest.mark.parametrize("speed_mps", [1, 3, 8])
    @pytest.mark.parametrize("aside_m", [0, 2.3])
    def test_at_someone_is_heard_by_both(self, signals, speed_mps, aside_m):
        drive = moving(MACHINE, -5.5 - 25 * speed_mps, speed_mps, 26, **PRECISE, **signals)
        day = Day(precise(DUMPER), drive, moving(WORKER, 1j * aside_m, 0, 26, **PRECISE))
        assert day.hears_in_time(WORKER, 25)
        assert day.hears_in_time(MACHINE, 25)

    @pytest.mark.parametrize(
        ("clear_m", "kit", "is_quiet"), [(4, PRECISE, True), (4, PHONE, False), (18, PHONE, True)]
    )
    def test_past_them_is_quiet_if_gps_can_tell(self, signals, clear_m, kit, is_quiet):
        streams = (
            moving(MACHINE, -80, 4, 40, **kit, **signals),
            moving(WORKER, 1j * (1.5 + clear_m), 0, 40, **kit),
        )
        day = Day(monitor_with(DUMPER, grade="phone" if kit is PHONE else "precise"), *streams)
        assert (day.alarms_s(WORKER) == []) is is_quiet


def test_a_faster_machine_is_given_more_time_to_stop():
    def lead_s(speed_mps):
        drive = moving(MACHINE, -5.5 - 25 * speed_mps, speed_mps, 26, **PRECISE)
        return (
            25
            - Day(precise(DUMPER), drive, moving(WORKER, 0, 0, 26, **PRECISE)).alarms_s(WORKER)[0]
        )

    assert lead_s(12) >= lead_s(2) + 1


@pytest.mark.parametrize(
    ("body", "signals", "at", "is_quiet"),
    [
        (Body(9, 3), EAST, 3.5j, True),
        (Body(9, 3), EAST, 2j, False),
        (Body(9, 3), {}, 3.5j, False),  # it has never moved, so it may face any way
        (Body(9, 3), {}, 7j, True),
        (Body(9, 3, antenna_forward_m=3), EAST, -7, False),
        (Body(9, 3, antenna_forward_m=3), EAST, 4, True),
        (Body(6, 3, 4.5), EAST, 5j, False),
        (Body(6, 3, 4.5), EAST, 6.5j, True),
        (Body(6, 3, 4.5), EAST | {"ignition": 0}, 5j, True),
    ],
)
def test_one_that_stands_is_quiet_outside_its_body_and_swing(body, signals, at, is_quiet):
    streams = moving(MACHINE, 0, 0, 30, **PRECISE, **signals), moving(WORKER, at, 0, 30, **PRECISE)
    day = Day(precise(replace(DUMPER, body=body)), *streams)
    assert (day.alarms_s(WORKER) == []) is is_quiet


@pytest.mark.parametrize(("reported", "is_quiet"), [({}, False), ({"speed_mps": 0}, True)])
def test_one_whose_noise_would_hide_a_creep_sounds_further_out(reported, is_quiet):
    jitter = 0.3 * (-1) ** np.arange(60)
    streams = along(MACHINE, jitter, **PHONE, **EAST, **reported), moving(WORKER, 9, 0, 60, **PHONE)
    assert (
        {*range(40, 60)} <= set(Day(monitor_with(DUMPER), *streams).alarms_s(WORKER))
    ) != is_quiet


class TestSettingOff:
    @pytest.mark.parametrize("behind_m", [5, 12])
    @pytest.mark.parametrize("worker", [{}, {"speed_mps": 0}], ids=["no speed", "still"])
    @pytest.mark.parametrize("permits", [set(), {(WORKER, DUMPER.id)}], ids=["anyone", "crew"])
    def test_is_a_new_alarm_however_long_they_have_stood(self, behind_m, worker, permits):
        machine = along(MACHINE, path(0, (0, 200), (-1, 12)), **PRECISE, **EAST)
        streams = machine, moving(WORKER, -behind_m, 0, 212, **PRECISE, **worker)
        day = Day(precise(DUMPER, rules=SiteRules(permits=permits)), *streams)
        assert any(200 < time_s <= 203 for time_s in sounds_s(day))

    def test_in_reverse_gear_sounds_before_it_has_moved_and_says_behind(self):
        machine = moving(MACHINE, 0, 0, 20, reversing=0, **PRECISE, **EAST)
        machine += moving(MACHINE, 0, 0, 3, first_s=20, reversing=1, **PRECISE, **EAST)
        day = Day(precise(DUMPER), machine, moving(WORKER, -9, 0, 23, **PRECISE))
        assert day.alarms_s(MACHINE)[0] == 20
        assert day.events[-1].evidence.is_behind

    def test_forwards_is_not_behind(self):
        machine = moving(MACHINE, -40, 2, 16, reversing=0, **PRECISE, **EAST)
        day = Day(precise(DUMPER), machine, moving(WORKER, 0, 0, 16, **PRECISE))
        assert day.alarms_s(WORKER)
        assert not any(each.evidence.is_behind for each in day.events)

    def test_away_from_someone_is_quiet(self):
        machine = along(MACHINE, path(0, (0, 20), (2, 12)), **PRECISE, **EAST)
        assert (
            Day(precise(DUMPER), machine, moving(WORKER, -8, 0, 32, **PRECISE)).alarms_s(WORKER)
            == []
        )

    def test_to_slew_is_a_new_alarm_within_the_swing(self):
        angles = np.radians(20) * np.maximum(np.arange(70) - 60, 0)
        machine = moving(MACHINE, 0, 0, 70, **PRECISE)
        machine = [
            f._replace(facing=cmath.exp(1j * a)) for f, a in zip(machine, angles, strict=True)
        ]
        day = Day(precise(EXCAVATOR), machine, moving(WORKER, 4.5j, 0, 70, **PRECISE))
        assert any(60 < time_s <= 62 for time_s in sounds_s(day))


class TestTwoMachines:
    @pytest.mark.parametrize("towards", [-1, 1j, cmath.exp(2.4j)])
    def test_on_a_collision_course_warn_both_cabs(self, towards):
        streams = (
            moving(MACHINE, -100, 4, 24, **PRECISE),
            moving(OTHER, -100 * towards, 4 * towards, 24, **PRECISE),
        )
        day = Day(precise(DUMPER, LORRY), *streams)
        assert day.hears_in_time(MACHINE, 23.5)
        assert day.hears_in_time(OTHER, 23.5)

    @pytest.mark.parametrize(
        ("start", "speed_mps"), [(100 + 8j, -5), (-75, 5)], ids=["pass", "follow"]
    )
    def test_that_share_a_road_are_quiet(self, start, speed_mps):
        streams = (
            moving(MACHINE, -100, 5, 40, **PRECISE),
            moving(OTHER, start, speed_mps, 40, **PRECISE),
        )
        day = Day(precise(DUMPER, LORRY), *streams)
        once_both_are_known_s = 3
        assert max(day.alarms_s(MACHINE) + day.alarms_s(OTHER), default=0) < once_both_are_known_s


def test_its_nose_is_in_a_trench_before_its_antenna():
    trench = box(0, -30, 1.5, 30, applies_to="both")
    day = Day(precise(DUMPER, trench), moving(MACHINE, -24.5, 1, 22, **PRECISE))
    assert day.hears_in_time(MACHINE, 20, "box")
    assert day.reply(MACHINE, 21).alarms == {"box": "danger"}


def test_one_that_falls_silent_on_its_way_to_them_still_sounds():
    drive = moving(MACHINE, -60, 3, 9, **PRECISE)
    day = Day(precise(DUMPER), drive, moving(WORKER, 0, 0, 20, **PRECISE))
    assert day.hears_in_time(WORKER, 18)


@pytest.mark.parametrize(("ignition", "is_quiet"), [(1, False), (math.nan, False), (0, True)])
def test_one_that_falls_silent_as_it_stands_could_set_off_unseen(ignition, is_quiet):
    machine = moving(MACHINE, 0, 0, 9, ignition=ignition, **PRECISE, **EAST)
    day = Day(precise(DUMPER), machine, moving(WORKER, -8, 0, 20, speed_mps=0, **PRECISE))
    assert day.alarms_s(WORKER) == ([] if is_quiet else list(range(14, 20)))


def test_a_facing_that_its_travel_belies_is_not_believed():
    drive = along(MACHINE, path(-44, (2, 20), (0, 20)), facing=1j, **PRECISE)
    day = Day(precise(DUMPER), drive, moving(WORKER, 0, 0, 41, **PRECISE))
    assert day.reply(WORKER, 40).alarms == {"dumper": "danger"}


def test_its_closest_approach_is_to_the_body():
    streams = moving(MACHINE, -60, 3, 40, **PRECISE), moving(WORKER, 2.2j, 0, 40, **PRECISE)
    ended = Day(precise(DUMPER), *streams).events[-1]
    assert math.isclose(ended.closest.distance_m, 0.7, abs_tol=0.05)
    assert math.isclose(ended.closest.closing_mps, 3, abs_tol=0.3)
    assert (ended.is_near_miss, ended.closest.is_uncertain) == (True, False)
