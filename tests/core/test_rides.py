"""WORKER scans into MACHINE, the dumper. MATE is on foot unless a test says otherwise."""

import math

import pytest

from banksman.core.device import is_parked
from tests.support.scenes import (
    CARRIED,
    MACHINE,
    MATE,
    OTHER,
    OTHER_CARRIED,
    WORKER,
    Day,
    along,
    boards,
    does,
    fix,
    heartbeats,
    monitor_with,
    moving,
    path,
    pit,
)

PHONE = {"accuracy_m": 5}
IN_THE_CAB = ("riding", None)
# Twenty seconds in the cab, then east on foot.
WALKS_OFF = path(0, (0, 20), (1.4, 40))


def tracker(is_tracked, positions):
    return along(MACHINE, positions, **PHONE) if is_tracked else []


tracked_or_not = pytest.mark.parametrize("is_tracked", [True, False], ids=["tracked", "untracked"])


class TestAnOperatorWhoWalksOff:
    @tracked_or_not
    @pytest.mark.parametrize("pit_m", [16, 30, 50])
    def test_is_warned_of_a_pit(self, is_tracked, pit_m):
        streams = tracker(is_tracked, [0] * 60), along(WORKER, WALKS_OFF, **PHONE)
        day = Day(monitor_with(CARRIED, pit(pit_m + 0j)), boards(WORKER), *streams)
        assert IN_THE_CAB in day.reply(WORKER, 19).mutes
        assert day.hears_in_time(WORKER, 20 + (pit_m - 5) / 1.4, "pit")

    @tracked_or_not
    def test_during_a_dropout_is_warned_on_their_return(self, is_tracked):
        seen = [each for each in along(WORKER, WALKS_OFF, **PHONE) if not 20 <= each.time_s < 43]
        streams = tracker(is_tracked, [0] * 60), seen
        day = Day(monitor_with(CARRIED, pit(50 + 0j)), boards(WORKER), *streams)
        assert day.hears_in_time(WORKER, 20 + 45 / 1.4, "pit")

    @tracked_or_not
    def test_leaves_the_hazard_where_the_machine_stands(self, is_tracked):
        streams = tracker(is_tracked, [0] * 60), along(WORKER, WALKS_OFF, **PHONE)
        mate = moving(MATE, -30, 1.4, 20, first_s=40)
        day = Day(monitor_with(CARRIED), boards(WORKER), *streams, mate)
        assert day.hears_in_time(MATE, 40 + 20 / 1.4, "dumper")

    @tracked_or_not
    @pytest.mark.parametrize("stops_at_m", [0, 4, 40])
    def test_is_warned_of_another_machine_and_so_is_its_cab(self, is_tracked, stops_at_m):
        walk = path(0, (0, 10), (stops_at_m / 30, 30), (0, 40))
        lorry = moving(OTHER, stops_at_m - 90j, 3j, 40, first_s=40, **PHONE)
        streams = tracker(is_tracked, [0] * 80), along(WORKER, walk, **PHONE), lorry
        day = Day(monitor_with(CARRIED, OTHER_CARRIED), boards(WORKER), *streams)
        assert day.hears_in_time(WORKER, 69, "lorry")
        assert day.hears_in_time(OTHER, 69, "lorry")

    def test_from_a_tracked_machine_ends_the_ride(self):
        streams = tracker(True, [0] * 60), along(WORKER, WALKS_OFF, **PHONE)
        day = Day(monitor_with(CARRIED), boards(WORKER), *streams)
        assert day.endings == [(WORKER, "walked_off")]
        assert day.alarms_s(WORKER) == []

    def test_and_goes_home_leaves_the_machine_behind(self):
        streams = along(WORKER, WALKS_OFF, **PHONE), does(WORKER, "end_shift", 61)
        day = Day(monitor_with(CARRIED), boards(WORKER), *streams, [fix(MATE, 900, 3)])
        assert day.reply(MATE, 900).alarms == {"dumper": "danger"}


