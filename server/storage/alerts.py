"""Alerts and their events."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa
from msgspec import Struct

from banksman.core.alerting.alerts import MuteReason, Outcome
from banksman.core.alerting.hearing import role_in
from banksman.core.alerting.policy import Level
from banksman.server.messages import LevelName, OpenAlert
from banksman.server.storage.actions import operated_machines
from banksman.server.storage.database import upsert
from banksman.server.storage.devices import SHOWN_NAME
from banksman.server.storage.rows import all_as, one_as
from banksman.server.storage.schema import (
    alert_clips,
    alert_events,
    alert_plays,
    alerts,
    devices,
    hazard_versions,
    hazards,
    sites,
)
from banksman.server.storage.schema.outcomes import NEAR_MISS_SQL

Review = Literal["real", "false"]
Sort = Literal["newest", "closest", "fastest"]

IS_NEAR_MISS = sa.text(NEAR_MISS_SQL)
_MEASURES: dict[Sort, sa.ColumnElement[float]] = {
    "closest": alerts.c.closest_m,
    "fastest": alerts.c.closing_mps,
}
_CHANGE = alerts.update().where(alerts.c.id == sa.bindparam("alert_id"))
_WITH_NAMES = (
    sa.select(
        alerts,
        SHOWN_NAME.label("device"),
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
    exemption: MuteReason | None
    x: float
    y: float
    distance_m: float
    probability: float
    margin_m: float
    eta_s: float | None
    model: str
    forecast: list[tuple[float, float]]
    machine_forecast: list[tuple[float, float]] | None


class StoredAlert(Struct):
    """`level` is the highest that it reached, and `heard_level` the highest that was not muted.

    A late alert was worked out afterwards, from fixes that came too late to warn anyone.
    """

    id: str
    site_id: int
    device_id: int
    device: str
    hazard_id: int
    hazard_version: int
    hazard: str
    machine_id: int | None
    level: LevelName
    heard_level: LevelName
    current_level: LevelName | None
    exemption: str | None
    outcome: Outcome | None
    is_late: bool
    review: Review | None
    peak_at: datetime
    started_at: datetime
    ended_at: datetime | None
    x: float
    y: float
    closest_m: float | None
    closing_mps: float | None
    is_uncertain: bool | None
    is_near_miss: bool | None
    events: list[AlertEvent] = []

    @property
    def counts_as_near_miss(self) -> bool:
        """As IS_NEAR_MISS does."""
        return self.heard_level == "danger" if self.is_near_miss is None else self.is_near_miss


class Play(Struct):
    """A phone's word that it sounded an alert."""

    device_id: int
    level: str
    played_at: datetime


class AlertFilter(Struct, kw_only=True):
    start: datetime | None = None
    end: datetime | None = None
    device_id: int | None = None
    hazard_id: int | None = None
    level: LevelName | None = None
    outcome: Outcome | None = None
    sounded: bool = False
    near_miss: bool = False
    sort: Sort = "newest"


class Place(NamedTuple):
    """Where an alert stands in a list. `measure` is what the list is sorted by, if it has that."""

    started_at: datetime
    id: str
    measure: float | None = None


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


def open_levels(connection: sa.Connection, site_id: int) -> list[tuple[str, int, str, LevelName]]:
    """Each open alert that is not muted: its id, device, hazard's name and level."""
    columns = alerts.c.id, alerts.c.device_id, hazard_versions.c.name, alerts.c.current_level
    query = _WITH_NAMES.with_only_columns(*columns).where(
        alerts.c.site_id == site_id, alerts.c.ended_at.is_(None), alerts.c.exemption.is_(None)
    )
    return list(connection.execute(query))


def last_known_alerts(
    connection: sa.Connection, site_id: int, device_ids: Collection[int]
) -> dict[int, list[OpenAlert]]:
    """What each device should still be hearing, for when the engine cannot say."""
    operated = operated_machines(connection, device_ids)
    parties = {*device_ids, *operated.values()}
    query = _WITH_NAMES.add_columns(devices.c.kind).where(
        alerts.c.site_id == site_id,
        alerts.c.ended_at.is_(None),
        alerts.c.exemption.is_(None),
        ~sa.exists().where(sites.c.id == site_id, sites.c.trial),
        alerts.c.device_id.in_(parties) | hazards.c.carrier_id.in_(parties),
    )
    by_party = defaultdict(list)
    for row in connection.execute(query):
        for party in (row.device_id, row.machine_id):
            by_party[party].append(row)
    heard: dict[int, list[OpenAlert]] = {device: [] for device in device_ids}
    for device, own in heard.items():
        machine = operated.get(device)
        rows = {row.id: row for row in by_party[device] + (by_party[machine] if machine else [])}
        for row in sorted(rows.values(), key=lambda row: -Level[row.current_level.upper()]):
            level = Level[row.current_level.upper()]
            if role := role_in(device, machine, row.device_id, row.machine_id, level):
                known = row.id, row.current_level, row.hazard, row.hazard_id
                own.append(OpenAlert(*known, role, subject_kind=row.kind))
    return heard


