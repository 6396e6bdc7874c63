"""Walkways, rest areas and intersections."""

import msgspec
import sqlalchemy as sa

from banksman.core.site.hazard_spec import AreaSpec
from banksman.server.storage.schema import areas


def create_area(connection: sa.Connection, site_id: int, spec: AreaSpec) -> int:
    insert = areas.insert().values(site_id=site_id, **msgspec.to_builtins(spec))
    return connection.execute(insert.returning(areas.c.id)).scalar_one()


def revise_area(connection: sa.Connection, area_id: int, spec: AreaSpec) -> None:
    connection.execute(
        areas.update().where(areas.c.id == area_id).values(msgspec.to_builtins(spec))
    )


def delete_area(connection: sa.Connection, area_id: int) -> None:
    connection.execute(areas.delete().where(areas.c.id == area_id))


def list_areas(connection: sa.Connection, site_id: int) -> dict[int, AreaSpec]:
    rows = connection.execute(areas.select().where(areas.c.site_id == site_id).order_by(areas.c.id))
    return {row.id: msgspec.convert(row._mapping, AreaSpec) for row in rows}
