from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
import shapely

from banksman.core.operations.incidents import Incidents
from banksman.core.operations.risk_ranking import InterfaceCounter, Rating, rank
from banksman.core.operations.shifts import Shifts
from banksman.core.site.rules import Area, Ride, SiteRules
from banksman.core.site.schedule import Period, Schedule
from banksman.core.tracking.tracks import FixStatus
from tests.support.scenes import (
    CARRIED,
    CIRCLE,
    KINDS,
    MACHINE,
    OTHER,
    WORKER,
    fix,
    in_order,
    levels,
    monitor_with,
    moving,
    run,
)

AMSTERDAM = ZoneInfo("Europe/Amsterdam")
T = 1799740800  # a Tuesday, 09:00 in Amsterdam


def heard(events):
    return [event.heard.label for event in events if event.heard is not event.heard_before]


def test_someone_already_inside_is_alerted_when_the_schedule_starts():
    pit = replace(CIRCLE, schedule=Schedule((Period("09:00", "17:00", ("tue",)),), AMSTERDAM))
    [event] = run(monitor_with(pit), moving(WORKER, 0, 0, 70, first_s=T - 60))
    assert (event.level.label, event.time_s) == ("danger", T)


@pytest.mark.parametrize(
    ("moment", "covered"),
    [("03-27T23:00", True), ("03-28T05:59", True), ("03-28T06:00", False), ("03-27T05:00", False)],
)
def test_a_night_schedule_runs_past_midnight_and_a_change_of_clocks(moment, covered):
    time_s = datetime.fromisoformat(f"2027-{moment}").replace(tzinfo=AMSTERDAM).timestamp()
    assert Schedule((Period("22:00", "06:00", ("sat",)),), AMSTERDAM).covers(time_s) == covered


def test_a_coarse_fix_among_good_ones_raises_nothing_and_a_run_of_them_shows():
    monitor = monitor_with(CIRCLE)
    assert (
        run(
            monitor,
            [fix(WORKER, 0, 100j, accuracy_m=5)],
            moving(WORKER, 0, 0, 9, 1, accuracy_m=1400),
        )
        == []
    )
    assert monitor.state(WORKER, 9).coverage == ("not_tracked", "poor_fix")


def test_one_fix_from_the_future_does_not_shut_out_those_after_it():
    future = fix(WORKER, 86_400, 100)._replace(received_s=0.5)
    assert (
        levels(run(monitor_with(CIRCLE), [fix(WORKER, 0, 15), future, fix(WORKER, 1, 9)]))[-1]
        == "danger"
    )


def test_a_slow_reporter_keeps_one_alert_and_is_told_that_it_is_too_slow():
    monitor = monitor_with(CIRCLE)
    run(monitor, moving(WORKER, 200, 0, 90, every_s=30))
    assert levels(run(monitor, moving(WORKER, 0, 0, 150, first_s=90, every_s=30))) == ["danger"]
    assert monitor.state(WORKER, 210).coverage == ("not_tracked", "slow_reporting")


def test_a_passenger_is_recognised_by_moving_as_one_with_the_machine():
    events = run(monitor_with(CARRIED), moving(MACHINE, 0, 5, 30), moving(WORKER, 2j, 5, 30))
    assert (heard(events), events[-1].exemption) == (["danger", "buffer"], "riding")


def test_someone_who_has_left_a_machine_is_warned_of_it_again_after_two_minutes():
    monitor = monitor_with(CARRIED, rules=SiteRules(rides={WORKER: Ride(MACHINE, left_s=10)}))
    events = run(monitor, moving(MACHINE, 0, 0, 140), moving(WORKER, 3, 0, 140))
    assert [(event.heard.label, event.time_s) for event in events] == [
        ("buffer", 0),
        ("danger", 130),
    ]


