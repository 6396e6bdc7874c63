"""The engine's state, as a device is told it."""

from typing import cast

from banksman.ml.engine.alerts import Alert
from banksman.ml.engine.policy import Level
from banksman.ml.frame import compass_bearing_deg
from banksman.server.messages import CoverageState, LevelName, OpenAlert, Verdict
from banksman.server.worker.site_engine import SiteEngine


def coverage_of(site: SiteEngine, device: int, now_s: float) -> tuple[CoverageState, str | None]:
    state, reason = site.engine.coverage(device, now_s)
    return ("trial", None) if site.layout.site.trial and reason is None else (state, reason)


def verdict_for(site: SiteEngine, device: int, now_s: float) -> Verdict:
    """The whole state, most urgent first, so that a lost reply costs nothing.

    An operator's phone hears what its machine would.
    """
    hearer = site.layout.operated.get(device, device)
    alerts = [] if site.layout.site.trial else site.engine.alerts_for(hearer)
    if len(alerts) > 1:
        alerts.sort(key=lambda alert: (-alert.heard, alert.evidence.clearance_m))
    heard = [_heard(alert, hearer) for alert in alerts if not alert.exemption]
    return Verdict(True, *coverage_of(site, device, now_s), heard)


def _heard(alert: Alert, device: int) -> OpenAlert:
    evidence, is_subject = alert.evidence, alert.device == device
    direction = evidence.towards_hazard if is_subject else -evidence.towards_hazard
    return OpenAlert(
        id=alert.id,
        level=cast(LevelName, alert.level.label),
        hazard=alert.hazard.name,
        hazard_id=alert.hazard.id,
        role="subject" if is_subject else "operator",
        eta_s=None
        if alert.level is Level.BUFFER or evidence.eta_s is None
        else round(evidence.eta_s, 1),
        distance_m=round(max(evidence.clearance_m, 0.0), 1),
        bearing_deg=round(float(compass_bearing_deg(direction))) % 360 if direction else None,
        machine_silent=evidence.carrier_silent,
    )
