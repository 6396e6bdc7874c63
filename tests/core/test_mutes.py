"""Each mute where it must hold, and where it must not."""

from typing import get_args

import numpy as np
import pytest
import shapely

from banksman.core.alerting.alerts import MuteReason
from banksman.core.alerting.mutes import BLANKET_MUTES, MUTES
from banksman.core.inputs import SiteChange
from banksman.core.site.hazards import Hazard
from banksman.core.site.rules import Area, SiteRules
from banksman.simulator.gps import position_error
from banksman.simulator.scenario import Gps
from tests.support.scenes import (
    CARRIED,
    CIRCLE,
    MACHINE,
    MATE,
    WORKER,
    Day,
    along,
    does,
    fix,
    heartbeats,
    monitor_with,
    moving,
    path,
)

CREW = SiteRules(permits={(WORKER, CARRIED.id)})
WALKWAY = SiteRules(areas=[Area(1, "walkway", shapely.box(-100, 6, 100, 12), "machines")])
PARKED = does(MACHINE, "end_shift", -1)


def driven(positions, speeds, **measured):
    """With true speeds reported, with none, or with the zero that some receivers give."""
    steps = np.diff(positions, prepend=positions[0])
    fixes = along(MACHINE, positions, accuracy_m=5, **measured)
    if speeds == "none":
        return fixes
    return [
        each._replace(speed_mps=abs(step) * (speeds == "true"), heading=step / (abs(step) or 1))
        for each, step in zip(fixes, steps.tolist(), strict=True)
    ]


however_it_reports = pytest.mark.parametrize("speeds", ["true", "none", "zero"])


def test_the_table_has_every_reason():
    assert {each.reason for each in (*MUTES, *BLANKET_MUTES)} == set(get_args(MuteReason))


class TestAParkedMachine:
    @however_it_reports
    @pytest.mark.parametrize("speed_mps", [0.2, 0.5, 0.8, 2])
    def test_that_tracks_onto_someone_sounds_in_time(self, speed_mps, speeds):
        machine = driven(path(0, (0, 30), (speed_mps, 70)), speeds)
        day = Day(monitor_with(CARRIED), PARKED, machine, moving(WORKER, 12, 0, 100))
        assert day.alarms_s(WORKER)[0] > 30
        # Its body reaches 4 m from its antenna.
        for device in (WORKER, MACHINE):
            assert day.hears_in_time(device, 30 + 8 / speed_mps + (speed_mps == 2))

    @pytest.mark.parametrize("speeds", ["none", "zero"])
    def test_that_stands_is_quiet_and_says_so(self, speeds):
        jitter = np.random.default_rng(0).normal(0, 0.15, (120, 2)) @ [1, 1j]
        day = Day(monitor_with(CARRIED), PARKED, driven(jitter, speeds), moving(WORKER, 6, 0, 120))
        assert day.alarms_s(WORKER) == []
        assert day.reply(WORKER, 60).mutes == [("parked", "dumper")]

    def test_whose_tracker_falls_silent_is_armed(self):
        streams = moving(MACHINE, 0, 0, 10), heartbeats(MACHINE, 10, 10), moving(WORKER, 6, 0, 40)
        assert Day(monitor_with(CARRIED), PARKED, *streams).alarms_s(WORKER)[0] == 25

    def test_that_is_driven_off_is_parked_no_longer(self):
        machine = along(MACHINE, path(0, (0, 5), (2, 10), (0, 30)))
        day = Day(monitor_with(CARRIED), PARKED, machine, [fix(WORKER, 44, 24)])
        assert [each.cause for each in day.concluded] == ["shift_ended", "driven_off"]
        assert day.alarms_s(WORKER) == [44]


class TestACrew:
    @however_it_reports
    @pytest.mark.parametrize("speed_mps", [0.5, 1.5])
    def test_and_the_cab_hear_when_it_reverses_onto_them(self, speed_mps, speeds):
        machine = driven(path(0, (0, 30), (-speed_mps, 20)), speeds)
        day = Day(monitor_with(CARRIED, rules=CREW), machine, moving(WORKER, -9, 0, 50))
        assert day.alarms_s(WORKER)[0] > 30
        for device in (WORKER, MACHINE):
            assert day.hears_in_time(device, 30 + 8 / speed_mps)
        assert [(e.heard.label, e.mute) for e in day.events[:2]] == [
            ("buffer", "crew"),
            ("danger", None),
        ]

    def test_is_quiet_beside_it_and_as_it_drives_away_and_both_are_shown_that(self):
        machine = driven(path(0, (0, 30), (2, 20)), "true")
        day = Day(monitor_with(CARRIED, rules=CREW), machine, moving(WORKER, -7, 0, 50))
        assert day.alarms_s(WORKER) == day.alarms_s(MACHINE) == []
        assert day.reply(WORKER, 9).mutes == day.reply(MACHINE, 9).mutes == [("crew", "dumper")]
        assert day.events[-1].mute == "crew"

    def test_mutes_nobody_else(self):
        streams = moving(MACHINE, 0, 0, 5), moving(WORKER, -7, 0, 5), moving(MATE, 7, 0, 5)
        day = Day(monitor_with(CARRIED, rules=CREW), *streams)
        assert day.alarms_s(MATE) == [0, 1, 2, 3, 4]

    def test_is_warned_once_the_machine_is_no_longer_seen(self):
        streams = moving(MACHINE, 0, 0, 10), moving(WORKER, -7, 0, 30)
        assert Day(monitor_with(CARRIED, rules=CREW), *streams).alarms_s(WORKER)[0] == 15


