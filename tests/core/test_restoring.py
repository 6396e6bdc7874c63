import msgspec
import pytest

from banksman.core.device import is_parked
from banksman.core.inputs import in_order
from banksman.core.snapshot import Snapshot
from tests.support.restarts import restarted
from tests.support.scenes import (
    CARRIED,
    CIRCLE,
    MACHINE,
    MATE,
    WORKER,
    Day,
    along,
    boards,
    does,
    fix,
    monitor_with,
    moving,
    path,
    step,
)

whenever_it_was_saved = pytest.mark.parametrize("saved_s", [None, 3, 18, 29])


def after_a_restart(hazards, *streams, saved_s, at_s=30):
    old, inputs, packed = monitor_with(*hazards), in_order(*streams), None
    early = [each for each in inputs if saved_s and each.received_s <= saved_s]
    concluded = old.step(early, saved_s or -9).concluded
    if saved_s:
        packed = old.snapshot().to_bytes()
    concluded += old.step(inputs[len(early) :], at_s).concluded
    return restarted(old, monitor_with(*hazards), packed, inputs, concluded, at_s)


@whenever_it_was_saved
@pytest.mark.parametrize("poor_from_s", [27, 5])
def test_a_machine_whose_last_fixes_were_poor_is_still_a_hazard(saved_s, poor_from_s):
    machine = [fix(MACHINE, t, 0, accuracy_m=5 if t < poor_from_s else 90) for t in range(30)]
    monitor = after_a_restart([CARRIED], machine, saved_s=saved_s)
    assert Day(monitor, [fix(WORKER, 31, 3)]).alarms_s(WORKER) == [31]


@whenever_it_was_saved
def test_an_open_alert_carries_on_with_no_new_event(saved_s):
    monitor = after_a_restart([CIRCLE], moving(WORKER, 0, 0, 30), saved_s=saved_s)
    output = step(monitor, moving(WORKER, 0, 0, 5, first_s=31))
    assert (output.events, output.shift_events) == ([], [])
    assert [each.alert.id for each in monitor.state(WORKER, 35).alerts] == ["1-1-0"]


@whenever_it_was_saved
def test_an_operator_who_has_walked_off_and_their_machine_are_both_where_they_were(saved_s):
    walk = along(WORKER, path(0, (0, 2), (1.4, 27)))
    monitor = after_a_restart([CARRIED], boards(WORKER), walk, saved_s=saved_s)
    day = Day(monitor, [fix(WORKER, 31, 38), fix(MATE, 31, -3)])
    assert ("riding", None) not in day.reply(WORKER, 31).mutes
    assert day.alarms_s(MATE) == [31]


@whenever_it_was_saved
def test_parking_and_pauses_carry_on(saved_s):
    actions = boards(WORKER) + does(WORKER, "leave", 9.5) + does(WORKER, "pause", 20.5, until_s=99)
    monitor = after_a_restart([CARRIED], actions, moving(WORKER, 0, 0, 20), saved_s=saved_s)
    assert is_parked(monitor.devices[MACHINE])
    assert Day(monitor, [fix(WORKER, 31, 0)]).reply(WORKER, 31).reason == "paused"


def test_a_snapshot_from_a_newer_release_is_refused_with_the_cause():
    with pytest.raises(ValueError, match="needs a newer Banksman"):
        Snapshot.from_bytes(msgspec.msgpack.encode({"version": 2, "unknown": []}))
