"""When each site's routes are next learnt, and how it went the last time."""

from typing import Any

import sqlalchemy as sa

from banksman.server.storage.database import DatabaseTime
from banksman.server.storage.schema import learning


def is_learning_due(connection: sa.Connection) -> bool:
    return bool(connection.scalar(sa.select(sa.exists().where(learning.c.due_s <= DatabaseTime()))))


def request_learning(connection: sa.Connection, site_id: int) -> None:
    connection.execute(learning.update().where(learning.c.site_id == site_id).values(due_s=0.0))


def claim_for_learning(connection: sa.Connection, again_after_s: float) -> int | None:
    due = learning.c.due_s <= DatabaseTime()
    first = sa.select(learning.c.site_id).where(due).order_by(learning.c.due_s).limit(1)
    claim = learning.update().where(due, learning.c.site_id == first.scalar_subquery())
    return connection.scalar(
        claim.values(due_s=DatabaseTime() + again_after_s).returning(learning.c.site_id)
    )


def note_learning(connection: sa.Connection, site_id: int, note: dict[str, Any]) -> None:
    connection.execute(learning.update().where(learning.c.site_id == site_id).values(note=note))


def learning_note(connection: sa.Connection, site_id: int) -> dict[str, Any] | None:
    return connection.scalar(sa.select(learning.c.note).where(learning.c.site_id == site_id))