class TestAWalkway:
    @however_it_reports
    @pytest.mark.parametrize(
        ("start", "velocity"), [(-60 + 9j, 3), (-51j, 3j), (-1j, 0.5j)], ids=["on", "at", "creeps"]
    )
    def test_is_no_shelter_from_a_machine_that_drives_onto_it(self, start, velocity, speeds):
        machine = driven(path(start, (velocity, 25)), speeds)
        day = Day(monitor_with(CARRIED, rules=WALKWAY), machine, moving(WORKER, 9j, 0, 25))
        for device in (WORKER, MACHINE):
            assert day.hears_in_time(device, 20 - 4 / abs(velocity))

    def test_shelters_from_one_that_passes_beyond_the_barrier(self):
        machine = driven(path(-60 + 2j, (3, 40)), "true")
        day = Day(monitor_with(CARRIED, rules=WALKWAY), machine, moving(WORKER, 9j, 0, 40))
        assert day.alarms_s(WORKER) == day.alarms_s(MACHINE) == []
        assert day.reply(WORKER, 20).mutes == [("sheltered", "dumper")]

    def test_shelters_until_the_worker_turns_off_it(self):
        walk = along(WORKER, path(-42 + 9j, (1.4, 30), (-1.4j, 4)))
        day = Day(monitor_with(CARRIED, rules=WALKWAY), moving(MACHINE, 0, 0, 35), walk)
        assert 30 < day.alarms_s(WORKER)[0] <= 32

    def test_is_no_shelter_from_a_pit(self):
        assert Day(monitor_with(CIRCLE, rules=WALKWAY), [fix(WORKER, 0, 9j)]).alarms_s(WORKER) == [
            0
        ]


def test_a_permit_mutes_from_its_grant_until_its_withdrawal():
    permitted = SiteRules(permits={(WORKER, CIRCLE.id)})
    changes = (
        SiteChange(received_s=2.5, rules=permitted),
        SiteChange(received_s=5.5, rules=SiteRules()),
    )
    day = Day(monitor_with(CIRCLE), changes, moving(WORKER, 0, 0, 8))
    assert day.alarms_s(WORKER) == [0, 1, 2, 6, 7]
    assert day.reply(WORKER, 4).mutes == [("permit", "pit")]


def test_a_pause_and_a_trial_are_shown_as_mutes():
    day = Day(monitor_with(CIRCLE), does(WORKER, "pause", 1.5, until_s=4), moving(WORKER, 0, 0, 6))
    assert day.alarms_s(WORKER) == [0, 1, 4, 5]
    assert day.reply(WORKER, 3)[1:] == ("paused", {}, [("paused", None)])
    day = Day(monitor_with(CIRCLE, rules=SiteRules(is_trial=True)), [fix(WORKER, 0, 0)])
    assert (day.reply(WORKER, 0)[2:], day.incidents) == (({}, [("trial", None)]), {})


class TestTimeAloneMutesNothing:
    TRENCH = Hazard(1, "trench", shapely.LineString([(0, -50), (0, 50)]), radius_m=0.75)

    @pytest.mark.parametrize("seed", range(4))
    def test_someone_who_has_worked_beside_a_trench_is_warned_of_walking_in(self, seed):
        true = path(20, (-1, 17), (0, 600), (-0.5, 30))
        seen = true + position_error(Gps(), len(true), np.random.default_rng(seed))
        day = Day(monitor_with(self.TRENCH), along(WORKER, seen, accuracy_m=5))
        inside_s = np.flatnonzero(abs(seen.real) <= 0.75).tolist()
        assert max(inside_s) > 600 or seen[600].real < 0
        assert set(inside_s) <= set(day.alarms_s(WORKER))

    def test_a_machine_that_has_stood_beside_someone_sounds_as_it_creeps_over_them(self):
        machine = along(MACHINE, path(-30, (2, 11), (-2, 5), (0, 600), (0.3, 70)))
        day = Day(monitor_with(CARRIED), machine, moving(WORKER, 0, 0, 686))
        assert not any(100 < time_s < 616 for time_s in day.alarms_s(WORKER))
        assert day.hears_in_time(WORKER, 616 + 14 / 0.3)


def test_an_entry_that_was_heard_is_not_excused_by_a_later_permit():
    walk = along(WORKER, path(20, (-1.5, 10), (1.5, 8), (0, 10), (1.5, 25)))
    permit = SiteChange(received_s=22, rules=SiteRules(permits={(WORKER, CIRCLE.id)}))
    ended = Day(monitor_with(CIRCLE), walk, [permit]).events[-1]
    assert (ended.outcome, ended.mute) == ("entered", None)
