"""A site's areas and what was done on it, by the names of its tracks, hazards and areas."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from banksman.core.inputs import Action, ActionKind, RideRole, SiteChange
from banksman.core.recording import Recording
from banksman.core.site.hazard_spec import AreaSpec
from banksman.core.site.rules import SiteRules

Verb = Literal[
    "operate",
    "ride",
    "leave",
    "pause",
    "resume",
    "start_shift",
    "end_shift",
    "permit",
    "revoke",
    "open_area",
    "close_area",
]
ROLES: dict[str, RideRole] = {"operate": "operator", "ride": "passenger"}
PERMIT_VERBS = ("permit", "revoke")
AREA_VERBS = ("open_area", "close_area")
_KINDS: dict[str, ActionKind] = {
    "operate": "board",
    "ride": "board",
    "leave": "leave",
    "pause": "pause",
    "resume": "pause",
    "start_shift": "start_shift",
    "end_shift": "end_shift",
}


class NamedAction(Struct, frozen=True, kw_only=True):
    """`target` is the machine that is boarded, the hazard of a permit, or the area."""

    t: float
    action: Verb
    track: str = ""
    target: str = ""
    minutes: Annotated[float, Meta(gt=0, le=60)] = 15.0  # of a pause

    def __post_init__(self) -> None:
        if not self.track and self.action not in AREA_VERBS:
            raise ValueError(f"track: {self.action} needs one")
        if not self.target and self.action in (*ROLES, *PERMIT_VERBS, *AREA_VERBS):
            raise ValueError(f"target: {self.action} needs one")


class Names(NamedTuple):
    """What actions may name."""

    workers: set[str]
    machines: set[str]
    hazards: set[str]
    areas: set[str]

    def fault_in(self, action: NamedAction) -> str | None:
        verb, track, target = action.action, action.track, action.target
        is_a_workers = verb in (*ROLES, "leave", "pause", "resume")
        tracks = self.workers if is_a_workers else self.workers | self.machines
        if verb not in AREA_VERBS and track not in tracks:
            return f"track: no {'worker' if is_a_workers else 'track'} is called {track!r}"
        for verbs, known, what in [
            (ROLES, self.machines, "machine"),
            (PERMIT_VERBS, self.hazards | self.machines, "hazard or machine"),
            (AREA_VERBS, self.areas, "area"),
        ]:
            if verb in verbs and target not in known:
                return f"target: no {what} is called {target!r}"
        return None


class NamedRules(NamedTuple):
    areas: Sequence[AreaSpec] = ()
    actions: Sequence[NamedAction] = ()  # in order

    @property
    def operators(self) -> dict[str, str]:
        """By machine, the first to operate it."""
        return {a.target: a.track for a in reversed(self.actions) if a.action == "operate"}

    @property
    def closed_at_first(self) -> set[str]:
        """The areas that are not there until an action opens them."""
        first = {a.target: a.action for a in reversed(self.actions) if a.action in AREA_VERBS}
        return {name for name, verb in first.items() if verb == "open_area"}

    def applied_to(self, recording: Recording) -> Recording:
        """Actions that concern the tracks of another place are left out."""
        devices = {recording.names[device]: device for device in recording.profiles}
        areas = [(s.name, s.to_area(n, recording.frame)) for n, s in enumerate(self.areas)]
        closed, permits = self.closed_at_first, set[tuple[int, int]]()

        def rules_now() -> SiteRules:
            in_force = [*recording.rules.areas, *(a for name, a in areas if name not in closed)]
            return replace(recording.rules, areas=in_force, permits=frozenset(permits))

        first, changes = rules_now(), list[Action | SiteChange]()
        for each in self.actions:
            device = devices.get(each.track)
            if each.action in AREA_VERBS:
                (closed.add if each.action == "close_area" else closed.discard)(each.target)
            elif device is None:
                continue
            elif each.action in PERMIT_VERBS:
                named = {(device, hazard) for hazard in _hazards_called(each.target, recording)}
                (permits.update if each.action == "permit" else permits.difference_update)(named)
            else:
                changes.append(_action(each, device, devices.get(each.target)))
                continue
            # Changes made together are one, since each costs as much as loading the site.
            if changes and isinstance(changes[-1], SiteChange) and changes[-1].received_s == each.t:
                changes.pop()
            changes.append(SiteChange(received_s=each.t, rules=rules_now()))
        return replace(recording, rules=first, changes=changes)


NO_RULES = NamedRules()


def _hazards_called(name: str, recording: Recording) -> list[int]:
    return [
        hazard.id
        for hazard in recording.hazards
        if name in (hazard.name, hazard.carrier is not None and recording.names[hazard.carrier])
    ]


def _action(named: NamedAction, device: int, machine: int | None) -> Action:
    return Action(
        kind=_KINDS[named.action],
        device=device,
        received_s=named.t,
        machine=machine,
        role=ROLES.get(named.action),
        until_s=named.t + 60 * named.minutes if named.action == "pause" else None,
    )
