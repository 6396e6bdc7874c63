"""What a scenario's people do with their phones, and where their rides take them."""

import math
from collections import deque
from collections.abc import Iterator

import numpy as np

from banksman.core.geometry.arrays import Points
from banksman.formats.named_rules import ROLES, NamedAction
from banksman.simulator.scenario import Scenario

# From further off, a machine's code is used without getting into it.
_CLIMBS_IN_WITHIN_M = 15.0


def actions_of(scenario: Scenario) -> list[NamedAction]:
    """In order: the crews' permits, machines and shifts, and the scenario's own actions."""
    own = [each.named() for each in scenario.actions if each.action != "walk_off"]
    return sorted([*_permits(scenario), *_routines(scenario), *own], key=lambda each: each.t)


def with_rides(name: str, own: Points, scenario: Scenario, machines: dict[str, Points]) -> Points:
    """A worker's own walk waits while they ride, and goes on from where they get off."""
    moves = (each for each in scenario.actions if each.action in (*ROLES, "leave", "walk_off"))
    actions = {math.ceil(each.t): each for each in moves if each.track == name}
    if not actions:
        return own
    path, steps, machine = [own[0]], deque(np.diff(own)), None
    for second in range(scenario.duration_s - 1):
        action = actions.get(second)
        if action and action.action in ROLES:
            if abs(path[-1] - machines[action.target][second]) <= _CLIMBS_IN_WITHIN_M:
                machine = machines[action.target]
        elif action and action.action in ("leave", "walk_off"):
            machine = None
        if machine is None and not steps:
            break
        path.append(path[-1] + steps.popleft() if machine is None else machine[second + 1])
    return np.array(path)


def _permits(scenario: Scenario) -> Iterator[NamedAction]:
    fleets = {fleet.name: fleet.names for fleet in scenario.machines}
    for crew in scenario.workers:
        for permitted in crew.permitted:
            for hazard in fleets.get(permitted, [permitted]):
                for name in crew.names:
                    yield NamedAction(t=0, action="permit", track=name, target=hazard)


def _routines(scenario: Scenario) -> Iterator[NamedAction]:
    operated = scenario.operated
    for crew in scenario.workers:
        start_s, end_s = crew.shift_s or (0, scenario.duration_s)
        for name in crew.names if start_s < scenario.duration_s else ():
            if name in operated:
                yield NamedAction(t=start_s, action="operate", track=name, target=operated[name])
            if end_s < scenario.duration_s:
                yield NamedAction(t=end_s, action="end_shift", track=name)
