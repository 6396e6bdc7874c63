from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from banksman.core.site.hazards import Hazard
from banksman.core.tracking.fixes import Fix
from banksman.ml.forecasters.catalogue import DEFAULT_MODEL
from tests.support.scenes import (
    CARRIED,
    CIRCLE,
    MACHINE,
    OTHER,
    WORKER,
    box,
    first_time_s,
    fix,
    in_order,
    levels,
    monitor_with,
    moving,
    run,
)

CORRIDOR = Hazard(1, "trench", shapely.LineString([(0, -500), (0, 500)]), radius_m=2)


def lead_s(events):
    return first_time_s(events, "danger") - first_time_s(events, "warning")


@pytest.mark.parametrize("model", [DEFAULT_MODEL, "hmm", "polynomial"])
@pytest.mark.parametrize("hazard", [CIRCLE, CORRIDOR, box(-5, -20, 5, 20)], ids=lambda h: h.name)
def test_walking_through_a_hazard_is_one_alert_with_a_warning_in_time(hazard, model):
    events = run(monitor_with(hazard, model=model), moving(WORKER, -50, 1.4, 80))
    assert lead_s(events) >= 3
    assert len({event.alert_id for event in events}) == 1
    assert levels(events).count("danger") == 1
    assert (events[-1].level.label, events[-1].outcome) == ("clear", "entered")


def test_passing_through_the_buffer_zone_is_logged_quietly():
    events = run(monitor_with(CIRCLE), moving(WORKER, -50 + 18j, 1.4, 80))
    assert (levels(events), events[-1].outcome) == (["buffer", "clear"], "no_entry")


def test_starting_up_while_standing_in_a_buffer_zone_is_quiet():
    assert levels(run(monitor_with(CIRCLE), moving(WORKER, 15, 0, 20, accuracy_m=5))) == ["buffer"]


def test_a_hole_in_a_polygon_is_outside_it():
    ring = shapely.box(-90, -90, 90, 90).difference(shapely.box(-40, -40, 40, 40))
    monitor = monitor_with(Hazard(1, "moat", ring, radius_m=0))
    assert run(monitor, moving(WORKER, 0, 0, 20)) == []
    assert lead_s(run(monitor, moving(WORKER, 0, 1.4, 35, first_s=20))) >= 3


@pytest.mark.parametrize("model", [DEFAULT_MODEL, "hmm"])
def test_a_worker_with_under_twelve_seconds_of_history_is_warned(model):
    assert lead_s(run(monitor_with(CIRCLE, model=model), moving(WORKER, -18, 1.4, 8))) >= 3


def test_irregular_fixes_still_warn_in_time():
    jitter_s = np.random.default_rng(0).uniform(-0.3, 0.3, 40)
    walk = [fix(WORKER, t + j, -50 + 1.4 * (t + j)) for t, j in enumerate(jitter_s) if t % 5 != 3]
    repeats = [each._replace(received_s=each.received_s + 0.2) for each in walk[::3]]
    assert lead_s(run(monitor_with(CIRCLE), walk, repeats)) >= 3


def test_one_jump_is_ignored_and_a_second_believed():
    monitor = monitor_with(CIRCLE)
    assert (
        run(monitor, moving(WORKER, 200, 0, 10), [fix(WORKER, 10, 0), fix(WORKER, 11, 200)]) == []
    )
    assert levels(run(monitor, moving(WORKER, 0, 0, 2, first_s=12))) == ["danger"]


def test_a_stray_first_fix_does_not_send_a_machine_flying():
    streams = [fix(MACHINE, 0, 90)], moving(MACHINE, 0, 0, 3, first_s=1), [fix(WORKER, 2.9, 5)]
    assert levels(run(monitor_with(CARRIED), *streams)) == ["danger"]


def test_a_truck_that_passes_through_between_fixes_is_recorded():
    pit = box(0, 0, 27, 22, applies_to="both")
    events = run(monitor_with(pit), [fix(MACHINE, 0, -7 + 11j), fix(MACHINE, 4, 34 + 11j)])
    assert "danger" in levels(events)


def test_a_forecast_that_leaps_a_thin_hazard_warns():
    edge = replace(CORRIDOR, radius_m=0.5, applies_to="machines")
    assert lead_s(run(monitor_with(edge), moving(MACHINE, -245, 10, 30))) >= 3


@pytest.mark.parametrize(
    ("applies_to", "warned"),
    [("people", {WORKER}), ("machines", {OTHER}), ("both", {WORKER, OTHER})],
)
@pytest.mark.parametrize("hazard", [CIRCLE, CARRIED], ids=["fixed", "carried"])
def test_a_hazard_applies_to_people_machines_or_both(hazard, applies_to, warned):
    at = 0 if hazard.carrier else 999
    fixes = [fix(MACHINE, 0, at), fix(WORKER, 0, 3), fix(OTHER, 0, -3)]
    assert {
        e.device for e in run(monitor_with(replace(hazard, applies_to=applies_to)), fixes)
    } == warned


def test_a_fast_machine_earns_a_warning_from_beyond_its_buffer_zone():
    events = run(monitor_with(CARRIED), moving(MACHINE, -200, 10, 22), moving(WORKER, 0, 0, 22))
    assert events[0].level.label == "warning"
    assert events[0].evidence.clearance_m > CARRIED.buffer_m
    assert lead_s(events) >= 3


