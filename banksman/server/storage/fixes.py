"""The history of fixes."""

from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from banksman.server.messages import Fix
from banksman.server.storage.database import upsert
from banksman.server.storage.schema import devices, fixes

_COLUMNS = (*Fix._fields, "device_time_s")
_ORDER = (fixes.c.time_s, fixes.c.device_time_s, fixes.c.lat, fixes.c.lon)

# A fix, and the time that its device gave it.
Stamped = tuple[Fix, float]


def store_fixes(connection: sa.Connection, stamped: Iterable[Stamped]) -> None:
    """Repeats are passed over."""
    rows = [dict(zip(_COLUMNS, (*fix, own_s), strict=True)) for fix, own_s in stamped]
    if rows:
        connection.execute(upsert(connection, fixes).on_conflict_do_nothing(), rows)


def page_of_fixes(
    connection: sa.Connection,
    device_id: int,
    span_s: tuple[float, float],
    after: Sequence[float] | None,
    limit: int,
) -> Sequence[sa.Row[Any]]:
    """Oldest first. `after` is a row's corrected time, own time, latitude and longitude."""
    start_s, end_s = span_s
    query = fixes.select().where(fixes.c.device_id == device_id, fixes.c.time_s < end_s)
    if after:
        start_s = max(start_s, after[0])
        query = query.where(sa.tuple_(*_ORDER) > tuple(after))
    query = query.where(fixes.c.time_s >= start_s).order_by(*_ORDER).limit(limit)
    return connection.execute(query).all()


def site_fixes(connection: sa.Connection, site_id: int, start_s: float, end_s: float) -> list[Fix]:
    """In the order received."""
    query = (
        sa.select(*fixes.c[Fix._fields])
        .where(fixes.c.device_id.in_(sa.select(devices.c.id).where(devices.c.site_id == site_id)))
        .where(fixes.c.time_s >= start_s, fixes.c.time_s < end_s)
        .order_by(fixes.c.received_s, fixes.c.time_s)
    )
    return list(map(Fix._make, connection.execute(query)))


def latest_fixes(
    connection: sa.Connection, device_id: int, since_s: float, limit: int
) -> list[Fix]:
    """Newest first."""
    query = sa.select(*fixes.c[Fix._fields]).where(
        fixes.c.device_id == device_id, fixes.c.time_s >= since_s
    )
    return list(
        map(Fix._make, connection.execute(query.order_by(fixes.c.time_s.desc()).limit(limit)))
    )
