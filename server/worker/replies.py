"""The engine's state, as a device is told it."""

from collections.abc import Container
from typing import cast

import numpy as np

from banksman.core.alerting.alerts import Alert
from banksman.core.alerting.over_approach import over_approaches
from banksman.core.alerting.policy import Level
from banksman.core.geometry.frame import compass_bearing_deg
from banksman.core.tracking.fixes import LIVE_FOR_S
from banksman.server.messages import (
    CoverageState,
    LevelName,
    OpenAlert,
    OverApproach,
    PathCheck,
    PlannedPath,
    Verdict,
)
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


def check_path(
    site: SiteEngine, plan: PlannedPath, on_shift: Container[int], now_s: float
) -> PathCheck:
    """As far ahead as the forecasts reach, against the workers on foot."""
    forecaster, layout = site.engine.forecaster, site.layout
    time_s, x, y = np.array(plan.points).T
    end_s = min(time_s[-1], now_s + forecaster.horizons_s[-1])
    checked_s = np.append(time_s[time_s < end_s], end_s)
    path = np.interp(checked_s, time_s, x + 1j * y)
    people = [
        each
        for each in site.engine.forecasts()
        if each.step.kind == "worker"
        and (each.device in on_shift or now_s - each.time_s < LIVE_FOR_S)
        and not layout.rules.is_aboard(each.device, now_s)
    ]
    conflicts = over_approaches(
        people, forecaster.step_s, now_s, checked_s, path, plan.separation_m, plan.sigmas
    )
    tracked = sum(now_s - each.time_s < LIVE_FOR_S for each in people)
    told = [
        OverApproach(*(round(n, 3) for n in (max(at_s - now_s, 0.0), at.real, at.imag, *metres)))
        for at_s, at, *metres in conflicts
    ]
    return PathCheck(round(max(float(end_s) - now_s, 0.0), 3), tracked, len(people) - tracked, told)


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
