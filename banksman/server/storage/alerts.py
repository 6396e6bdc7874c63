"""Alerts and their events."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from msgspec import Struct

from banksman.ml.engine.alerts import Outcome
from banksman.server.messages import LevelName, OpenAlert
from banksman.server.storage.rows import all_as
from banksman.server.storage.schema import alert_events, alerts, devices, hazard_versions, hazards

_CHANGE = alerts.update().where(alerts.c.id == sa.bindparam("alert_id"))
_WITH_NAMES = (
    sa.select(
        alerts,
        devices.c.name.label("device"),
        hazard_versions.c.name.label("hazard"),
        hazards.c.carrier_id.label("machine_id"),
    )
    .join_from(alerts, devices)
    .join(hazards, hazards.c.id == alerts.c.hazard_id)
    .join(
        hazard_versions,
        (hazard_versions.c.hazard_id == alerts.c.hazard_id)
        & (hazard_versions.c.version == alerts.c.hazard_version),
    )
)


class AlertEvent(Struct):
    """A change of level, with what the engine saw. `clear` ends the alert."""

    happened_at: datetime
    level: str
    lat: float
    lon: float
    distance_m: float
    probability: float
    margin_m: float
    eta_s: float | None
    model: str
    forecast: list[tuple[float, float]]
    machine_forecast: list[tuple[float, float]] | None


class StoredAlert(Struct):
    """`level` is the highest that the alert has reached."""

    id: str
    site_id: int
    device_id: int
    device: str
    hazard_id: int
    hazard_version: int
    hazard: str
    machine_id: int | None
    level: LevelName
    current_level: LevelName | None
    outcome: Outcome | None
    started_at: datetime
    ended_at: datetime | None
    lat: float
    lon: float
    events: list[AlertEvent] = []


class AlertFilter(Struct, kw_only=True):
    start: datetime | None = None
    end: datetime | None = None
    device_id: int | None = None
    hazard_id: int | None = None
    level: LevelName | None = None
    outcome: Outcome | None = None


def write_alerts(
    connection: sa.Connection,
    opened: Sequence[dict[str, Any]],
    changed: Sequence[dict[str, Any]],
    events: Sequence[dict[str, Any]],
) -> None:
    if opened:
        connection.execute(alerts.insert(), opened)
    for change in changed:
        connection.execute(_CHANGE, change)
    if events:
        connection.execute(alert_events.insert(), events)


def open_alerts(connection: sa.Connection, site_id: int) -> list[StoredAlert]:
    query = _WITH_NAMES.where(alerts.c.site_id == site_id, alerts.c.ended_at.is_(None))
    return all_as(connection.execute(query), StoredAlert)


def last_known_alerts(
    connection: sa.Connection, site_id: int, device_ids: Collection[int]
) -> dict[int, list[OpenAlert]]:
    """What each device should still be hearing, for when the engine cannot say."""
    heard: dict[int, list[OpenAlert]] = {device: [] for device in device_ids}
    query = _WITH_NAMES.where(
        alerts.c.site_id == site_id,
        alerts.c.ended_at.is_(None),
        alerts.c.device_id.in_(device_ids) | hazards.c.carrier_id.in_(device_ids),
    )
    for row in connection.execute(query):
        shared = row.id, row.current_level, row.hazard, row.hazard_id
        if row.device_id in heard:
            heard[row.device_id].append(OpenAlert(*shared, "subject"))
        if row.machine_id in heard and row.current_level != "buffer":
            heard[row.machine_id].append(OpenAlert(*shared, "operator"))
    return heard


def find_alerts(
    connection: sa.Connection,
    site_id: int,
    wanted: AlertFilter,
    before: tuple[datetime, str] | None,
    limit: int,
) -> list[StoredAlert]:
    """Newest first."""
    query = _WITH_NAMES.where(alerts.c.site_id == site_id)
    for name in ("device_id", "hazard_id", "level", "outcome"):
        if (value := getattr(wanted, name)) is not None:
            query = query.where(alerts.c[name] == value)
    if wanted.start:
        query = query.where(alerts.c.started_at >= wanted.start)
    if wanted.end:
        query = query.where(alerts.c.started_at < wanted.end)
    if before:
        query = query.where(sa.tuple_(alerts.c.started_at, alerts.c.id) < before)
    query = query.order_by(alerts.c.started_at.desc(), alerts.c.id.desc()).limit(limit)
    return all_as(connection.execute(query), StoredAlert)


def alerts_by_id(connection: sa.Connection, alert_ids: Collection[str]) -> list[StoredAlert]:
    return all_as(connection.execute(_WITH_NAMES.where(alerts.c.id.in_(alert_ids))), StoredAlert)


def with_events(connection: sa.Connection, found: list[StoredAlert]) -> list[StoredAlert]:
    query = alert_events.select().where(alert_events.c.alert_id.in_([each.id for each in found]))
    rows = connection.execute(query.order_by(alert_events.c.id)).all()
    events = defaultdict(list)
    for row, event in zip(rows, all_as(rows, AlertEvent), strict=True):
        events[row.alert_id].append(event)
    for alert in found:
        alert.events = events[alert.id]
    return found
