"""How much room the database has left."""

import shutil
from pathlib import Path

import sqlalchemy as sa
from msgspec import Struct

from banksman.server.settings import Settings
from banksman.server.storage.database import replace_rows
from banksman.server.storage.schema import disk_readings

_GROWTH_OVER_H = 7 * 24
_LOW_DAYS = 14
_LOW_BYTES = 2**30


class Room(Struct):
    """`days_left` is at the last week's growth, and null if there has been none."""

    hour: int
    used_bytes: int
    free_bytes: int | None
    days_left: float | None
    warning: str | None


def measure(connection: sa.Connection, settings: Settings) -> tuple[int, int | None]:
    """Bytes used and free. PostgreSQL cannot see its own disk, so that takes a stated size."""
    free_bytes = None
    if connection.dialect.name == "postgresql":
        used_bytes = connection.execute(
            sa.select(sa.func.pg_database_size(sa.func.current_database()))
        ).scalar_one()
    else:
        path = Path(connection.engine.url.database or "")
        used_bytes, free_bytes = path.stat().st_size, shutil.disk_usage(path.parent).free
    if settings.database_gb:
        allowed_bytes = max(round(settings.database_gb * 1e9) - used_bytes, 0)
        free_bytes = allowed_bytes if free_bytes is None else min(free_bytes, allowed_bytes)
    return used_bytes, free_bytes


def save_reading(
    connection: sa.Connection, hour: int, used_bytes: int, free_bytes: int | None
) -> None:
    replace_rows(
        connection,
        disk_readings,
        [{"hour": hour, "used_bytes": used_bytes, "free_bytes": free_bytes}],
    )
    connection.execute(disk_readings.delete().where(disk_readings.c.hour < hour - _GROWTH_OVER_H))


def room(connection: sa.Connection) -> Room | None:
    readings = connection.execute(disk_readings.select().order_by(disk_readings.c.hour)).all()
    if not readings:
        return None
    first, last = readings[0], readings[-1]
    bytes_a_day = 24 * (last.used_bytes - first.used_bytes) / max(last.hour - first.hour, 1)
    days_left = warning = None
    if last.free_bytes is not None:
        days_left = round(last.free_bytes / bytes_a_day, 1) if bytes_a_day > 0 else None
        if last.free_bytes < _LOW_BYTES or (days_left is not None and days_left < _LOW_DAYS):
            time_left = "" if days_left is None else f", enough for about {days_left:g} days"
            left = f"{last.free_bytes / 1e9:.1f} GB left{time_left}"
            warning = f"The database has {left}. When it is full, warnings stop."
    return Room(last.hour, last.used_bytes, last.free_bytes, days_left, warning)
