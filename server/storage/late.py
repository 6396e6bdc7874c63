"""The spans of history that the live engine never evaluated."""

from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from banksman.server.storage.schema import late_spans


class LateSpan(NamedTuple):
    site_id: int
    device_id: int | None
    start_s: float
    end_s: float
    # A resent fix keeps its first receive time, which tells it from the new ones.
    received_s: float


def queue_spans(connection: sa.Connection, spans: Collection[LateSpan]) -> None:
    if spans:
        connection.execute(late_spans.insert(), [span._asdict() for span in spans])


def waiting_spans(connection: sa.Connection, limit: int) -> dict[int, LateSpan]:
    query = sa.select(late_spans.c.id, *late_spans.c[LateSpan._fields]).order_by(late_spans.c.id)
    return {row[0]: LateSpan(*row[1:]) for row in connection.execute(query.limit(limit))}


def clear_spans(connection: sa.Connection, ids: Collection[int]) -> int:
    return connection.execute(late_spans.delete().where(late_spans.c.id.in_(ids))).rowcount
