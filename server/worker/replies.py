"""A monitor's state, in the terms of the API."""

from typing import cast

import numpy as np

from banksman.core.alerting.hearing import Heard, MuteInForce
from banksman.core.alerting.over_approach import over_approaches
from banksman.core.alerting.policy import Level
from banksman.core.geometry.frame import compass_bearing_deg
from banksman.core.monitor import SiteMonitor
from banksman.core.tracking.fixes import LIVE_FOR_S
from banksman.server.messages import (
    LevelName,
    Muted,
    OpenAlert,
    OverApproach,
    PathCheck,
    PlannedPath,
    Verdict,
)
from banksman.server.worker.layout import Layout


def verdict_for(monitor: SiteMonitor, layout: Layout, device: int, now_s: float) -> Verdict:
    """The whole state, so that a lost reply costs nothing."""
    coverage, alerts, mutes = monitor.state(device, now_s)
    return Verdict(
        evaluated=True,
        coverage=coverage.state,
        reason=coverage.reason,
        alerts=[_open_alert(each, layout) for each in alerts],
        muted=[muted(each, layout) for each in mutes],
    )


def muted(mute: MuteInForce, layout: Layout) -> Muted:
    machine = None if mute.machine is None else layout.devices.get(mute.machine)
    return Muted(
        reason=mute.reason,
        hazard_id=mute.hazard.id if mute.hazard else None,
        hazard=mute.hazard.name if mute.hazard else None,
        machine=machine.name if machine else None,
        role=mute.role,
    )


def check_path(monitor: SiteMonitor, plan: PlannedPath, now_s: float) -> PathCheck:
    """As far ahead as the forecasts reach, against the workers on foot."""
    forecaster = monitor.forecaster
    time_s, x, y = np.array(plan.points).T
    end_s = min(time_s[-1], now_s + forecaster.horizons_s[-1])
    checked_s = np.append(time_s[time_s < end_s], end_s)
    path = np.interp(checked_s, time_s, x + 1j * y)
    people = [
        each.forecast
        for each in monitor.devices.values()
        if each.forecast
        and each.profile.kind == "worker"
        and (each.shift or now_s - each.forecast.time_s < LIVE_FOR_S)
        and not monitor.is_aboard(each.id)
    ]
    conflicts = over_approaches(
        people, forecaster.step_s, now_s, checked_s, path, plan.separation_m, plan.sigmas
    )
    tracked = sum(now_s - each.time_s < LIVE_FOR_S for each in people)
    found = [
        OverApproach(*(round(n, 3) for n in (max(at_s - now_s, 0.0), at.real, at.imag, *metres)))
        for at_s, at, *metres in conflicts
    ]
    return PathCheck(
        round(max(float(end_s) - now_s, 0.0), 3), tracked, len(people) - tracked, found
    )


def _open_alert(heard: Heard, layout: Layout) -> OpenAlert:
    alert, role = heard
    evidence = alert.evidence
    direction = evidence.towards_hazard if role == "subject" else -evidence.towards_hazard
    return OpenAlert(
        id=alert.id,
        level=cast(LevelName, alert.level.label),
        hazard=alert.hazard.name,
        hazard_id=alert.hazard.id,
        role=role,
        eta_s=None
        if alert.level is Level.BUFFER or evidence.eta_s is None
        else round(evidence.eta_s, 1),
        distance_m=round(max(evidence.clearance_m, 0.0), 1),
        bearing_deg=round(float(compass_bearing_deg(direction))) % 360 if direction else None,
        machine_silent=evidence.carrier_silent,
        behind=bool(evidence.is_behind),
        subject_kind=layout.kinds.get(alert.device, "worker"),
    )
