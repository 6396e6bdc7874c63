from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
import shapely

from banksman.core.operations.risk_ranking import InterfaceCounter, Rating, rank
from banksman.core.site.rules import Area, SiteRules
from banksman.core.site.schedule import Period, Schedule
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


def test_one_fix_from_the_future_does_not_shut_out_those_after_it():
    future = fix(WORKER, 86_400, 100)._replace(received_s=0.5)
    assert (
        levels(run(monitor_with(CIRCLE), [fix(WORKER, 0, 15), future, fix(WORKER, 1, 9)]))[-1]
        == "danger"
    )


def test_a_machine_that_leaves_the_site_stops_being_a_hazard():
    monitor = monitor_with(CARRIED, rules=SiteRules(boundary=shapely.box(-99, -99, 50, 99)))
    run(monitor, moving(MACHINE, 0, 4, 25))
    assert run(monitor, moving(WORKER, 45, 0, 30, first_s=25)) == []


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
