"""A monitor's alert events, as rows."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa

from banksman.core.alerting.alerts import Event
from banksman.core.alerting.policy import Level
from banksman.core.times import utc_moment
from banksman.server.storage.alerts import write_alerts
from banksman.server.worker.layout import Layout


def store_events(
    connection: sa.Connection, layout: Layout, events: Sequence[Event], is_late: bool = False
) -> None:
    opened, changed, rows = [], [], []
    for event in events:
        row = _event_row(event, layout)
        rows.append(row)
        state: dict[str, Any] = {
            "heard_level": event.heard_peak.label,
            "current_level": event.heard.label if event.level else None,
            "exemption": event.mute,
            "outcome": event.outcome,
            "ended_at": None if event.level else row["happened_at"],
            **_severity(event),
        }
        if event.is_new_peak:
            state |= {
                "level": event.level.label,
                "peak_at": row["happened_at"],
                "x": row["x"],
                "y": row["y"],
            }
        if event.before is not Level.CLEAR:
            changed.append(state | {"alert_id": event.alert_id})
            continue
        origin = {
            "id": event.alert_id,
            "site_id": layout.site.id,
            "device_id": event.device,
            "hazard_id": event.hazard.id,
            "hazard_version": event.hazard.version,
            "is_late": is_late,
            "started_at": row["happened_at"],
        }
        opened.append(state | origin)
    write_alerts(connection, opened, changed, rows)


def _severity(event: Event) -> dict[str, Any]:
    closest = event.closest
    is_measured = math.isfinite(closest.distance_m)
    return {
        "closest_m": round(float(closest.distance_m), 2) if is_measured else None,
        "closing_mps": round(float(closest.closing_mps), 2) if is_measured else None,
        "is_uncertain": bool(closest.is_uncertain),
        "is_near_miss": bool(event.is_near_miss),
    }


def _event_row(event: Event, layout: Layout) -> dict[str, Any]:
    evidence = event.evidence
    points = layout.frame.to_coordinates(
        np.array(evidence.forecast + (evidence.carrier_forecast or []))
    )
    return {
        "alert_id": event.alert_id,
        "happened_at": utc_moment(event.time_s),
        "level": event.level.label,
        "exemption": event.mute,
        "x": points[0][0],
        "y": points[0][1],
        "distance_m": round(evidence.clearance_m, 2),
        "probability": round(evidence.probability, 4),
        "margin_m": round(float(evidence.margin_m), 2),
        "eta_s": None if evidence.eta_s is None else round(evidence.eta_s, 1),
        "model": layout.site.model_name,
        "forecast": points[: len(evidence.forecast)],
        "machine_forecast": points[len(evidence.forecast) :] or None,
    }
