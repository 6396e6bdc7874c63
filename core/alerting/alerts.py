"""Open alerts: each is one approach of one device to one hazard."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from banksman.core.alerting.mutes import Company, Exemption
from banksman.core.alerting.policy import Level, Reading, Told, hold_s, supported_level
from banksman.core.site.hazards import Hazard

Outcome = Literal["entered", "no_entry", "unknown"]


class Evidence(NamedTuple):
    """What the engine saw when it last assessed an alert."""

    forecast: list[complex]  # the fix, then the best path
    carrier_forecast: list[complex] | None
    clearance_m: float
    towards_hazard: complex
    probability: float
    eta_s: float | None
    margin_m: float  # the risk factor at the lead time, and a silent machine's growth
    carrier_silent: bool


@dataclass(slots=True)
class Alert:
    device: int
    hazard: Hazard
    started_s: float
    evidence: Evidence
    level: Level = Level.CLEAR
    peak: Level = Level.CLEAR
    heard_peak: Level = Level.CLEAR
    sounding_s: float = -math.inf  # when it last rose to warning or danger
    exemption: Exemption | None = None
    company: Company = field(default_factory=Company)
    told: Told = field(default_factory=Told)
    # When each level last had a reason.
    supported_s: list[float] = field(default_factory=lambda: [-math.inf] * len(Level))

    @property
    def heard(self) -> Level:
        """The level that the device's holder is given."""
        return min(self.level, Level.BUFFER) if self.exemption else self.level

    @property
    def id(self) -> str:
        """The same whenever the same reports are evaluated, so that a retry doubles nothing."""
        return f"{self.device}-{self.hazard.id}-{round(self.started_s * 1000)}"


class Event(NamedTuple):
    """A change of level, logged or heard. An event at CLEAR ends its alert, with an outcome."""

    alert_id: str
    device: int
    hazard: Hazard
    time_s: float
    before: Level
    level: Level
    heard_before: Level
    heard: Level
    heard_peak: Level
    exemption: Exemption | None
    is_new_peak: bool
    outcome: Outcome | None
    evidence: Evidence
    is_lost: bool  # ended because the device fell silent, or it or the hazard was removed
    seen_s: float  # when it last had a reason


class AlertBook:
    def __init__(self) -> None:
        self._by_device: dict[int, dict[int, Alert]] = {}
        self._by_carrier: dict[int, dict[tuple[int, int], Alert]] = {}
        self.events: list[Event] = []

    def __iter__(self) -> Iterator[Alert]:
        return (alert for alerts in self._by_device.values() for alert in alerts.values())

    def find(self, device: int, hazard_id: int) -> Alert | None:
        alerts = self._by_device.get(device)
        return alerts.get(hazard_id) if alerts else None

    def of(self, device: int) -> list[Alert]:
        alerts = self._by_device.get(device)
        return list(alerts.values()) if alerts else []

    def caused_by(self, carrier: int) -> list[Alert]:
        return list(self._by_carrier.get(carrier, {}).values())

    def add(self, alert: Alert) -> Alert:
        self._by_device.setdefault(alert.device, {})[alert.hazard.id] = alert
        if alert.hazard.carrier is not None:
            self._by_carrier.setdefault(alert.hazard.carrier, {})[alert.device, alert.hazard.id] = (
                alert
            )
        return alert

    def update(
        self,
        alert: Alert,
        reading: Reading | None,
        now_s: float,
        exemption: Exemption | None = None,
    ) -> None:
        """Apply a reading, or None when the hazard is too far away to have one."""
        level, heard_before = Level.CLEAR, alert.heard
        if reading is not None:
            alert.exemption = exemption
            level = supported_level(reading, alert.hazard, alert.level, alert.told, now_s)
            if level >= Level.WARNING and not exemption:
                alert.told.note(reading, now_s)
        alert.supported_s[: level + 1] = [now_s] * (level + 1)
        if level < alert.level:
            held = (
                each
                for each in map(Level, range(alert.level, level, -1))
                if now_s - alert.supported_s[each] < hold_s(each, reading, now_s - alert.sounding_s)
            )
            level = next(held, level)
        if level is not alert.level or heard_before is not alert.heard:
            self._change(alert, level, heard_before, now_s, is_lost=False)

    def abandon(self, alert: Alert, now_s: float) -> None:
        """End an alert whose outcome can no longer be seen."""
        self._change(alert, Level.CLEAR, alert.heard, now_s, is_lost=True)

    def _change(
        self, alert: Alert, level: Level, heard_before: Level, now_s: float, is_lost: bool
    ) -> None:
        before, is_new_peak = alert.level, level > alert.peak
        alert.level, alert.peak = level, max(alert.peak, level)
        alert.heard_peak = max(alert.heard_peak, alert.heard)
        if heard_before < Level.WARNING <= alert.heard:
            alert.sounding_s = now_s
        outcome: Outcome | None = None
        if level is Level.CLEAR:
            unless_entered: Outcome = "unknown" if is_lost else "no_entry"
            outcome = "entered" if alert.peak is Level.DANGER else unless_entered
            del self._by_device[alert.device][alert.hazard.id]
            if alert.hazard.carrier is not None:
                del self._by_carrier[alert.hazard.carrier][alert.device, alert.hazard.id]
        self.events.append(
            Event(
                alert.id,
                alert.device,
                alert.hazard,
                now_s,
                before,
                level,
                heard_before,
                alert.heard,
                alert.heard_peak,
                alert.exemption,
                is_new_peak,
                outcome,
                alert.evidence,
                is_lost,
                alert.supported_s[Level.BUFFER],
            )
        )
