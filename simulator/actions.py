"""What a scenario's people do with their phones, and where their rides take them."""

from collections.abc import Iterator, Sequence

from banksman.core.geometry.arrays import Points
from banksman.formats.named_rules import ROLES, NamedAction
from banksman.simulator.scenario import Scenario, ScenarioAction

# From further off, a machine's code is used without getting into it.
_CLIMBS_IN_WITHIN_M = 15.0


def actions_of(scenario: Scenario) -> list[NamedAction]:
    """In order: the crews' permits, machines and shifts, and the scenario's own actions."""
    own = [each.named() for each in scenario.actions if each.action != "walk_off"]
    return sorted([*_permits(scenario), *_routines(scenario), *own], key=lambda each: each.t)


def with_rides(
    name: str, own: Points, actions: Sequence[ScenarioAction], machines: dict[str, Points]
) -> Points:
    """A worker's own walk waits while they ride, and goes on from where they get off."""
    path, walked, machine, since = own.copy(), 0, None, 0
    for each in sorted((a for a in actions if a.track == name), key=lambda action: action.t):
        second = min(round(each.t), len(path) - 1)
        if each.action in ROLES and machine is None:
            if abs(path[second] - machines[each.target][second]) <= _CLIMBS_IN_WITHIN_M:
                machine, walked = machines[each.target], walked + second - since
                path[second:] = machine[second:]
        elif each.action in ("leave", "walk_off") and machine is not None:
            rest = own[walked : walked + len(path) - second]
            path[second:] = machine[second] + rest - rest[0]
            machine, since = None, second
    return path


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
