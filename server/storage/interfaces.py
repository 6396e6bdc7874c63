"""How often each pair of types met at each intersection, and how supervisors rate that."""

from collections.abc import Mapping

import sqlalchemy as sa

from banksman.core.operations.risk_ranking import Meeting, Rating
from banksman.server.storage.attendance import quarter_of
from banksman.server.storage.database import add_to_rows, replace_rows
from banksman.server.storage.schema import areas, interfaces, risk_ratings


def add_interfaces(connection: sa.Connection, time_s: float, counts: Mapping[Meeting, int]) -> None:
    if not counts:
        return
    # An intersection may have been deleted since they were counted.
    standing = set(
        connection.scalars(sa.select(areas.c.id).where(areas.c.id.in_({a for a, _ in counts})))
    )
    rows = [
        {"area_id": area, "quarter_s": quarter_of(time_s), "pair": pair, "count": count}
        for (area, pair), count in counts.items()
        if area in standing
    ]
    add_to_rows(connection, interfaces, rows)


def count_interfaces(
    connection: sa.Connection, site_id: int, start_s: float, end_s: float
) -> dict[Meeting, int]:
    key = interfaces.c["area_id", "pair"]
    query = sa.select(*key, sa.func.sum(interfaces.c.count)).join(areas).group_by(*key)
    query = query.where(
        areas.c.site_id == site_id,
        interfaces.c.quarter_s >= quarter_of(start_s),
        interfaces.c.quarter_s < end_s,
    )
    return {(row[0], row[1]): row[2] for row in connection.execute(query)}


def rate(connection: sa.Connection, meeting: Meeting, rating: Rating) -> None:
    replace_rows(
        connection, risk_ratings, [{"area_id": meeting[0], "pair": meeting[1], **rating._asdict()}]
    )


def list_ratings(connection: sa.Connection, site_id: int) -> dict[Meeting, Rating]:
    rows = connection.execute(risk_ratings.select().join(areas).where(areas.c.site_id == site_id))
    return {(row.area_id, row.pair): Rating(row.severity, row.detectability) for row in rows}