def test_paths_that_cross_at_different_times_do_not_warn():
    machine, worker = moving(MACHINE, -160, 8, 45), moving(WORKER, -56j, 1.4j, 45)
    assert "warning" not in levels(run(monitor_with(CARRIED), machine, worker))
    on_time = moving(WORKER, -28j, 1.4j, 45)
    assert lead_s(run(monitor_with(CARRIED), machine, on_time)) >= 3


def test_a_silent_workers_alert_ends_as_unknown_not_as_safe():
    monitor = monitor_with(CIRCLE)
    events = run(monitor, moving(WORKER, -30, 1.4, 12), until_s=45)
    assert (levels(events)[-2:], events[-1].outcome) == (["warning", "clear"], "unknown")
    assert monitor.state(WORKER, 45).coverage == ("not_tracked", "signal_lost")


@pytest.mark.parametrize(
    ("speed_mps", "at", "warned"), [(4, 35j, True), (4, 55j, False), (0, 35j, False)]
)
def test_a_machine_that_falls_silent_on_the_move_grows_up_to_a_cap(speed_mps, at, warned):
    machine = moving(MACHINE, -9 * speed_mps, speed_mps, 10)
    events = run(monitor_with(CARRIED), machine, moving(WORKER, at, 0, 300))
    assert [(e.level.label, e.evidence.carrier_silent) for e in events] == [
        ("warning", True)
    ] * warned


def test_late_fixes_ring_no_phone():
    late = Fix(WORKER, received_s=300.5, time_s=0, position=0j)
    assert run(monitor_with(CIRCLE), moving(WORKER, 100, 0, 3, first_s=299), [late]) == []


def test_noise_at_the_edge_is_one_alert_that_does_not_flap():
    fixes = [fix(WORKER, t, 10 + 1.4 * (-1) ** (t + 1), accuracy_m=5) for t in range(60)]
    events = run(monitor_with(CIRCLE), fixes)
    assert levels(each for each in events if each.level is not each.before) == ["danger"]


def test_higher_sensitivity_warns_sooner():
    walk = moving(WORKER, -50, 1.4, 35, accuracy_m=5)
    hazards = [replace(CIRCLE, sensitivity=each) for each in ("low", "normal", "high")]
    low, normal, high = (lead_s(run(monitor_with(hazard), walk)) for hazard in hazards)
    assert 3 <= low < normal < high


@pytest.mark.parametrize(("accuracy_m", "warned"), [(0.5, False), (8, True)])
def test_a_near_pass_warns_only_if_the_fixes_could_be_that_far_wrong(accuracy_m, warned):
    machine = moving(MACHINE, -60 + 14j, 1.5, 70, accuracy_m=accuracy_m)
    worker = moving(WORKER, 0, 0, 70, accuracy_m=accuracy_m)
    assert ("warning" in levels(run(monitor_with(CARRIED), machine, worker))) == warned


def messy_site(seed):
    rng = np.random.default_rng(seed)
    fixes = []
    for device, speed_mps in [(WORKER, 1.4), (MACHINE, 3), (OTHER, 2)]:
        turns = rng.normal(0, 0.3, 120).cumsum()
        path = (speed_mps * np.exp(1j * turns)).cumsum()
        path += rng.normal(0, 10, 2) @ [1, 1j] - path[60]
        silent_from = rng.integers(0, 200)
        for t, at in enumerate(path):
            received_s, luck = t + rng.exponential(0.7), rng.random()
            if not silent_from <= t < silent_from + 25:
                jump = 80 * (luck > 0.97)
                fix = Fix(device, received_s, t + rng.uniform(0, 0.2), at + jump)
                fixes.append(Fix(device, received_s) if luck < 0.1 else fix)
    return in_order(fixes)


@given(
    st.integers(0, 10**6),
    st.lists(st.integers(0, 360), max_size=60),
    st.sampled_from([DEFAULT_MODEL, "hmm"]),
)
def test_batching_changes_no_event(seed, cuts, model):
    fixes = messy_site(seed)
    hazards = [box(-6, -6, 6, 6, applies_to="both"), replace(CARRIED, applies_to="both")]

    def events_of(batches):
        monitor, events = monitor_with(*hazards, model=model), []
        for batch, next_s in batches:
            events += monitor.step(batch, next_s).events
        return events, monitor.devices[WORKER].risk_factor_m or ()

    ends = sorted({min(cut, len(fixes)) for cut in cuts} | {len(fixes)})
    ticks_s = [fixes[end].received_s if end < len(fixes) else 200 for end in ends]
    batches = [fixes[start:end] for start, end in zip([0, *ends], ends, strict=False)]
    whole, whole_mu = events_of([(fixes, 200)])
    cut, cut_mu = events_of(zip(batches, ticks_s, strict=True))
    assert whole
    assert [e._replace(evidence=None) for e in cut] == [e._replace(evidence=None) for e in whole]
    chances = [[event.evidence.probability for event in events] for events in (cut, whole)]
    assert chances[0] == pytest.approx(chances[1], abs=1e-4)
    assert cut_mu == pytest.approx(whole_mu, abs=1e-4)
