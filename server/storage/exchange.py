"""The inbox, the verdicts and the views: how web and worker processes reach each other."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import msgspec
import sqlalchemy as sa

from banksman.server.messages import DeviceView, Post, Verdict
from banksman.server.storage.database import DatabaseTime, replace_rows
from banksman.server.storage.schema import device_views, inbox, leases, sites, verdicts

_VERDICTS_KEPT_S = 2.0
_BATCHES_AT_ONCE = 200
_encode = msgspec.msgpack.Encoder().encode
_decode_verdicts = msgspec.msgpack.Decoder(dict[int, Verdict]).decode
_decode_post = msgspec.msgpack.Decoder(Post).decode

# Read with the fixes, the version shows every change that was made before they were sent.
_READ_INBOX = (
    sa.select(inbox.c.batch_id, inbox.c.site_id, sites.c.version, inbox.c.received_s, inbox.c.post)
    .join_from(inbox, leases, leases.c.site_id == inbox.c.site_id)
    .join(sites, sites.c.id == inbox.c.site_id)
    .where(leases.c.owner == sa.bindparam("owner"))
    .order_by(inbox.c.received_s)
    .limit(_BATCHES_AT_ONCE)
)
_BATCH_IDS = sa.bindparam("batch_ids", expanding=True, type_=sa.BigInteger)
_CLEAR_INBOX = inbox.delete().where(inbox.c.batch_id.in_(_BATCH_IDS))
_READ_VERDICTS = sa.select(verdicts.c.batch_id, verdicts.c.by_device).where(
    verdicts.c.batch_id.in_(_BATCH_IDS)
)
_WRITE_INBOX = inbox.insert()
_WRITE_VERDICTS = verdicts.insert().values(written_s=DatabaseTime())


class Batch(NamedTuple):
    id: int
    site_id: int
    site_version: int
    received_s: float
    packed: bytes

    def post(self) -> Post:
        return _decode_post(self.packed)


def post_batches(connection: sa.Connection, batches: Mapping[int, tuple[int, Post]]) -> None:
    """By batch id: a site, and what its devices posted."""
    rows = [
        {
            "batch_id": key,
            "site_id": site,
            "received_s": min(fix.received_s for fix in own.fixes),
            "post": _encode(own),
        }
        for key, (site, own) in batches.items()
    ]
    connection.execute(_WRITE_INBOX, rows)


def read_batches(connection: sa.Connection, owner: str) -> list[Batch]:
    """The oldest that wait for the sites that `owner` leases. There is no cursor to skip a row."""
    return list(map(Batch._make, connection.execute(_READ_INBOX, {"owner": owner})))


def oldest_waiting_s(connection: sa.Connection, site_id: int) -> float:
    query = sa.select(sa.func.min(inbox.c.received_s)).where(inbox.c.site_id == site_id)
    return connection.scalar(query) or math.inf


def drop_batches_before(connection: sa.Connection, site_id: int, time_s: float) -> float:
    """When the oldest of them was received; infinity if there was none."""
    stale = inbox.delete().where(inbox.c.site_id == site_id, inbox.c.received_s < time_s)
    return min(connection.scalars(stale.returning(inbox.c.received_s)), default=math.inf)


def answer_batches(connection: sa.Connection, answers: Mapping[int, Mapping[int, Verdict]]) -> None:
    """By batch id: each device's verdict."""
    if answers:
        connection.execute(_CLEAR_INBOX, {"batch_ids": list(answers)})
        rows = [{"batch_id": key, "by_device": _encode(each)} for key, each in answers.items()]
        connection.execute(_WRITE_VERDICTS, rows)


def read_verdicts(
    connection: sa.Connection, batch_ids: Collection[int]
) -> dict[int, dict[int, Verdict]]:
    rows = connection.execute(_READ_VERDICTS, {"batch_ids": list(batch_ids)})
    return {batch_id: _decode_verdicts(packed) for batch_id, packed in rows}


def expire_verdicts(connection: sa.Connection) -> None:
    connection.execute(
        verdicts.delete().where(verdicts.c.written_s < DatabaseTime() - _VERDICTS_KEPT_S)
    )


def save_views(connection: sa.Connection, site_id: int, views: Sequence[DeviceView]) -> None:
    row = {"site_id": site_id, "packed": _encode(views)}
    replace_rows(connection, device_views, [row])


def load_views(connection: sa.Connection, site_id: int) -> list[DeviceView]:
    packed = connection.scalar(
        sa.select(device_views.c.packed).where(device_views.c.site_id == site_id)
    )
    return msgspec.msgpack.decode(packed, type=list[DeviceView]) if packed else []