class TestSomeoneInTheCab:
    @tracked_or_not
    def test_drives_stops_and_sits_in_a_zone_for_people_in_silence(self, is_tracked):
        drive = path(-80, (4, 19), (2, 2), (0, 60))
        streams = tracker(is_tracked, drive), along(WORKER, drive + 1j, **PHONE)
        day = Day(monitor_with(CARRIED, pit(0j, 10)), boards(WORKER), *streams)
        assert day.alarms_s(WORKER) == day.endings == []
        assert all(reply.mutes == [IN_THE_CAB] for reply in day.replies[WORKER][3:])

    def test_of_a_tracked_machine_may_creep_in_silence(self):
        creep = path(-20, (0, 15), (0.7, 40), (0, 10))
        streams = tracker(True, creep), along(WORKER, creep + 3j, **PHONE)
        day = Day(monitor_with(CARRIED, pit(0j, 10)), boards(WORKER), *streams)
        assert day.alarms_s(WORKER) == []

    @tracked_or_not
    def test_passes_another_machine_at_speed_in_silence(self, is_tracked):
        drive = path(-100, (5, 40))
        streams = tracker(is_tracked, drive), along(WORKER, drive), along(OTHER, 5j - drive)
        day = Day(monitor_with(CARRIED, OTHER_CARRIED), boards(WORKER), *streams)
        assert day.alarms_s(WORKER) == day.alarms_s(OTHER) == []

    def test_whose_phone_drops_out_on_the_move_is_not_run_over(self):
        drive = path(0, (3, 60))
        phone = [each for each in along(WORKER, drive, **PHONE) if not 20 <= each.time_s < 32]
        streams = tracker(True, drive), phone, heartbeats(WORKER, 20.5, 11)
        day = Day(monitor_with(CARRIED), boards(WORKER), *streams)
        assert day.alarms_s(WORKER) == day.alarms_s(MACHINE) == day.endings == []

    @tracked_or_not
    def test_hears_what_the_machine_would(self, is_tracked):
        drive = path(-60, (3, 25))
        streams = tracker(is_tracked, drive), along(WORKER, drive), moving(MATE, 0, 0, 25)
        day = Day(monitor_with(CARRIED), boards(WORKER), *streams)
        assert day.hears_in_time(WORKER, 19, "dumper")
        assert day.hears_in_time(MATE, 19, "dumper")

    def test_who_scans_again_after_crawling_is_taken_to_be_in_it(self):
        crawl = along(WORKER, path(0, (1, 30), (0, 20)), **PHONE)
        streams = boards(WORKER), crawl, boards(WORKER, time_s=39.5), [fix(MATE, 48, 0)]
        day = Day(monitor_with(CARRIED), *streams)
        assert day.reply(WORKER, 39).mutes == [("riding", "dumper")]
        assert day.reply(WORKER, 40).mutes == [IN_THE_CAB]
        assert day.reply(MATE, 48).alarms == {}

    @pytest.mark.parametrize("speed_mps", [0.6, 2])
    def test_who_has_got_down_unscanned_is_warned_when_it_backs_onto_them(self, speed_mps):
        streams = tracker(True, path(0, (0, 30), (-speed_mps, 30))), moving(WORKER, -12, 0, 60)
        day = Day(monitor_with(CARRIED), boards(WORKER, role="passenger"), *streams)
        assert day.alarms_s(WORKER)[0] > 30
        assert day.hears_in_time(WORKER, 30 + 12 / speed_mps)
        assert day.hears_in_time(MACHINE, 30 + 12 / speed_mps)


class TestAfterScanningOut:
    @tracked_or_not
    def test_they_climb_down_and_walk_clear_in_silence(self, is_tracked):
        streams = tracker(is_tracked, [0] * 60), along(WORKER, WALKS_OFF, **PHONE)
        day = Day(monitor_with(CARRIED), boards(WORKER), does(WORKER, "leave", 19.5), *streams)
        assert day.alarms_s(WORKER) == []
        assert day.reply(WORKER, 22).mutes == [("just_left", "dumper")]
        assert is_parked(day.monitor.devices[MACHINE])

    @tracked_or_not
    def test_they_are_warned_when_the_relief_drives_at_them(self, is_tracked):
        drive, walk = path(0, (0, 40), (2, 15)), path(0, (0, 10), (1, 16), (0, 30))
        actions = boards(WORKER) + does(WORKER, "leave", 9.5) + boards(MATE, time_s=29.5)
        relief = along(MATE, drive[29:], first_s=29)
        day = Day(
            monitor_with(CARRIED), actions, tracker(is_tracked, drive), relief, along(WORKER, walk)
        )
        assert day.hears_in_time(WORKER, 47, "dumper")
        assert day.hears_in_time(MATE, 47, "dumper")

    def test_an_untracked_machine_warns_them_again_after_two_minutes(self):
        streams = boards(WORKER), does(WORKER, "leave", 9.5), moving(WORKER, 0, 0, 140)
        assert Day(monitor_with(CARRIED), *streams).alarms_s(WORKER)[0] == 130


