"""What a device hears, and what it is shown that it will not."""

from typing import Literal, NamedTuple

from banksman.core.alerting.alerts import Alert, MuteReason
from banksman.core.alerting.mutes import BLANKET_MUTES
from banksman.core.alerting.policy import Level
from banksman.core.device import Device, RiderView
from banksman.core.site.hazards import Hazard
from banksman.core.site.rules import SiteRules

# `operator` is for an alert about someone else, who is near the listener's machine.
Role = Literal["subject", "operator"]


class Heard(NamedTuple):
    alert: Alert
    role: Role


class MuteInForce(NamedTuple):
    """With no hazard, it is a mute on all of them."""

    reason: MuteReason
    hazard: Hazard | None = None
    machine: int | None = None
    role: Role = "subject"


def role_in(
    listener: int, operated: int | None, subject: int, carrier: int | None, level: Level
) -> Role | None:
    """How an alert concerns a listener, if it does. An operator hears what their machine would."""
    if subject in (listener, operated):
        return "subject"
    is_ours = carrier is not None and carrier in (listener, operated)
    return "operator" if is_ours and level >= Level.WARNING else None


def hearing_of(
    device: Device, machine: Device | None, rules: SiteRules, now_s: float
) -> tuple[list[Heard], list[MuteInForce]]:
    """Its alerts, most urgent first, and its mutes. `machine` is the one that it operates."""
    blanket = [MuteInForce(m.reason) for m in BLANKET_MUTES if m.evidence(device, rules, now_s)]
    if blanket:
        return [], blanket
    heard, mutes, view = [], [], device.view
    if isinstance(view, RiderView) and view.is_aboard:
        mutes.append(MuteInForce("riding", machine=view.machine))
    is_in_a_cab = bool(mutes)
    for alert in _alerts_around(device, machine):
        hazard = alert.hazard
        role = role_in(
            device.id, device.operated_machine, alert.device, hazard.carrier, alert.level
        )
        if role and not alert.mute:
            heard.append(Heard(alert, role))
        elif role and alert.mute:
            is_said = alert.mute == "riding" and (is_in_a_cab or role == "operator")
            mute = MuteInForce(alert.mute, hazard, hazard.carrier, role)
            if not is_said and mute not in mutes:
                mutes.append(mute)
    heard.sort(key=lambda each: (-each.alert.level, each.alert.evidence.clearance_m))
    return heard, mutes


def _alerts_around(device: Device, machine: Device | None) -> list[Alert]:
    alerts = [*device.alerts.values(), *device.caused_alerts.values()]
    if machine:
        alerts += machine.alerts.values()
        alerts += (each for each in machine.caused_alerts.values() if each.device != device.id)
    return alerts
