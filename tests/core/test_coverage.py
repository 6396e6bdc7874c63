"""`warnings_on` is a claim that the fix just sent was judged, and can be counted on."""

import pytest
import shapely

from banksman.core.inputs import SenderNote
from banksman.core.site.rules import SiteRules
from banksman.core.tracking.fixes import GOOD_ACCURACY_M
from tests.support.scenes import (
    CARRIED,
    CIRCLE,
    MACHINE,
    WORKER,
    Day,
    fix,
    heartbeats,
    monitor_with,
    moving,
    run,
)

STANDING = moving(WORKER, 100, 0, 10)


@pytest.mark.parametrize(
    ("unusable", "reason"),
    [
        (fix(WORKER, 10, 100, accuracy_m=1400), "poor_fix"),
        (fix(WORKER, 10, 0), "poor_fix"),
        (fix(WORKER, 10, 300), "off_site"),
        (fix(WORKER, 86_400, 100)._replace(received_s=10), "clock_ahead"),
        (fix(WORKER, -20, 100)._replace(received_s=10), "catching_up"),
    ],
)
def test_a_fix_that_is_not_judged_turns_it_off_for_that_reply(unusable, reason):
    monitor = monitor_with(CIRCLE, rules=SiteRules(boundary=shapely.box(-200, -200, 200, 200)))
    day = Day(monitor, STANDING, [unusable, fix(WORKER, 11, 100)])
    assert [reply.reason for reply in day.replies[WORKER][9:]] == [None, reason, None]
    assert day.events == []


def test_a_fix_that_is_sent_again_does_not():
    again = [each._replace(received_s=9.5) for each in STANDING[-3:]]
    assert {
        reply.reason for reply in Day(monitor_with(CIRCLE), STANDING, again).replies[WORKER]
    } == {None}


@pytest.mark.parametrize("back_s", [2.5, 4, 30])
def test_no_fix_of_a_clock_that_steps_back_goes_unjudged_in_silence(back_s):
    walk = moving(WORKER, 30, -1.4, 22)
    stepped = [each._replace(time_s=each.time_s - back_s) for each in walk[14:]]
    day = Day(monitor_with(CIRCLE), walk[:14], stepped)
    assert day.reply(WORKER, 14).reason == "catching_up"
    assert all(each.reason or each.alarms == {"pit": "danger"} for each in day.replies[WORKER][15:])


@pytest.mark.parametrize(
    ("accuracy_m", "reason"), [(GOOD_ACCURACY_M, None), (30, "low_accuracy"), (49, "low_accuracy")]
)
def test_poor_gps_is_said_and_still_sounds(accuracy_m, reason):
    day = Day(monitor_with(CIRCLE), moving(WORKER, 0, 0, 3, accuracy_m=accuracy_m))
    assert day.reply(WORKER, 2)[1:3] == (reason, {"pit": "danger"})


def test_fixes_that_may_be_delayed_sound_with_coverage_off():
    note = SenderNote(device=WORKER, received_s=0, may_be_delayed=True)
    day = Day(monitor_with(CIRCLE), [note], [fix(WORKER, 0, 0)])
    assert day.reply(WORKER, 0)[1:3] == ("delayed", {"pit": "danger"})


def test_a_delay_of_four_seconds_costs_no_lead():
    walk = moving(WORKER, -50, 1.4, 35, accuracy_m=5)
    delayed = [each._replace(received_s=each.received_s + 4) for each in walk]
    prompt_s, delayed_s = (
        Day(monitor_with(CIRCLE), w).alarms_s(WORKER)[0] for w in (walk, delayed)
    )
    assert delayed_s <= prompt_s


@pytest.mark.parametrize(("grade", "reason"), [("phone", None), ("precise", "no_fix")])
@pytest.mark.parametrize("accuracy_m", [0.3, 4])
def test_heartbeats_cover_a_still_phone_but_no_precise_sensor(grade, reason, accuracy_m):
    streams = [fix(WORKER, 0, 50, accuracy_m=accuracy_m)], heartbeats(WORKER, 1, 20)
    assert Day(monitor_with(CIRCLE, grade=grade), *streams).reply(WORKER, 20).reason == reason


def test_heartbeats_hold_a_still_workers_place_for_longer_than_their_coverage():
    streams = [fix(WORKER, 0, 0)], heartbeats(WORKER, 1, 110)
    day = Day(monitor_with(CARRIED), *streams, moving(MACHINE, -100, 4, 30, first_s=80))
    assert [day.reply(WORKER, t).reason for t in (50, 70)] == [None, "no_fix"]
    assert day.hears_in_time(WORKER, 80 + 90 / 4)


def test_a_slow_reporter_keeps_one_alert_and_is_told_that_it_is_too_slow():
    monitor = monitor_with(CIRCLE)
    run(monitor, moving(WORKER, 200, 0, 90, every_s=30))
    day = Day(monitor, moving(WORKER, 0, 0, 150, first_s=90, every_s=30))
    assert (len(day.events), day.reply(WORKER, 210).reason) == (1, "slow_reporting")
