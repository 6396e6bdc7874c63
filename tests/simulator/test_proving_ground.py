import math

import numpy as np
import pytest

from banksman.core.site.bodies import USUAL_BODIES
from banksman.ml.evaluation.scoring.strikes import Sounding, is_heard, lead_s
from banksman.simulator.proving.edge import stand_then_step
from banksman.simulator.proving.encounters import CLEAR_CASES, STRIKE_WITHIN_M, STRIKES
from banksman.simulator.proving.kits import kits_to_compare
from banksman.simulator.proving.receivers import PHONE_ERROR_M, Receiver
from banksman.simulator.proving.trials import stage_encounters
from tests.support.scenes import forecaster_named


@pytest.mark.parametrize("machine", USUAL_BODIES)
def test_strikes_strike_and_clear_cases_stay_clear(machine):
    body, rng = USUAL_BODIES[machine], np.random.default_rng(0)
    for kind, stage in (STRIKES | CLEAR_CASES).items():
        for _ in range(5 if body.swing_m or kind != "slewing" else 0):
            away_m = stage(body, rng).distance_m(body)
            assert away_m[:200].min() > STRIKE_WITHIN_M or kind == "slewing", kind
            assert (away_m.min() <= STRIKE_WITHIN_M) == (kind in STRIKES), kind


@pytest.mark.parametrize(
    ("soundings", "heard", "ahead_s"),
    [
        ([(94, math.inf)], True, 6),
        ([(92, 95), (96.5, 101)], True, 8),
        ([(98, math.inf)], False, 2),
        ([(91, 96)], False, 0),
        ([], False, 0),
    ],
)
def test_a_strike_is_heard_only_in_time_and_at_the_end(soundings, heard, ahead_s):
    soundings = [Sounding(*each) for each in soundings]
    assert (is_heard(soundings, 100), lead_s(soundings, 100)) == (heard, ahead_s)


@pytest.mark.parametrize(
    ("grade", "least_heard", "most_clear"),
    [("both phones", 0.88, 0.8), ("machine precise", 0.94, 0.5), ("both precise", 0.94, 0.05)],
)
def test_bodies_hear_the_strikes_with_less_noise_than_circles(grade, least_heard, most_clear):
    """A guard against slipping back. 68 strikes are too few to hold it to the aim of 98%."""
    kits = [each for each in kits_to_compare() if each.name == grade and each.worker.reports_speed]
    machines = {name: USUAL_BODIES[name] for name in ("dumper", "excavator")}
    runs = stage_encounters(forecaster_named("mixture"), machines, kits, repeats=4, seed=2)
    runs = runs[runs["encounter"] != "crossing behind"]
    shares = runs.groupby(["zone", "is_strike"])["sounded"].mean()
    assert shares["body", True] >= least_heard
    assert shares["body", False] <= min(most_clear, shares["circle", False] - 0.05)


def test_standing_by_a_trench_is_quiet_and_walking_in_is_not():
    receiver = Receiver(PHONE_ERROR_M, speed_error_mps=0.1)
    means = stand_then_step(forecaster_named("mixture"), receiver, repeats=20, seed=2).mean()
    assert means["sounded"] >= 0.95
    assert means["share_of_time"] <= 0.03
