"""Near misses that supervisors have logged. The tracks around each are kept from pruning."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa
from msgspec import Struct

from banksman.server.storage.rows import all_as, one_as
from banksman.server.storage.schema import near_misses


class NearMiss(Struct):
    id: int
    site_id: int
    happened_at: datetime
    x: float
    y: float
    note: str
    logged_by: str


def log_near_miss(connection: sa.Connection, **values: Any) -> NearMiss:
    result = connection.execute(near_misses.insert().values(values).returning(near_misses))
    return one_as(result, NearMiss, "new near miss")


def list_near_misses(connection: sa.Connection, site_id: int) -> list[NearMiss]:
    query = near_misses.select().where(near_misses.c.site_id == site_id)
    return all_as(connection.execute(query.order_by(near_misses.c.happened_at.desc())), NearMiss)


def delete_near_miss(connection: sa.Connection, near_miss_id: int) -> None:
    connection.execute(near_misses.delete().where(near_misses.c.id == near_miss_id))
