"""A site's plan image, and where it lies."""

import msgspec
import sqlalchemy as sa
from msgspec import Struct

from banksman.server.storage.database import replace_rows
from banksman.server.storage.rows import NotFoundError, all_as
from banksman.server.storage.schema import site_plans


class Placement(Struct):
    """The image's centre, its width on the ground, and its turn clockwise."""

    x: float
    y: float
    width_m: float
    rotation_deg: float = 0.0


def save_plan(
    connection: sa.Connection, site_id: int, image: bytes, media_type: str, placement: Placement
) -> None:
    row = {"site_id": site_id, "image": image, "media_type": media_type}
    replace_rows(connection, site_plans, [row | msgspec.structs.asdict(placement)])


def place_plan(connection: sa.Connection, site_id: int, placement: Placement) -> None:
    update = site_plans.update().where(site_plans.c.site_id == site_id)
    if not connection.execute(update.values(msgspec.structs.asdict(placement))).rowcount:
        raise NotFoundError(f"site {site_id} has no plan")


def placement_of(connection: sa.Connection, site_id: int) -> Placement | None:
    query = sa.select(*site_plans.c[Placement.__struct_fields__]).where(
        site_plans.c.site_id == site_id
    )
    return next(iter(all_as(connection.execute(query), Placement)), None)


def plan_image(connection: sa.Connection, site_id: int) -> tuple[bytes, str]:
    query = sa.select(site_plans.c.image, site_plans.c.media_type).where(
        site_plans.c.site_id == site_id
    )
    row = connection.execute(query).first()
    if row is None:
        raise NotFoundError(f"site {site_id} has no plan")
    return bytes(row.image), row.media_type


def delete_plan(connection: sa.Connection, site_id: int) -> None:
    connection.execute(site_plans.delete().where(site_plans.c.site_id == site_id))
