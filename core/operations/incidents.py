"""What a supervisor is asked to acknowledge. Many things of one kind at once are one incident."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from banksman.core.alerting.alerts import Event
from banksman.core.alerting.policy import Level
from banksman.core.operations.shifts import ShiftEvent

IncidentKind = Literal["danger", "lost_signal", "sos"]

_LOST_TOGETHER_WITHIN_S = 60.0
# A hazard that is entered again within this is the same problem, still going on.
_SAME_DANGER_WITHIN_S = 900.0


@dataclass(eq=False)
class Incident:
    id: str
    kind: IncidentKind
    started_s: float
    hazard: int | None = None
    devices: list[int] = field(default_factory=list)
    # Those who are still in danger, or still lost.
    ongoing: set[int] = field(default_factory=set)
    latest_s: float = -math.inf
    first_alert: str | None = None


class Incidents:
    def __init__(self) -> None:
        self._danger: dict[int, Incident] = {}
        self._lost: list[Incident] = []
        self._changed: dict[Incident, None] = {}

    def restore(self, incident: Incident) -> None:
        if incident.hazard is not None:
            self._danger[incident.hazard] = incident
        else:
            self._lost.append(incident)

    @property
    def has_changes(self) -> bool:
        return bool(self._changed)

    def take_changed(self) -> list[Incident]:
        changed, self._changed = list(self._changed), {}
        return changed

    def observe_alerts(self, events: Iterable[Event]) -> None:
        for event in events:
            hazard, incident = event.hazard.id, self._danger.get(event.hazard.id)
            if event.heard is Level.DANGER and event.heard_before is not Level.DANGER:
                if incident is None or event.time_s - incident.latest_s > _SAME_DANGER_WITHIN_S:
                    if incident:
                        incident.ongoing.clear()
                        self._changed[incident] = None
                    name = f"{event.alert_id}-{round(event.time_s)}"
                    incident = Incident(
                        name, "danger", event.time_s, hazard, first_alert=event.alert_id
                    )
                    self._danger[hazard] = incident
                self._join(incident, event.device, event.time_s)
            elif incident and event.heard is not Level.DANGER:
                self._leave(incident, event.device)

    def observe_shifts(self, events: Iterable[ShiftEvent]) -> None:
        for device, time_s, change in events:
            if change == "lost":
                if not self._lost or time_s - self._lost[-1].latest_s > _LOST_TOGETHER_WITHIN_S:
                    self._lost.append(
                        Incident(f"{device}-{round(time_s * 1000)}", "lost_signal", time_s)
                    )
                self._join(self._lost[-1], device, time_s)
            elif change != "started":
                for incident in self._lost:
                    self._leave(incident, device)
                self._lost = [incident for incident in self._lost if incident.ongoing]

    def _join(self, incident: Incident, device: int, time_s: float) -> None:
        if device not in incident.devices:
            incident.devices.append(device)
        incident.ongoing.add(device)
        incident.latest_s = time_s
        self._changed[incident] = None

    def _leave(self, incident: Incident, device: int) -> None:
        if device in incident.ongoing:
            incident.ongoing.remove(device)
            self._changed[incident] = None
