"""Walkways, rest areas and intersections. One that is changed or deleted is kept as it was."""

import time
from typing import NamedTuple

import msgspec
import sqlalchemy as sa

from banksman.core.site.hazard_spec import AreaSpec
from banksman.server.storage.schema import areas, past_areas

_KEPT = ("site_id", *AreaSpec.__struct_fields__, "since_s")


class AreaVersion(NamedTuple):
    id: int
    since_s: float


def create_area(connection: sa.Connection, site_id: int, spec: AreaSpec) -> int:
    insert = areas.insert().values(
        site_id=site_id, since_s=time.time(), **msgspec.to_builtins(spec)
    )
    return connection.execute(insert.returning(areas.c.id)).scalar_one()


def revise_area(connection: sa.Connection, area_id: int, spec: AreaSpec) -> None:
    values = msgspec.to_builtins(spec) | {"since_s": _keep(connection, area_id)}
    connection.execute(areas.update().where(areas.c.id == area_id).values(values))


def delete_area(connection: sa.Connection, area_id: int) -> None:
    _keep(connection, area_id)
    connection.execute(areas.delete().where(areas.c.id == area_id))


def list_areas(connection: sa.Connection, site_id: int) -> dict[int, AreaSpec]:
    return {version.id: spec for version, spec in areas_at(connection, site_id).items()}


def areas_at(
    connection: sa.Connection, site_id: int, time_s: float | None = None
) -> dict[AreaVersion, AreaSpec]:
    """With no time, as they are now."""
    queries = [areas.select().where(areas.c.site_id == site_id)]
    if time_s is not None:
        past = sa.select(past_areas.c.area_id.label("id"), *past_areas.c[_KEPT])
        queries = [
            queries[0].where(areas.c.since_s <= time_s),
            past.where(
                past_areas.c.site_id == site_id,
                past_areas.c.since_s <= time_s,
                past_areas.c.until_s > time_s,
            ),
        ]
    rows = sorted((row for each in queries for row in connection.execute(each)), key=lambda r: r.id)
    return {AreaVersion(r.id, r.since_s): msgspec.convert(r._mapping, AreaSpec) for r in rows}


def _keep(connection: sa.Connection, area_id: int) -> float:
    now_s = time.time()
    current = sa.select(areas.c.id, *areas.c[_KEPT], sa.literal(now_s)).filter_by(id=area_id)
    connection.execute(past_areas.insert().from_select(["area_id", *_KEPT, "until_s"], current))
    return now_s