def test_a_walkway_shields_from_machines_until_the_worker_turns_off_it():
    walkway = Area(1, "walkway", shapely.box(-100, 6, 100, 14), "machines")
    monitor = monitor_with(CARRIED, rules=SiteRules(areas=[walkway]))
    assert heard(run(monitor, moving(MACHINE, 0, 0, 30), moving(WORKER, -42 + 9j, 1.4, 30))) == [
        "buffer"
    ]
    events = run(
        monitor, moving(MACHINE, 0, 0, 5, first_s=30), moving(WORKER, 9j, -1.4j, 5, first_s=30)
    )
    assert heard(events) == ["danger"]
    assert events[-1].evidence.forecast[0].imag > 6


def test_a_parked_machine_is_quiet_and_re_arms_when_it_moves():
    monitor = monitor_with(CARRIED, rules=SiteRules(parked_since_s={MACHINE: -10}))
    assert heard(run(monitor, moving(MACHINE, 0, 0, 20), moving(WORKER, 8, 0, 20))) == ["buffer"]
    output = monitor.step(
        in_order(moving(MACHINE, 0, 1.5, 15, first_s=20), moving(WORKER, 8, 0, 15, first_s=20)), 35
    )
    assert (heard(output.events), output.driven_off) == (["danger", "buffer"], [MACHINE])
    assert output.events[0].time_s <= 23


def test_a_machine_that_leaves_the_site_stops_being_a_hazard():
    monitor = monitor_with(CARRIED, rules=SiteRules(boundary=shapely.box(-99, -99, 50, 99)))
    run(monitor, moving(MACHINE, 0, 4, 25))
    assert run(monitor, moving(WORKER, 45, 0, 30, first_s=25)) == []


def changes(shifts, statuses_by_time, until_s):
    events = []
    for second in range(until_s):
        if status := statuses_by_time(second):
            events += shifts.observe([fix(WORKER, second, 0)], [status])
        events += shifts.tick(second, SiteRules(), {})
    return [(event.change, event.time_s) for event in events]


def test_a_shift_starts_on_arrival_and_ends_on_leaving():
    events = changes(
        Shifts(), lambda t: FixStatus.LIVE if 10 <= t < 100 else FixStatus.OFF_SITE, 400
    )
    assert events == [("started", 10), ("left_site", 161)]


def test_a_phone_left_in_the_cabin_ends_at_the_limit_and_starts_no_new_shift():
    events = changes(
        Shifts(longest_s=100), lambda t: FixStatus.LIVE if t < 300 or t > 1000 else None, 1010
    )
    assert events == [("started", 0), ("time_limit", 101), ("started", 1001)]


def test_entries_into_one_hazard_within_a_quarter_of_an_hour_are_one_incident():
    incidents, monitor = Incidents(), monitor_with(CIRCLE)
    for first_s in (0, 300, 2000):
        incidents.observe_alerts(run(monitor, moving(WORKER, -40, 1.4, 70, first_s=first_s)))
    assert [(each.kind, each.ongoing) for each in incidents.take_changed()] == [
        ("danger", set())
    ] * 2


def test_interfaces_are_counted_by_pairs_and_ranked_by_rpn():
    crossing, counter = Area(7, "intersection", shapely.box(-10, -10, 10, 10)), InterfaceCounter()
    types = {WORKER: "worker", MACHINE: "dumper", OTHER: "dumper", 4: "worker"}
    passes = [
        moving(device, -40, 4, 20, first_s=first_s)
        for device, first_s in [(MACHINE, 0), (OTHER, 1), (MACHINE, 60)]
    ]
    for each in in_order(moving(WORKER, 0, 0, 90), moving(4, 1, 0, 30), *passes):
        counter.observe([each], [crossing], KINDS | {4: "worker"}, types)
    assert counter.counts == {(7, "dumper / worker"): 5, (7, "dumper / dumper"): 1}
    ranked = rank(counter.counts, {(7, "dumper / dumper"): Rating(10, 10)})
    assert [(each.meeting[1], each.rpn) for each in ranked] == [
        ("dumper / dumper", 280),
        ("dumper / worker", 250),
    ]
