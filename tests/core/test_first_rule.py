"""Someone in danger hears an alarm, or can see that they will not: on random sites."""

from itertools import product

import numpy as np
import pytest

from banksman.core.tracking.fixes import Fix
from tests.support.chaos import HAZARDS, MACHINES, SECONDS, WORKERS, chaos
from tests.support.restarts import restarted
from tests.support.scenes import Day, Reply

SEEDS = range(25)
PIT, *CARRIED = HAZARDS
# From a machine's antenna to a metre beyond its body.
STRIKE_M = 3.0
# How far a machine can stray from its forecast before its next fix.
TURN_M = 4.5


def play(site, restart_s=None, saved_s=None):
    if restart_s is None:
        return Day(site.new_monitor(), site.inputs)
    _, new, rest = restart(site, restart_s, saved_s)
    return Day(new, rest)


def restart(site, restart_s, saved_s):
    """The monitor that stopped, the one that took over, and the inputs still to come."""
    old = site.new_monitor()
    before = [each for each in site.inputs if each.received_s <= restart_s]
    early = [each for each in before if each.received_s <= saved_s]
    concluded = old.step(early, saved_s).concluded
    packed = old.snapshot().to_bytes()
    concluded += old.step(before[len(early) :], restart_s).concluded
    new = restarted(old, site.new_monitor(), packed, before, concluded, restart_s)
    return old, new, site.inputs[len(before) :]


@pytest.fixture(scope="module")
def days():
    """Each site, played straight through and with a restart at a random instant."""
    played = []
    for seed in SEEDS:
        site, rng = chaos(seed), np.random.default_rng(seed)
        restart_s = rng.uniform(10, SECONDS - 30)
        played.append(
            (seed, site, play(site), play(site, restart_s, restart_s - rng.uniform(0, 6)))
        )
    return played


def good_seconds(site, device):
    """Those at which the device sent its true position, give or take its drift."""
    return {
        each.time_s
        for each in site.inputs
        if isinstance(each, Fix)
        and each.device == device
        and each.accuracy_m < 50
        and abs(each.position - site.true[device][int(each.time_s)]) < 1
    }


def test_a_live_fix_inside_a_zone_is_answered_with_an_alarm_a_mute_or_lost_coverage(days):
    checked = 0
    for seed, site, *both in days:
        seen = {device: good_seconds(site, device) for device in site.true}
        for worker, reply in ((w, r) for day in both for w in WORKERS for r in day.replies[w]):
            t = int(reply.time_s)
            here = site.true[worker][t]
            zones = [PIT] if abs(here - complex(PIT.core.x, PIT.core.y)) < PIT.radius_m - 1 else []
            zones += [
                each
                for each in CARRIED
                if {t - 2, t - 1, t} <= seen[each.carrier]
                and max(abs(here - site.true[each.carrier][t - 1 : t + 1])) < each.radius_m - TURN_M
            ]
            for zone in zones if t in seen[worker] else ():
                is_shown = reply.reason or any(of in (None, zone.name) for _, of in reply.mutes)
                assert reply.alarms.get(zone.name) == "danger" or is_shown, (seed, worker, t)
                checked += 1
    assert checked > 1000


def strikes(site):
    """A machine that has driven straight at someone on foot for 6 s, both tracked, reaches them."""
    seen = {device: good_seconds(site, device) for device in site.true}
    for worker in WORKERS:
        for hazard in CARRIED:
            machine = site.true[hazard.carrier]
            gap_m = abs(site.true[worker] - machine)
            for t in np.flatnonzero((gap_m[1:] <= STRIKE_M) & (gap_m[:-1] > STRIKE_M)) + 1:
                lead_up = range(t - 6, t + 1)
                steps = np.diff(machine[t - 6 : t + 1])
                if (
                    set(lead_up) <= seen[worker] & seen[hazard.carrier]
                    and not any(site.aboard[worker][each] for each in lead_up)
                    and abs(steps).min() >= 0.45
                    and ((site.true[worker][t - 1] - machine[t - 1]) * steps[-1].conj()).real > 0
                ):
                    yield worker, hazard, t


def keeps_pace(site, worker, machine, t):
    """Then GPS cannot tell someone who has scanned in and walks beside it from a rider."""
    own, theirs = (site.true[each][t - 1] - site.true[each][t - 5] for each in (worker, machine))
    return abs(own - theirs) < 0.6 * max(abs(own), abs(theirs))


def test_a_moving_machine_about_to_strike_someone_on_foot_sounds_somewhere(days):
    checked = 0
    for seed, site, *both in days:
        for worker, hazard, t in strikes(site):
            for day in (each for each in both if each.replies[worker][0].time_s < t - 4):
                lead_up = [r for r in day.replies[worker] if t - 6 <= r.time_s < t + 1]
                if any(reply.reason == "paused" for reply in lead_up) or (
                    keeps_pace(site, worker, hazard.carrier, t)
                    and ("riding", None) in lead_up[-2].mutes
                ):
                    continue
                alarms_s = day.alarms_s(worker, hazard.name) + day.alarms_s(hazard.carrier)
                assert any(t - 3 <= time_s < t for time_s in alarms_s), (seed, worker, t)
                checked += 1
    assert checked > 30


def test_a_restart_at_any_instant_silences_no_alarm_that_is_sounding(days):
    checked = 0
    for seed, site, *_ in days:
        for restart_s in np.random.default_rng(seed).uniform(5, SECONDS, 6).tolist():
            old, new, _ = restart(site, restart_s, restart_s - 5)
            new.step([], restart_s)
            for device in site.true:
                before, after = (Reply.of(m.state(device, restart_s), 0) for m in (old, new))
                assert after.alarms == before.alarms, (seed, restart_s, device)
                checked += len(before.alarms)
    assert checked > 300


def test_a_restart_loses_no_danger_that_was_still_to_come(days):
    """It forecasts from a shorter past, so at a zone's edge it may be a second or two later."""
    checked = 0
    for seed, _, unbroken, resumed in days:
        for device in (*WORKERS, *MACHINES):
            replies = resumed.replies[device]
            expected = unbroken.replies[device][-len(replies) :]
            for at, hazard in product(range(len(replies) - 2), HAZARDS):
                if all(each.alarms.get(hazard.name) == "danger" for each in expected[at : at + 3]):
                    assert any(hazard.name in r.alarms for r in replies[at : at + 3]), (seed, at)
                    checked += 1
    assert checked > 1000


@pytest.mark.parametrize("seed", SEEDS[:10])
def test_batching_changes_no_event_of_any_kind(days, seed):
    _, site, one_by_one, _ = days[seed]
    whole = site.new_monitor().step(site.inputs, one_by_one.monitor.now_s)
    assert [e._replace(evidence=None) for e in whole.events] == [
        e._replace(evidence=None) for e in one_by_one.events
    ]
    assert whole.concluded == one_by_one.concluded
    assert {each.id: vars(each) for each in whole.incidents} == {
        key: vars(each) for key, each in one_by_one.incidents.items()
    }
