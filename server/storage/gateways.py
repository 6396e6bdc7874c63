"""Gateways, which post for many devices at once, and which device each of their tracks is."""

import time
from collections.abc import Mapping
from typing import Any, NamedTuple

import sqlalchemy as sa
from msgspec import Struct

from banksman.core.site.hazard_spec import HazardSpec
from banksman.core.tracking.fixes import Kind
from banksman.server.storage import devices
from banksman.server.storage.rows import all_as, one_as
from banksman.server.storage.schema import devices as device_rows
from banksman.server.storage.schema import gateways
from banksman.server.storage.sites import bump_site_version, get_site
from banksman.server.storage.tokens import digest_of, new_token

MOST_DEVICES = 5000
CLAIM_GOOD_FOR_S = 10.0
# By then the engine has let go of the last track, and will not join the next one to it.
_REUSED_AFTER_S = CLAIM_GOOD_FOR_S + 20.0
NOTE_HEARD_EVERY_S = 1.0
_WATCHING_WITHIN_S = 4.0
_IN_SERVICE = gateways.c.digest.is_not(None)


class Gateway(Struct):
    """`heard_s` is when it last posted, in Unix seconds."""

    id: int
    site_id: int
    name: str
    anonymous: bool
    machine_radius_m: float | None
    heard_s: float | None

    @property
    def is_watching(self) -> bool:
        return time.time() - (self.heard_s or 0.0) <= _WATCHING_WITHIN_S


class Sort(NamedTuple):
    """What a gateway says that a track is."""

    kind: Kind
    category: str


def create_gateway(connection: sa.Connection, **values: Any) -> tuple[Gateway, str]:
    """With its token."""
    token = new_token()
    insert = gateways.insert().values(digest=digest_of(token), **values)
    return one_as(connection.execute(insert.returning(gateways)), Gateway, "new gateway"), token


def replace_token(connection: sa.Connection, gateway_id: int) -> str:
    token = new_token()
    update = gateways.update().where(gateways.c.id == gateway_id, _IN_SERVICE)
    result = connection.execute(update.values(digest=digest_of(token)).returning(gateways))
    one_as(result, Gateway, f"gateway {gateway_id}")
    return token


def retire_gateway(connection: sa.Connection, gateway_id: int) -> None:
    """With its anonymous devices. Their history stays."""
    connection.execute(gateways.update().where(gateways.c.id == gateway_id).values(digest=None))
    own = sa.select(device_rows.c.id).where(device_rows.c.gateway_id == gateway_id)
    for device_id in connection.scalars(own).all():
        devices.retire_device(connection, device_id)


def list_gateways(connection: sa.Connection, site_id: int) -> list[Gateway]:
    query = gateways.select().where(gateways.c.site_id == site_id, _IN_SERVICE)
    return all_as(connection.execute(query.order_by(gateways.c.id)), Gateway)


def gateway_with(connection: sa.Connection, digest: bytes) -> Gateway | None:
    found = all_as(
        connection.execute(gateways.select().where(gateways.c.digest == digest)), Gateway
    )
    return found[0] if found else None


def note_heard(connection: sa.Connection, gateway_id: int) -> None:
    update = gateways.update().where(gateways.c.id == gateway_id)
    connection.execute(update.values(heard_s=time.time(), is_lost=False))


def unreported_silences(connection: sa.Connection) -> list[Gateway]:
    """The gateways that have stopped posting, and that no incident has been raised for."""
    is_silent = gateways.c.heard_s < time.time() - _WATCHING_WITHIN_S
    query = gateways.select().where(_IN_SERVICE, is_silent, ~gateways.c.is_lost)
    return all_as(connection.execute(query), Gateway)


def mark_lost(connection: sa.Connection, gateway: Gateway) -> bool:
    """False if it has been heard meanwhile, or someone else was quicker."""
    same = (gateways.c.id == gateway.id) & (gateways.c.heard_s == gateway.heard_s)
    update = gateways.update().where(same, ~gateways.c.is_lost).values(is_lost=True)
    return bool(connection.execute(update).rowcount)


def claim_tracks(
    connection: sa.Connection, gateway: Gateway, tracks: Mapping[str, Sort]
) -> dict[str, int]:
    """Each track's device, made if need be. A track is left out if the site has no room for it.

    Anonymous tracks take turns on a few devices, so that a camera's day does not fill the site.
    """
    site, now_s = get_site(connection, gateway.site_id, lock=True), time.time()
    in_service = (device_rows.c.site_id == site.id) & device_rows.c.retired_at.is_(None)
    rows = connection.execute(device_rows.select().where(in_service)).all()
    own = [row for row in rows if row.gateway_id == (gateway.id if gateway.anonymous else None)]
    free = [row for row in own if gateway.anonymous and row.seen_s < now_s - _REUSED_AFTER_S]
    known = {row.name: row.id for row in own if not gateway.anonymous}
    known |= {row.track: row.id for row in own if row.track and row not in free}
    claimed, made = {}, 0
    for track, sort in tracks.items():
        if track not in known:
            if spare := next((row for row in free if (row.kind, row.category) == sort), None):
                free.remove(spare)
                known[track] = spare.id
            elif len(rows) + made < MOST_DEVICES:
                made += 1
                name = f"{gateway.name}: {sort.category} {len(own) + made}"[-120:]
                known[track] = _make(
                    connection, gateway, name if gateway.anonymous else track, sort
                )
            else:
                continue
            devices.change_device(connection, known[track], track=track)
        claimed[track] = known[track]
    if made:
        bump_site_version(connection, site.id)
    seen = device_rows.update().where(device_rows.c.id.in_(claimed.values()))
    connection.execute(seen.values(seen_s=now_s))
    return claimed


def _make(connection: sa.Connection, gateway: Gateway, name: str, sort: Sort) -> int:
    zone = HazardSpec(name=name, radius_m=gateway.machine_radius_m)
    carries = zone if sort.kind == "machine" else None
    device_id, _ = devices.create_device(
        connection, gateway.site_id, name, carries, sort.category, sensor="precise"
    )
    if gateway.anonymous:
        devices.change_device(connection, device_id, gateway_id=gateway.id)
    return device_id
