"""Opens, changes and ends alerts, and gathers the events."""

from collections.abc import Iterator, Mapping

from banksman.core.alerting.alerts import Alert, Ending, Event, MuteReason, Outcome
from banksman.core.alerting.policy import Level, Reading, hold_s
from banksman.core.alerting.severity import is_near_miss, note_approach
from banksman.core.device import Device

_LEVELS = list(Level)


class AlertBook:
    def __init__(self, devices: Mapping[int, Device]) -> None:
        self._devices = devices
        self.events: list[Event] = []

    def __iter__(self) -> Iterator[Alert]:
        return (alert for device in self._devices.values() for alert in device.alerts.values())

    def add(self, alert: Alert) -> Alert:
        if subject := self._devices.get(alert.device):
            subject.alerts[alert.hazard.id] = alert
        if carrier := self._carrier_of(alert):
            carrier.caused_alerts[alert.device, alert.hazard.id] = alert
        return alert

    def update(
        self,
        alert: Alert,
        level: Level,
        mute: MuteReason | None,
        reading: Reading | None,
        now_s: float,
    ) -> None:
        """Raise it to `level` at once, or lower it as far as each level's hold allows."""
        supported_s = alert.supported_s
        supported_s[: level + 1] = [now_s] * (level + 1)
        for held in _LEVELS[alert.level : level : -1]:
            if now_s - supported_s[held] < hold_s(held, reading, now_s - alert.sounding_s):
                level = held
                break
        is_changed = level is not alert.level or (mute != alert.mute and level >= Level.WARNING)
        if reading:
            note_approach(alert, reading, now_s)
        if level is not Level.DANGER or mute:
            alert.is_reported = False
        elif reading and not alert.is_reported and is_near_miss(alert, reading, now_s):
            alert.is_near_miss = alert.is_reported = is_changed = True
        if is_changed:
            self._change(alert, level, mute, now_s, None)
        alert.mute = mute

    def close(self, alert: Alert, now_s: float) -> None:
        """End an alert that a new one is to follow."""
        self._change(alert, Level.CLEAR, alert.mute, now_s, None)

    def abandon(self, alert: Alert, now_s: float, ending: Ending) -> None:
        """End an alert whose outcome can no longer be seen."""
        self._change(alert, Level.CLEAR, alert.mute, now_s, ending)

    def _change(
        self,
        alert: Alert,
        level: Level,
        mute: MuteReason | None,
        now_s: float,
        ending: Ending | None,
    ) -> None:
        before, heard_before, is_new_peak = alert.level, alert.heard, level > alert.peak
        alert.level, alert.mute, alert.peak = level, mute, max(alert.peak, level)
        heard = alert.heard
        alert.heard_peak = max(alert.heard_peak, heard)
        if heard_before < Level.WARNING <= heard:
            alert.sounding_s = now_s
        if heard_before < Level.DANGER <= heard:
            alert.danger_s = now_s
        if mute and level >= Level.WARNING:
            alert.silenced_by = mute
        outcome: Outcome | None = None
        if level is Level.CLEAR:
            unless_entered: Outcome = "unknown" if ending else "no_entry"
            outcome = "entered" if alert.peak is Level.DANGER else unless_entered
            was_heard_out = alert.heard_peak is Level.DANGER
            mute = None if was_heard_out else alert.silenced_by or mute
            self._remove(alert)
        self.events.append(
            Event(
                alert_id=alert.id,
                device=alert.device,
                hazard=alert.hazard,
                time_s=now_s,
                before=before,
                level=level,
                heard_before=heard_before,
                heard=heard,
                heard_peak=alert.heard_peak,
                mute=mute,
                is_new_peak=is_new_peak,
                outcome=outcome,
                evidence=alert.evidence,
                ending=ending,
                seen_s=alert.supported_s[Level.BUFFER],
                closest=alert.closest,
                is_near_miss=alert.is_near_miss,
                is_reported=alert.is_reported and heard is Level.DANGER,
            )
        )

    def _remove(self, alert: Alert) -> None:
        if subject := self._devices.get(alert.device):
            del subject.alerts[alert.hazard.id]
        if carrier := self._carrier_of(alert):
            del carrier.caused_alerts[alert.device, alert.hazard.id]

    def _carrier_of(self, alert: Alert) -> Device | None:
        return None if alert.hazard.carrier is None else self._devices.get(alert.hazard.carrier)