class TestSomeoneWhoNeverScanned:
    @pytest.mark.parametrize("ahead_m", [6, 9, 13])
    def test_and_runs_ahead_of_a_dumper_is_warned_when_they_fall(self, ahead_m):
        runner = along(WORKER, path(ahead_m, (3.2, 20), (0, 10)), **PHONE)
        day = Day(monitor_with(CARRIED), moving(MACHINE, 0, 3.2, 30, **PHONE), runner)
        assert not any(reply.mutes for reply in day.replies[WORKER])
        for device in (WORKER, MACHINE):
            assert {22, 23}.issubset(day.alarms_s(device))

    def test_and_rides_on_it_is_muted_only_while_they_keep_its_pace(self):
        rider = along(WORKER, path(2j, (5, 20), (0, 5)))
        day = Day(monitor_with(CARRIED), moving(MACHINE, 0, 5, 25), rider)
        assert day.alarms_s(WORKER)[:5] == [0, 1, 2, 3, 21]
        assert day.reply(WORKER, 10).mutes == [("riding", "dumper")]


DRIVE = path(-60, (0, 10), (3, 25))
BAD_TRACKERS = {
    "poor": along(MACHINE, DRIVE + 40j, accuracy_m=65),
    "low accuracy": along(MACHINE, DRIVE + 40j, accuracy_m=45),
    "repeats its fix": [fix(MACHINE, 0, -60)._replace(received_s=t) for t in range(35)],
    "stamps it anew": moving(MACHINE, -60, 0, 35),
    "heartbeats": [fix(MACHINE, 0, -60), *heartbeats(MACHINE, 1, 34)],
}


@pytest.mark.parametrize("fault", BAD_TRACKERS)
def test_a_bad_tracker_gives_way_to_the_operators_phone(fault):
    streams = BAD_TRACKERS[fault], along(WORKER, DRIVE, **PHONE), moving(MATE, 0, 0, 35)
    day = Day(monitor_with(CARRIED), boards(WORKER), *streams)
    assert day.hears_in_time(MATE, 29, "dumper")
    assert day.hears_in_time(WORKER, 29, "dumper")
    assert (day.reply(WORKER, 25).reason, day.endings) == (None, [])


def test_a_good_tracker_is_followed_and_the_phone_lends_nothing():
    day = Day(monitor_with(CARRIED), boards(WORKER), tracker(True, DRIVE), along(WORKER, DRIVE))
    assert day.lent == []


def test_an_operator_is_told_when_their_machine_is_not_tracked():
    drift = along(WORKER, path(0, (0, 5), (1.4, 13), (0, 10)))
    day = Day(monitor_with(CARRIED), boards(WORKER), tracker(True, [0] * 18), drift)
    assert [day.reply(WORKER, t).reason for t in (10, 25)] == [None, "machine_not_tracked"]


