"""What supervisors acknowledge: danger, SOS, and lost signal in or out of danger."""

import secrets
import time
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa
from msgspec import Struct

from banksman.core.inputs import Acknowledgement
from banksman.core.operations.incidents import Entry, Incident, IncidentKind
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
        return Incident(
            id=self.id,
            kind=self.kind,
            started_s=self.started_at.timestamp(),
            hazard=self.hazard_id,
            first_alert=self.alert_id,
            entries=dict.fromkeys(self.device_ids, Entry(self.latest_at.timestamp())),
            ongoing=set(self.ongoing_ids),
            latest_s=self.latest_at.timestamp(),
        )


def save_incidents(
    connection: sa.Connection,
    site_id: int,
    changed: Iterable[Incident],
    gateway_id: int | None = None,
) -> list[Acknowledgement]:
    """A new one is also queued for the site's notification targets, in the same transaction.

    One that has been acknowledged is never changed. Those are returned instead.
    """
    signed = []
    for each in changed:
        query = incidents.select().where(incidents.c.id == each.id).with_for_update()
        stored = connection.execute(query).first()
        if stored and stored.acknowledged_at:
            signed.append(
                Acknowledgement(
                    incident=each.id,
                    received_s=stored.latest_at.timestamp(),
                    devices=stored.device_ids,
                    latest_s=stored.latest_at.timestamp(),
                )
            )
            continue
        # The monitor may still hold someone who has been erased.
        known = set(
            connection.scalars(sa.select(devices.c.id).where(devices.c.id.in_(each.entries)))
        )
        state = {
            "device_ids": [device for device in each.entries if device in known],
            "ongoing_ids": sorted(each.ongoing & known),
            "is_ongoing": bool(each.ongoing & known),
            "latest_at": utc_moment(each.latest_s),
        }
        if stored:
            connection.execute(incidents.update().where(incidents.c.id == each.id).values(state))
        elif known or gateway_id:
            is_kept = each.first_alert and int(each.first_alert.partition("-")[0]) in known
            insert = incidents.insert().values(
                id=each.id,
                site_id=site_id,
                kind=each.kind,
                hazard_id=each.hazard,
                alert_id=each.first_alert if is_kept else None,
                gateway_id=gateway_id,
                started_at=utc_moment(each.started_s),
                **state,
            )
            connection.execute(insert)
            outbox.announce(connection, site_id, each.kind, {"incident_id": each.id})
    return signed


def erase_device(connection: sa.Connection, site_id: int, device_id: int) -> None:
    """Delete the incidents that were only its own, and take it out of the others."""
    may_name_it = sa.cast(incidents.c.device_ids, sa.Text).contains(str(device_id))
    query = incidents.select().where(incidents.c.site_id == site_id, may_name_it)
    prefix = f"{device_id}-"
    for row in connection.execute(query.with_for_update()).all():
        same = incidents.c.id == row.id
        if row.device_ids == [device_id]:
            connection.execute(incidents.delete().where(same))
        elif device_id in row.device_ids:
            ongoing = [each for each in row.ongoing_ids if each != device_id]
            # Ids used to begin with the first device's number.
            nameless = f"{round(row.started_at.timestamp() * 1000)}-erased-{secrets.token_hex(4)}"
            update = incidents.update().values(
                id=nameless if row.id.startswith(prefix) else row.id,
                alert_id=None if (row.alert_id or "").startswith(prefix) else row.alert_id,
                device_ids=[each for each in row.device_ids if each != device_id],
                ongoing_ids=ongoing,
                is_ongoing=bool(ongoing),
            )
            connection.execute(update.where(same))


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


def waiting_since(connection: sa.Connection, site_id: int, since: datetime) -> list[StoredIncident]:
    """Oldest first."""
    query = incidents.select().where(
        incidents.c.site_id == site_id, _WAITING, incidents.c.started_at > since
    )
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
    return dict(connection.execute(query).all())


def _summarised(connection: sa.Connection, found: list[StoredIncident]) -> list[StoredIncident]:
    """Names are looked up each time, so that pseudonyms and erasure reach old incidents too."""
    if not found:
        return found
    wanted = {device for each in found for device in each.device_ids[:_NAMES_SHOWN]}
    query = sa.select(devices.c.id, SHOWN_NAME).where(devices.c.id.in_(wanted))
    names, hazards = (
        dict(connection.execute(query).all()),
        latest_names(connection, found[0].site_id),
    )
    for each in found:
        who = ", ".join(names.get(device, "someone") for device in each.device_ids[:_NAMES_SHOWN])
        if (others := len(each.device_ids) - _NAMES_SHOWN) > 0:
            who += f" and {others} more"
        if each.gateway_id:
            who = str(connection.scalar(sa.select(gateways.c.name).filter_by(id=each.gateway_id)))
        where = hazards.get(each.hazard_id or 0)
        each.summary = {
            "danger": f"Danger: {who} at {where}",
            "last_seen_in_danger": f"Last seen in danger: {who} at {where}",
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
            id=f"{device_id}-sos-{round(now_s * 1000)}",
            kind="sos",
            started_s=now_s,
            entries={device_id: Entry(now_s)},
            latest_s=now_s,
        )
        save_incidents(connection, site_id, [sos])


def latest_sos(connection: sa.Connection, site_id: int, device_id: int) -> StoredIncident | None:
    query = incidents.select().where(
        incidents.c.site_id == site_id,
        incidents.c.started_at > utc_moment(time.time()) - timedelta(hours=1),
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
