"""The engine's state and events, as replies and as rows."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import sqlalchemy as sa

from banksman.ml.engine.alerts import Alert, Event
from banksman.ml.engine.core import Engine
from banksman.ml.engine.outlooks import BEST, POSITION
from banksman.ml.engine.policy import Level
from banksman.ml.frame import SiteFrame, compass_bearing_deg
from banksman.ml.times import utc_moment
from banksman.server.messages import LevelName, OpenAlert, Sighting, Verdict
from banksman.server.storage.alerts import write_alerts
from banksman.server.worker.site_engine import SiteEngine


def verdict_for(engine: Engine, device: int, now_s: float) -> Verdict:
    """The whole state, most urgent first, so that a lost reply costs nothing."""
    alerts = engine.alerts_for(device)
    alerts.sort(key=lambda alert: (-alert.level, alert.evidence.clearance_m))
    return Verdict(True, *engine.coverage(device, now_s), [_heard(each, device) for each in alerts])


def _heard(alert: Alert, device: int) -> OpenAlert:
    evidence, is_subject = alert.evidence, alert.device == device
    direction = evidence.towards_hazard if is_subject else -evidence.towards_hazard
    return OpenAlert(
        id=alert.id,
        level=cast(LevelName, alert.level.label),
        hazard=alert.hazard.name,
        hazard_id=alert.hazard.id,
        role="subject" if is_subject else "operator",
        eta_s=None if alert.level is Level.BUFFER else _rounded(evidence.eta_s, 1),
        distance_m=round(max(evidence.clearance_m, 0.0), 1),
        bearing_deg=round(float(compass_bearing_deg(direction))) % 360 if direction else None,
        machine_silent=evidence.carrier_silent,
    )


def sightings(site: SiteEngine, now_s: float) -> list[Sighting]:
    engine = site.engine
    return [
        Sighting(
            device,
            *engine.coverage(device, now_s),
            outlook.time_s,
            outlook.step.fix.accuracy_m,
            outlook.speed_mps,
            outlook.curve[POSITION, BEST].tobytes(),
        )
        for device in site.kinds
        if (outlook := engine.outlook(device))
    ]


def store_events(connection: sa.Connection, site: SiteEngine, events: Sequence[Event]) -> None:
    opened, changed, rows = [], [], []
    for event in events:
        row = _event_row(event, site.frame) | {"model": site.site.model_name}
        rows.append(row)
        state: dict[str, Any] = {
            "current_level": event.level.label if event.level else None,
            "outcome": event.outcome,
            "ended_at": None if event.level else row["happened_at"],
        }
        if event.is_new_peak:
            state |= {"level": event.level.label, "lat": row["lat"], "lon": row["lon"]}
        if event.before is Level.CLEAR:
            opened.append(
                state
                | {
                    "id": event.alert_id,
                    "site_id": site.site.id,
                    "device_id": event.device,
                    "hazard_id": event.hazard.id,
                    "hazard_version": site.hazard_versions[event.hazard.id],
                    "started_at": row["happened_at"],
                }
            )
        else:
            changed.append(state | {"alert_id": event.alert_id})
    write_alerts(connection, opened, changed, rows)


def _event_row(event: Event, frame: SiteFrame) -> dict[str, Any]:
    evidence = event.evidence
    forecast = frame.to_lon_lat(np.array(evidence.forecast))
    machine = evidence.carrier_forecast
    return {
        "alert_id": event.alert_id,
        "happened_at": utc_moment(event.time_s),
        "level": event.level.label,
        "lon": forecast[0][0],
        "lat": forecast[0][1],
        "distance_m": round(evidence.clearance_m, 2),
        "probability": round(evidence.probability, 4),
        "margin_m": round(float(evidence.margin_m), 2),
        "eta_s": _rounded(evidence.eta_s, 1),
        "forecast": forecast,
        "machine_forecast": frame.to_lon_lat(np.array(machine)) if machine else None,
    }


def _rounded(value: float | None, digits: int) -> float | None:
    return None if value is None else round(value, digits)