def find_alerts(
    connection: sa.Connection,
    site_id: int,
    wanted: AlertFilter,
    after: Place | None,
    limit: int,
) -> list[StoredAlert]:
    """Alerts that lack the measure to sort by come last, newest first.

    The two kinds are read apart, so that each is one stretch of an index.
    """
    query = _matching(site_id, wanted)
    age: list[sa.ColumnElement[Any]] = [alerts.c.started_at, alerts.c.id]
    order, found = age, []
    if (measure := _MEASURES.get(wanted.sort)) is not None:
        order, is_rising = [measure, *age], wanted.sort == "closest"
        if wanted.near_miss:
            # So few are quicker sorted than sought along the measure's index. Adding zero hides it.
            order[0] = measure = measure + sa.literal_column("0")
        if after is None or after.measure is not None:
            measured = query.where(measure.is_not(None))
            if after:
                key, last = sa.tuple_(*order), (after.measure, after.started_at, after.id)
                measured = measured.where(key > last if is_rising else key < last)
            measured = measured.order_by(*(order if is_rising else map(sa.desc, order)))
            found, after = all_as(connection.execute(measured.limit(limit)), StoredAlert), None
        query, order = query.where(measure.is_(None)), age if wanted.near_miss else order
    if after:
        query = query.where(sa.tuple_(*age) < (after.started_at, after.id))
    query = query.order_by(*map(sa.desc, order)).limit(limit - len(found))
    return found + all_as(connection.execute(query), StoredAlert)


def place_of(alert: StoredAlert, sort: Sort) -> Place:
    measure = getattr(alert, _MEASURES[sort].name) if sort in _MEASURES else None
    return Place(alert.started_at, alert.id, measure)


def _matching(site_id: int, wanted: AlertFilter) -> sa.Select[Any]:
    query = _WITH_NAMES.where(alerts.c.site_id == site_id)
    if wanted.near_miss:
        query = query.where(IS_NEAR_MISS)
    if wanted.level:
        query = query.where(alerts.c.heard_level == wanted.level)
    elif wanted.sounded:
        query = query.where(alerts.c.heard_level != "buffer")
    for name in ("device_id", "hazard_id", "outcome"):
        if (value := getattr(wanted, name)) is not None:
            query = query.where(alerts.c[name] == value)
    if wanted.start:
        query = query.where(alerts.c.started_at >= wanted.start)
    if wanted.end:
        query = query.where(alerts.c.started_at < wanted.end)
    return query


def get_alert(connection: sa.Connection, alert_id: str) -> StoredAlert:
    result = connection.execute(_WITH_NAMES.where(alerts.c.id == alert_id))
    return with_events(connection, [one_as(result, StoredAlert, f"alert {alert_id}")])[0]


def alerts_during(
    connection: sa.Connection, site_id: int, start: datetime, end: datetime
) -> list[StoredAlert]:
    """Of those that began more than a day before, none is found."""
    query = _WITH_NAMES.where(
        alerts.c.site_id == site_id,
        alerts.c.started_at.between(start - timedelta(days=1), end),
        alerts.c.ended_at.is_(None) | (alerts.c.ended_at >= start),
    )
    return all_as(connection.execute(query.order_by(alerts.c.started_at)), StoredAlert)


def review_alert(connection: sa.Connection, alert_id: str, review: Review | None) -> None:
    connection.execute(_CHANGE, {"alert_id": alert_id, "review": review})


def confirm_play(connection: sa.Connection, alert_id: str, device_id: int, level: str) -> None:
    insert = upsert(connection, alert_plays).values(
        alert_id=alert_id, device_id=device_id, level=level
    )
    connection.execute(insert.on_conflict_do_nothing())


def plays_of(connection: sa.Connection, alert_id: str) -> list[Play]:
    query = (
        alert_plays.select()
        .where(alert_plays.c.alert_id == alert_id)
        .order_by(alert_plays.c.played_at)
    )
    return all_as(connection.execute(query), Play)


def clip_of(connection: sa.Connection, alert_id: str) -> bytes | None:
    return connection.scalar(
        sa.select(alert_clips.c.packed).where(alert_clips.c.alert_id == alert_id)
    )


def with_events(connection: sa.Connection, found: list[StoredAlert]) -> list[StoredAlert]:
    query = alert_events.select().where(alert_events.c.alert_id.in_([each.id for each in found]))
    rows = connection.execute(query.order_by(alert_events.c.id)).all()
    events = defaultdict(list)
    for row, event in zip(rows, all_as(rows, AlertEvent), strict=True):
        events[row.alert_id].append(event)
    for alert in found:
        alert.events = events[alert.id]
    return found
