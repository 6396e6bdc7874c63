"""The history of fixes: fresh ones as rows, older ones packed into blocks.

Readers get one array of COLUMNS, with NaN for unknown, and never see the difference.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np
import sqlalchemy as sa

from banksman.core.geometry.arrays import Floats
from banksman.server.messages import ReceivedFix
from banksman.server.storage.database import replace_rows, upsert
from banksman.server.storage.packing import pack_columns, unpack_columns
from banksman.server.storage.schema import devices, fix_blocks, fixes

COLUMNS = (*ReceivedFix._fields, "device_time_s")
DEVICE, RECEIVED, TIME, X, Y, ACCURACY, SPEED, BEARING, DEVICE_TIME = range(len(COLUMNS))
# The order of track tables and exports, in which latitude comes before longitude.
AS_TRACK = [TIME, Y, X, ACCURACY, SPEED, BEARING]
BLOCK_S = 600
_DEVICES_AT_ONCE = 500

# A fix, and the time that its device gave it.
Stamped = tuple[ReceivedFix, float]


def store_fixes(connection: sa.Connection, stamped: Iterable[Stamped]) -> None:
    """Repeats are passed over."""
    rows = [dict(zip(COLUMNS, (*fix, own_s), strict=True)) for fix, own_s in stamped]
    if rows:
        connection.execute(upsert(connection, fixes).on_conflict_do_nothing(), rows)


def fixes_between(
    connection: sa.Connection, device_ids: Collection[int], start_s: float, end_s: float
) -> Floats:
    """In order of time."""
    parts, wanted = [], list(device_ids)
    for first in range(0, len(wanted), _DEVICES_AT_ONCE):
        some = wanted[first : first + _DEVICES_AT_ONCE]
        # Rows first: one that is packed meanwhile is then read twice, never missed.
        fresh = sa.select(*fixes.c[COLUMNS]).where(
            fixes.c.device_id.in_(some), fixes.c.time_s >= start_s, fixes.c.time_s < end_s
        )
        parts.append(_as_array(connection.execute(fresh)))
        blocks = sa.select(fix_blocks.c.packed).where(
            fix_blocks.c.device_id.in_(some),
            fix_blocks.c.start_s > int(start_s) - BLOCK_S,
            fix_blocks.c.start_s <= int(end_s),
        )
        parts += map(unpack, connection.scalars(blocks))
    rows = np.concatenate([_as_array([]), *parts])
    return _in_order(rows[(rows[:, TIME] >= start_s) & (rows[:, TIME] < end_s)])


def walk_fixes(
    connection: sa.Connection, device_id: int, start_s: float, end_s: float, backwards: bool = False
) -> Iterator[Floats]:
    """A device's fixes an hour at a time, passing over the hours that have none."""
    while (edge_s := _edge_s(connection, device_id, start_s, end_s, backwards)) is not None:
        if backwards:
            span_s = max(edge_s - 3600, start_s), end_s
            end_s = span_s[0]
        else:
            span_s = start_s, min(edge_s + 3600, end_s)
            start_s = span_s[1]
        yield fixes_between(connection, [device_id], *span_s)


def _edge_s(
    connection: sa.Connection, device_id: int, start_s: float, end_s: float, last: bool
) -> float | None:
    if start_s >= end_s:
        return None
    pick, found = sa.func.max if last else sa.func.min, []
    for table, time_s, from_s, to_s in [
        (fixes, fixes.c.time_s, start_s, end_s),
        (fix_blocks, fix_blocks.c.start_s, int(start_s) - BLOCK_S + 1, -int(-end_s // 1)),
    ]:
        query = sa.select(pick(time_s)).where(
            table.c.device_id == device_id, time_s >= from_s, time_s < to_s
        )
        if (edge_s := connection.scalar(query)) is not None:
            found.append(edge_s)
    return (max if last else min)(found, default=None)


def oldest_unpacked(connection: sa.Connection, before_s: float) -> list[tuple[int, int]]:
    """Each device's first block that ends by `before_s` and is still rows."""
    oldest = (
        sa.select(sa.func.min(fixes.c.time_s))
        .where(fixes.c.device_id == devices.c.id)
        .scalar_subquery()
    )
    starts = (
        (device, time_s)
        for device, time_s in connection.execute(sa.select(devices.c.id, oldest))
        if time_s
    )
    blocks = ((device, int(time_s // BLOCK_S * BLOCK_S)) for device, time_s in starts)
    return [(device, start_s) for device, start_s in blocks if start_s + BLOCK_S <= before_s]


def pack_block(connection: sa.Connection, device_id: int, start_s: int) -> None:
    """What is deleted is what is packed, so a late fix that arrives meanwhile is not lost."""
    within = (
        (fixes.c.device_id == device_id)
        & (fixes.c.time_s >= start_s)
        & (fixes.c.time_s < start_s + BLOCK_S)
    )
    rows = _as_array(connection.execute(fixes.delete().where(within).returning(*fixes.c[COLUMNS])))
    if len(rows):
        add_to_block(connection, rows)


def add_to_block(connection: sa.Connection, rows: Floats) -> None:
    """`rows` are one device's, all within one block's time."""
    key = {"device_id": int(rows[0, DEVICE]), "start_s": int(rows[0, TIME] // BLOCK_S * BLOCK_S)}
    # Two writers of one block would each overwrite the other's fixes.
    connection.execute(
        sa.select(devices.c.id).filter_by(id=key["device_id"]).with_for_update(key_share=True)
    )
    earlier = map(unpack, connection.scalars(sa.select(fix_blocks.c.packed).filter_by(**key)))
    replace_rows(
        connection,
        fix_blocks,
        [key | {"packed": pack(_in_order(np.concatenate([rows, *earlier])))}],
    )


def pack(rows: Floats) -> bytes:
    return pack_columns(rows, COLUMNS)


def unpack(packed: bytes) -> Floats:
    return unpack_columns(packed, COLUMNS)


def _as_array(rows: Iterable[Any]) -> Floats:
    return np.array(list(map(tuple, rows)), float).reshape(-1, len(COLUMNS))


def _in_order(rows: Floats) -> Floats:
    """A repeat that came after its block was packed is dropped here: the first to arrive stays."""
    key = [X, Y, DEVICE_TIME, DEVICE]
    rows = rows[np.lexsort(rows[:, [RECEIVED, *key]].T)]
    rows = rows[(np.diff(rows[:, key], axis=0, prepend=np.nan) != 0).any(axis=1)]
    return rows[np.argsort(rows[:, TIME], kind="stable")]
