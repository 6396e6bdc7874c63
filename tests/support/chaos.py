"""A random few minutes on a small site: wandering, rides, forgetfulness, dropouts and bad fixes."""

from dataclasses import dataclass

import numpy as np
import shapely

from banksman.core.inputs import in_order
from banksman.core.site.rules import Area, SiteRules
from banksman.core.tracking.fixes import Fix
from tests.support.scenes import (
    CARRIED,
    MACHINE,
    MATE,
    OTHER,
    OTHER_CARRIED,
    WORKER,
    boards,
    does,
    monitor_with,
    pit,
)

SECONDS = 150
HAZARDS = [pit(12 + 8j), CARRIED, OTHER_CARRIED]
WORKERS, MACHINES = [WORKER, MATE], [MACHINE, OTHER]
WALKWAY = Area(1, "walkway", shapely.box(-60, -14, 60, -8), "machines")
_YARD_M = 25


@dataclass
class Chaos:
    rules: SiteRules
    true: dict[int, np.ndarray]  # each device's position at each second
    aboard: dict[int, list[int | None]]  # the machine that each worker is really in
    inputs: list

    def new_monitor(self):
        return monitor_with(*HAZARDS, rules=self.rules)


def chaos(seed):
    rng = np.random.default_rng(seed)
    permits = {(w, each.id) for w in WORKERS for each in HAZARDS if rng.random() < 0.3}
    rules = SiteRules(permits=permits, areas=[WALKWAY] if rng.random() < 0.5 else [])
    true = {each: _wander(rng) for each in MACHINES}
    aboard, actions = {}, []
    for worker in WORKERS:
        true[worker], aboard[worker], own = _working_day(rng, worker, true)
        actions += own
    for machine in MACHINES:
        actions += does(machine, "end_shift", float(rng.uniform(0, SECONDS))) * (rng.random() < 0.5)
    fixes = [_reported(rng, device, positions) for device, positions in true.items()]
    return Chaos(rules, true, aboard, in_order(actions, *fixes))


def _wander(rng):
    """Straight legs, each towards somewhere in the yard."""
    positions = [_somewhere(rng)]
    while len(positions) < SECONDS:
        way = _somewhere(rng) - positions[-1]
        step = rng.choice([0, 0, 0.5, 0.8, 2, 3.5]) * way / abs(way)
        positions += list(positions[-1] + step * np.arange(1, rng.integers(8, 20)))
    return np.array(positions[:SECONDS])


def _somewhere(rng):
    return rng.uniform(-_YARD_M, _YARD_M, 2) @ [1, 1j]


def _working_day(rng, worker, machines):
    positions, aboard, actions, here, machine = [], [], [], 0j, None
    goal, speed_mps = here, 0
    for t in range(SECONDS):
        if t % 15 == 0:  # most often, to where a machine is going to be
            met = machines[rng.choice(MACHINES)][min(t + 14, SECONDS - 1)]
            goal = met if rng.random() < 0.7 else _somewhere(rng)
            speed_mps = rng.choice([0.7, 1.4, 2.2])
        here += (goal - here) * min(speed_mps / max(abs(goal - here), 1e-9), 1)
        near = [each for each in MACHINES if abs(machines[each][t] - here) < 6]
        luck = rng.random()
        if machine is None and near and luck < 0.08:
            machine = near[0]
            actions += boards(worker, machine, t - 0.5, str(rng.choice(["operator", "passenger"])))
        elif machine is not None and luck < 0.07:
            here = machines[machine][t] + 3 * np.exp(2j * np.pi * rng.random())
            machine = None
            actions += does(worker, "leave", t - 0.5) * (rng.random() < 0.5)  # or they forget
        elif luck > 0.99:
            actions += boards(worker, int(rng.choice(MACHINES)), t - 0.5)  # from wherever they are
        elif luck > 0.985:
            actions += does(worker, "pause", t - 0.5, until_s=t + rng.uniform(0, 15))
        here = here if machine is None else machines[machine][t]
        positions.append(here)
        aboard.append(machine)
    return np.array(positions), aboard, actions


def _reported(rng, device, positions):
    """Within half a metre, so that what is true and what is measured can be compared."""
    drift = 0.3 * np.sin(np.arange(SECONDS)[:, None] / rng.uniform(5, 20, 2)) @ [1, 1j]
    steps, phase_s = np.diff(positions, prepend=positions[0]), rng.uniform(0, 0.4)
    has_speed, trouble, until_s, fixes = rng.random() < 0.5, None, 0, []
    for t, (at, step) in enumerate(zip((positions + drift).tolist(), steps.tolist(), strict=True)):
        if t >= until_s:
            trouble = rng.choice(["silent", "heartbeat", "poor", "jump", *[None] * 16])
            until_s = t + (1 if trouble == "jump" else rng.integers(2, 25))
        fix = Fix(device, t + phase_s, t, at, 5.0)
        if has_speed:
            fix = fix._replace(speed_mps=abs(step), heading=step / (abs(step) or 1))
        troubled = {
            "heartbeat": Fix(device, t + phase_s),
            "poor": fix._replace(accuracy_m=80.0),
            "jump": fix._replace(position=at + 90),
        }
        if trouble != "silent":
            fixes.append(troubled.get(trouble, fix))
    return fixes
