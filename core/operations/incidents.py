"""What a supervisor is asked to acknowledge. Many things of one kind at once are one incident."""

import math
from collections.abc import Container
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from banksman.core.alerting.alerts import Event
from banksman.core.alerting.policy import Level
from banksman.core.inputs import Acknowledgement
from banksman.core.operations.shifts import ShiftEvent

IncidentKind = Literal["danger", "last_seen_in_danger", "lost_signal", "sos"]

# An incident that nobody has acknowledged takes in more of its kind that follow within this.
_JOINS_WITHIN_S = {"danger": 900.0, "last_seen_in_danger": 60.0, "lost_signal": 60.0}
_SILENCES = ("last_seen_in_danger", "lost_signal")
# Times are stored to the millisecond.
_ROUNDING_S = 0.001


class Entry(NamedTuple):
    """When a device last joined an incident, and through which alert."""

    time_s: float
    alert: str | None = None


@dataclass(eq=False, kw_only=True)
class Incident:
    id: str
    kind: IncidentKind
    started_s: float
    hazard: int | None = None
    first_alert: str | None = None
    entries: dict[int, Entry] = field(default_factory=dict)  # by device
    # Those who are still in danger, or still lost.
    ongoing: set[int] = field(default_factory=set)
    latest_s: float = -math.inf


class Incidents:
    def __init__(self, site_id: int) -> None:
        self._site_id = site_id
        self._joinable: dict[tuple[IncidentKind, int | None], Incident] = {}
        self._silences: dict[Incident, None] = {}
        self._changed: dict[Incident, None] = {}

    def restore(self, incident: Incident) -> None:
        """Oldest first, and only those that nobody has acknowledged."""
        self._joinable[incident.kind, incident.hazard] = incident
        if incident.kind in _SILENCES and incident.ongoing:
            self._silences[incident] = None

    def take_changed(self) -> list[Incident]:
        changed, self._changed = list(self._changed), {}
        return changed

    def observe_alert(self, event: Event) -> None:
        hazard, entry = event.hazard.id, Entry(event.time_s, event.alert_id)
        if event.is_reported:
            self._join("danger", hazard, event.device, entry)
        elif event.heard_before is Level.DANGER and event.heard is not Level.DANGER:
            if incident := self._joinable.get(("danger", hazard)):
                self._leave(incident, event.device)
            if event.ending == "silence":
                self._join("last_seen_in_danger", hazard, event.device, entry)

    def observe_shift(self, event: ShiftEvent) -> None:
        device, time_s, change = event
        own = [each for each in self._silences if device in each.ongoing]
        if change == "lost" and not own:
            self._join("lost_signal", None, device, Entry(time_s))
        elif change not in ("lost", "started"):
            for incident in own:
                if change != "found" or incident.kind == "lost_signal":
                    self._leave(incident, device)

    def acknowledge(self, signed: Acknowledgement, devices: Container[int]) -> None:
        """Close the record. Whoever joined it unseen by the supervisor gets a new one."""
        known = [*self._joinable.values(), *self._silences]
        incident = next((each for each in known if each.id == signed.incident), None)
        if incident is None:
            return
        self._silences.pop(incident, None)
        self._changed.pop(incident, None)
        if self._joinable.get((incident.kind, incident.hazard)) is incident:
            del self._joinable[incident.kind, incident.hazard]
        for device, entry in sorted(incident.entries.items(), key=lambda item: item[1].time_s):
            is_unseen = device not in signed.devices or entry.time_s > signed.latest_s + _ROUNDING_S
            if is_unseen and device in devices:
                # Its id must differ from that of the closed record.
                entry = entry._replace(time_s=max(entry.time_s, incident.started_s + _ROUNDING_S))
                joined = self._join(incident.kind, incident.hazard, device, entry)
                if device not in incident.ongoing:
                    self._leave(joined, device)

    def _join(self, kind: IncidentKind, hazard: int | None, device: int, entry: Entry) -> Incident:
        incident = self._joinable.get((kind, hazard))
        if incident is None or entry.time_s - incident.latest_s > _JOINS_WITHIN_S[kind]:
            for each in list(incident.ongoing) if incident and kind == "danger" else ():
                self._leave(self._joinable[kind, hazard], each)
            # It names no device, so that it can outlive the erasure of any of them.
            place = self._site_id if hazard is None else hazard
            incident = self._joinable[kind, hazard] = Incident(
                id=f"{round(entry.time_s * 1000)}-{kind.replace('_', '-')}-{place}",
                kind=kind,
                started_s=entry.time_s,
                hazard=hazard,
                first_alert=entry.alert,
            )
        incident.entries[device], incident.latest_s = entry, entry.time_s
        incident.ongoing.add(device)
        self._changed[incident] = None
        if kind in _SILENCES:
            self._silences[incident] = None
        return incident

    def _leave(self, incident: Incident, device: int) -> None:
        if device in incident.ongoing:
            incident.ongoing.remove(device)
            self._changed[incident] = None
        if not incident.ongoing:
            self._silences.pop(incident, None)