class TestACode:
    @tracked_or_not
    @pytest.mark.parametrize("is_seen_first", [True, False])
    def test_from_afar_takes_nothing(self, is_tracked, is_seen_first):
        afar = moving(MATE, 900, 0, 20, first_s=5 if is_seen_first else 11)
        streams = tracker(is_tracked, [0] * 30), moving(WORKER, 0, 0, 30), afar
        day = Day(monitor_with(CARRIED), boards(WORKER), boards(MATE, time_s=10.5), *streams)
        assert day.endings == [(MATE, "too_far")]
        assert day.monitor.devices[MACHINE].fix.position == 0
        assert day.reply(WORKER, 29).mutes == [IN_THE_CAB]
        assert not any(reply.mutes for reply in day.replies[MATE])

    def test_from_beside_the_machine_relieves_its_operator(self):
        streams = moving(WORKER, 0, 0, 20), moving(MATE, 15, 0, 20)
        day = Day(monitor_with(CARRIED), boards(WORKER), boards(MATE, time_s=10.5), *streams)
        assert day.endings == [(WORKER, "relieved")]
        assert day.reply(MATE, 19).mutes[0] == IN_THE_CAB
        assert IN_THE_CAB not in day.reply(WORKER, 19).mutes

    def test_finds_a_machine_that_was_moved_overnight(self):
        streams = [fix(MACHINE, 0, 0)], boards(WORKER, time_s=40_000), [fix(WORKER, 40_001, 900)]
        day = Day(monitor_with(CARRIED), *streams)
        assert (day.endings, day.monitor.devices[MACHINE].fix.position) == ([], 900)

    def test_ends_a_pause(self):
        actions = does(WORKER, "pause", 0, until_s=900) + boards(WORKER, time_s=5)
        day = Day(monitor_with(CARRIED), actions, moving(WORKER, 0, 0, 10))
        assert [day.reply(WORKER, t).reason for t in (4, 6)] == ["paused", None]


@pytest.mark.parametrize(("speed_mps", "reported_mps"), [(2, math.nan), (2.5, 0), (1, 1)])
def test_a_tracker_that_sticks_gives_way_on_a_slow_machine_too(speed_mps, reported_mps):
    stuck = moving(MACHINE, -30 * speed_mps, 0, 40, speed_mps=reported_mps)
    phone = along(WORKER, path(-30 * speed_mps, (0, 5), (speed_mps, 35)), **PHONE)
    day = Day(monitor_with(CARRIED), boards(WORKER), stuck, phone, moving(MATE, 0, 0, 40))
    assert day.hears_in_time(MATE, 34, "dumper")
    assert day.hears_in_time(WORKER, 34, "dumper")


class TestAMachineWithNoTracker:
    @pytest.mark.parametrize(
        "action",
        [does(WORKER, "leave", 40), boards(WORKER, OTHER, 40)],
        ids=["out", "into another"],
    )
    def test_stays_where_it_was_left_by_someone_who_scans_later(self, action):
        streams = along(WORKER, WALKS_OFF[:45], **PHONE), action, [fix(MATE, 50, -3)]
        day = Day(monitor_with(CARRIED), boards(WORKER), *streams)
        assert day.reply(MATE, 50).alarms == {"dumper": "danger"}

    def test_does_not_shelter_an_operator_who_runs_from_it(self):
        run = along(WORKER, path(0, (0, 10), (3.2, 10), (0, 20)), **PHONE)
        day = Day(monitor_with(CARRIED, pit(33 + 0j)), boards(WORKER), run, [fix(MATE, 35, 0)])
        assert day.hears_in_time(WORKER, 10 + 28 / 3.2, "pit")
        assert day.reply(WORKER, 39).alarms["pit"] == "danger"
        assert day.reply(MATE, 35).alarms == {"dumper": "danger"}

    def test_shelters_one_who_drives_on_at_that_pace(self):
        drive = along(WORKER, path(0, (0, 10), (3.2, 40), (0, 20)), **PHONE)
        day = Day(monitor_with(CARRIED, pit(128 + 0j)), boards(WORKER), drive, [fix(MATE, 60, 0)])
        assert day.alarms_s(WORKER) == day.alarms_s(MATE) == []

    def test_does_not_shelter_one_who_stops_in_a_pit_just_beside_it(self):
        walk = along(WORKER, path(0, (0, 20), (1.2, 5), (0, 30)), **PHONE)
        day = Day(monitor_with(CARRIED, pit(7 + 0j)), boards(WORKER), walk)
        assert day.alarms_s(WORKER, "pit")[-28:] == list(range(28, 56))

    def test_keeps_its_hazard_when_its_code_is_used_far_from_where_it_was_last_seen(self):
        streams = [fix(MACHINE, 0, 0)], boards(WORKER, time_s=1200), moving(WORKER, 900, 0, 9, 1201)
        day = Day(monitor_with(CARRIED), *streams, [fix(MATE, 1208, 3)])
        assert day.reply(MATE, 1208).alarms == {"dumper": "danger"}
        assert IN_THE_CAB not in day.reply(WORKER, 1208).mutes
