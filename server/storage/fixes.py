"""The history of fixes: fresh ones as rows, older ones packed into blocks.

Readers get one array of COLUMNS, with NaN for unknown, and never see the difference.
"""

import math
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np
import sqlalchemy as sa

from banksman.core.geometry.arrays import Floats
from banksman.core.geometry.frame import SiteFrame
from banksman.core.tracking.fixes import Fix, project_fixes
from banksman.server.messages import ReceivedFix
from banksman.server.storage.database import replace_rows, upsert
from banksman.server.storage.packing import pack_columns, unpack_columns
from banksman.server.storage.schema import devices, fix_blocks, fixes

COLUMNS = (*ReceivedFix._fields, "device_time_s")
DEVICE, RECEIVED, TIME, X, Y, ACCURACY, SPEED, BEARING = range(8)
FACING, REVERSING, IGNITION, DEVICE_TIME = range(8, len(COLUMNS))
MEASURED = [TIME, Y, X, ACCURACY, SPEED, BEARING]
SIGNALS = [FACING, REVERSING, IGNITION]
# The order of track tables and exports, in which latitude comes before longitude.
AS_TRACK = [*MEASURED, *SIGNALS]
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
    return in_order(rows[(rows[:, TIME] >= start_s) & (rows[:, TIME] < end_s)])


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


def last_fixes(
    connection: sa.Connection, device_id: int, start_s: float, end_s: float, seconds: float
) -> Floats:
    """The last `seconds` of a device's track in a span."""
    hours = walk_fixes(connection, device_id, start_s, end_s, backwards=True)
    rows = next((each for each in hours if len(each)), _as_array([]))
    return rows[rows[:, TIME] >= rows[-1:, TIME] - seconds]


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
    key, earlier = _locked_block(connection, rows[0])
    packed = pack(in_order(np.concatenate([rows, earlier])))
    replace_rows(connection, fix_blocks, [key | {"packed": packed}])


def delete_fixes(connection: sa.Connection, rows: Floats) -> None:
    """Whether they are packed or not."""
    one = fixes.delete().where(
        fixes.c.device_id == sa.bindparam("device"), fixes.c.time_s == sa.bindparam("time")
    )
    connection.execute(one, [{"device": int(r[DEVICE]), "time": r[TIME]} for r in rows.tolist()])
    blocks = np.column_stack([rows[:, DEVICE], rows[:, TIME] // BLOCK_S])
    for row in rows[np.unique(blocks, axis=0, return_index=True)[1]]:
        key, packed = _locked_block(connection, row)
        kept = packed[~np.isin(packed[:, TIME], rows[rows[:, DEVICE] == row[DEVICE], TIME])]
        connection.execute(fix_blocks.delete().filter_by(**key))
        if len(kept):
            add_to_block(connection, kept)


def _locked_block(connection: sa.Connection, row: Floats) -> tuple[dict[str, Any], Floats]:
    """The key and the fixes of the block that this row belongs in."""
    key = {"device_id": int(row[DEVICE]), "start_s": int(row[TIME] // BLOCK_S * BLOCK_S)}
    # Two writers of one block would each overwrite the other's fixes.
    connection.execute(
        sa.select(devices.c.id).filter_by(id=key["device_id"]).with_for_update(key_share=True)
    )
    packed = connection.scalar(sa.select(fix_blocks.c.packed).filter_by(**key))
    return key, unpack(packed) if packed else _as_array([])


def projected(rows: Floats, frame: SiteFrame) -> list[Fix]:
    """Rows that begin with the fields of a ReceivedFix, in site metres."""
    return project_fixes(frame, rows[:, DEVICE].astype(int), rows[:, [RECEIVED, *AS_TRACK]])


def as_received(row: list[float]) -> ReceivedFix:
    known: list[Any] = [None if math.isnan(n) else n for n in row[RECEIVED:REVERSING]]
    known += (None if math.isnan(n) else bool(n) for n in row[REVERSING:DEVICE_TIME])
    return ReceivedFix(int(row[DEVICE]), *known)


def pack(rows: Floats) -> bytes:
    return pack_columns(rows, COLUMNS)


def unpack(packed: bytes) -> Floats:
    return unpack_columns(packed, COLUMNS)


def _as_array(rows: Iterable[Any]) -> Floats:
    return np.array(list(map(tuple, rows)), float).reshape(-1, len(COLUMNS))


def in_order(rows: Floats) -> Floats:
    """A repeat that came after its block was packed is dropped here: the first to arrive stays."""
    key = [X, Y, DEVICE_TIME, DEVICE]
    rows = rows[np.lexsort(rows[:, [RECEIVED, *key]].T)]
    rows = rows[(np.diff(rows[:, key], axis=0, prepend=np.nan) != 0).any(axis=1)]
    return rows[np.argsort(rows[:, TIME], kind="stable")]
