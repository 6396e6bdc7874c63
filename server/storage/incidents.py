"""What supervisors acknowledge: danger, SOS and lost signal."""

import time
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa
from msgspec import Struct

from banksman.core.operations.incidents import Incident, IncidentKind
from banksman.core.times import utc_moment
from banksman.server.storage import outbox
from banksman.server.storage.devices import SHOWN_NAME
from banksman.server.storage.hazards import latest_names
from banksman.server.storage.rows import all_as, one_as
from banksman.server.storage.schema import devices, gateways, incidents

_WAITING = incidents.c.acknowledged_at.is_(None)
_NAMES_SHOWN = 4


class StoredIncident(Struct):
    id: str
    site_id: int
    kind: IncidentKind
    hazard_id: int | None
    alert_id: str | None
    device_ids: list[int]
    ongoing_ids: list[int]
    started_at: datetime
    latest_at: datetime
    escalated_at: datetime | None
    acknowledged_at: datetime | None
    acknowledged_by: str | None
    note: str | None
    gateway_id: int | None
    summary: str = ""

    def reopened(self) -> Incident:
        times_s = self.started_at.timestamp(), self.latest_at.timestamp()
        ongoing = set(self.ongoing_ids)
        return Incident(
            self.id,
            self.kind,
            times_s[0],
            self.hazard_id,
            self.device_ids,
            ongoing,
            times_s[1],
            self.alert_id,
        )


def save_incidents(
    connection: sa.Connection,
    site_id: int,
    changed: Iterable[Incident],
    gateway_id: int | None = None,
) -> None:
    """A new one is also queued for the site's notification targets, in the same transaction."""
    for each in changed:
        state = {
            "device_ids": each.devices,
            "ongoing_ids": sorted(each.ongoing),
            "is_ongoing": bool(each.ongoing),
            "latest_at": utc_moment(each.latest_s),
        }
        if connection.execute(
            incidents.update().where(incidents.c.id == each.id).values(state)
        ).rowcount:
            continue
        origin = {"kind": each.kind, "hazard_id": each.hazard, "alert_id": each.first_alert}
        started_at = utc_moment(each.started_s)
        connection.execute(
            incidents.insert().values(
                id=each.id,
                site_id=site_id,
                gateway_id=gateway_id,
                started_at=started_at,
                **origin,
                **state,
            )
        )
        outbox.announce(connection, site_id, each.kind, {"incident_id": each.id})


def get_incident(connection: sa.Connection, incident_id: str) -> StoredIncident:
    result = connection.execute(incidents.select().where(incidents.c.id == incident_id))
    return _summarised(connection, [one_as(result, StoredIncident, f"incident {incident_id}")])[0]


def find_incidents(
    connection: sa.Connection,
    site_id: int,
    waiting: bool,
    before: tuple[datetime, str] | None,
    limit: int,
) -> list[StoredIncident]:
    """Newest first."""
    query = incidents.select().where(
        incidents.c.site_id == site_id, _WAITING if waiting else sa.true()
    )
    if before:
        query = query.where(sa.tuple_(incidents.c.started_at, incidents.c.id) < before)
    query = query.order_by(incidents.c.started_at.desc(), incidents.c.id.desc()).limit(limit)
    return _summarised(connection, all_as(connection.execute(query), StoredIncident))


def incidents_since(
    connection: sa.Connection, site_id: int, since: datetime
) -> list[StoredIncident]:
    """Oldest first."""
    query = incidents.select().where(incidents.c.site_id == site_id, incidents.c.started_at > since)
    return all_as(connection.execute(query.order_by(incidents.c.started_at)), StoredIncident)


def acknowledge(connection: sa.Connection, incident_id: str, by: str, note: str) -> bool:
    values = {"acknowledged_at": datetime.now(UTC), "acknowledged_by": by, "note": note}
    return bool(
        connection.execute(
            incidents.update().where(incidents.c.id == incident_id, _WAITING).values(values)
        ).rowcount
    )


def escalate(connection: sa.Connection, site_id: int, started_before: datetime) -> None:
    overdue = incidents.update().where(
        incidents.c.site_id == site_id,
        _WAITING,
        incidents.c.escalated_at.is_(None),
        incidents.c.started_at < started_before,
    )
    escalated = connection.scalars(
        overdue.values(escalated_at=datetime.now(UTC)).returning(incidents.c.id)
    )
    for incident_id in escalated.all():
        outbox.announce(connection, site_id, "escalated", {"incident_id": incident_id})


def oldest_unescalated(connection: sa.Connection) -> dict[int, datetime]:
    """By site."""
    query = sa.select(incidents.c.site_id, sa.func.min(incidents.c.started_at))
    query = query.where(_WAITING, incidents.c.escalated_at.is_(None)).group_by(incidents.c.site_id)
    return dict(connection.execute(query).tuples().all())


def _summarised(connection: sa.Connection, found: list[StoredIncident]) -> list[StoredIncident]:
    """Names are looked up each time, so that pseudonyms and erasure reach old incidents too."""
    if not found:
        return found
    wanted = {device for each in found for device in each.device_ids[:_NAMES_SHOWN]}
    query = sa.select(devices.c.id, SHOWN_NAME).where(devices.c.id.in_(wanted))
    names, hazards = (
        dict(connection.execute(query).tuples().all()),
        latest_names(connection, found[0].site_id),
    )
    for each in found:
        who = ", ".join(names.get(device, "someone") for device in each.device_ids[:_NAMES_SHOWN])
        if (others := len(each.device_ids) - _NAMES_SHOWN) > 0:
            who += f" and {others} more"
        if each.gateway_id:
            who = str(connection.scalar(sa.select(gateways.c.name).filter_by(id=each.gateway_id)))
        each.summary = {
            "danger": f"Danger: {who} at {hazards.get(each.hazard_id or 0)}",
            "lost_signal": f"Signal lost: {who}",
            "sos": f"SOS from {who}",
        }[each.kind]
    return found


def raise_sos(connection: sa.Connection, site_id: int, device_id: int) -> None:
    """Pressing again, or an app's retry, adds nothing while the first is unanswered."""
    latest = latest_sos(connection, site_id, device_id)
    if latest is None or latest.acknowledged_at:
        now_s = time.time()
        sos = Incident(
            f"{device_id}-sos-{round(now_s * 1000)}", "sos", now_s, None, [device_id], set(), now_s
        )
        save_incidents(connection, site_id, [sos])


def latest_sos(connection: sa.Connection, site_id: int, device_id: int) -> StoredIncident | None:
    query = incidents.select().where(
        incidents.c.site_id == site_id,
        incidents.c.started_at > datetime.now(UTC) - timedelta(hours=1),
        incidents.c.id.startswith(f"{device_id}-sos-"),
    )
    return next(
        iter(
            all_as(
                connection.execute(query.order_by(incidents.c.started_at.desc())), StoredIncident
            )
        ),
        None,
    )
