"""Background writes, in transactions short enough not to hold up a fix."""

import time
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from banksman.server.storage.database import Database

ROWS_AT_ONCE = 100


def delete_briefly(database: Database, table: sa.Table, which: sa.ColumnElement[bool]) -> None:
    key = table.primary_key.columns
    while True:
        with database.reading() as connection:
            found = connection.execute(sa.select(*key).where(which).limit(ROWS_AT_ONCE)).all()
        if not found:
            return
        one = table.delete().where(
            *(column == sa.bindparam(f"key_{column.name}") for column in key)
        )
        keys = [{f"key_{name}": value for name, value in row._mapping.items()} for row in found]
        briefly(database, sa.Connection.execute, one, keys)


def briefly(database: Database, work: Callable[..., object], *arguments: Any) -> None:
    """Rest twice as long as the work took, so that waiting writers get their turn."""
    started_s = time.monotonic()
    with database.writing() as connection:
        work(connection, *arguments)
    time.sleep(2 * (time.monotonic() - started_s))
