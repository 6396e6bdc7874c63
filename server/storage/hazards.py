"""Hazards. A change adds a version, so that an old alert keeps the zone that raised it."""

from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
import sqlalchemy as sa

from banksman.core.site.hazard_spec import HazardSpec
from banksman.server.storage.rows import NotFoundError
from banksman.server.storage.schema import hazard_versions, hazards, sites


class StoredHazard(NamedTuple):
    id: int
    site_id: int
    version: int
    carrier_id: int | None
    spec: HazardSpec


def create_hazard(
    connection: sa.Connection, site_id: int, spec: HazardSpec, carrier_id: int | None = None
) -> int:
    insert = hazards.insert().values(site_id=site_id, carrier_id=carrier_id).returning(hazards.c.id)
    hazard_id: int = connection.execute(insert).scalar_one()
    _add_version(connection, hazard_id, 1, spec, datetime.now(UTC))
    return hazard_id


def revise_hazard(connection: sa.Connection, hazard_id: int, spec: HazardSpec) -> None:
    version = get_hazard(connection, hazard_id).version
    _add_version(connection, hazard_id, version + 1, spec, retire_hazard(connection, hazard_id))


def retire_hazard(connection: sa.Connection, hazard_id: int) -> datetime:
    now = datetime.now(UTC)
    current = (hazard_versions.c.hazard_id == hazard_id) & hazard_versions.c.valid_to.is_(None)
    connection.execute(hazard_versions.update().where(current).values(valid_to=now))
    return now


def get_hazard(connection: sa.Connection, hazard_id: int) -> StoredHazard:
    found = _current(connection, hazards.c.id == hazard_id)
    if not found:
        raise NotFoundError(f"there is no hazard {hazard_id}")
    return found[0]


def list_hazards(connection: sa.Connection, site_id: int) -> list[StoredHazard]:
    return _current(connection, hazards.c.site_id == site_id)


def count_hazards(connection: sa.Connection, site_id: int) -> int:
    query = sa.select(sa.func.count()).select_from(hazards.join(hazard_versions))
    return connection.execute(
        query.where(hazards.c.site_id == site_id, hazard_versions.c.valid_to.is_(None))
    ).scalar_one()


def hazards_carried_by(connection: sa.Connection, device_id: int) -> list[StoredHazard]:
    return _current(connection, hazards.c.carrier_id == device_id)


def hazards_at(connection: sa.Connection, site_id: int, moment: datetime) -> list[StoredHazard]:
    """As they then stood. History that was uploaded from before the site existed gets today's."""
    if connection.scalar(sa.select(sites.c.created_at > moment).where(sites.c.id == site_id)):
        return list_hazards(connection, site_id)
    ended = hazard_versions.c.valid_to
    then = (hazard_versions.c.valid_from <= moment) & (ended.is_(None) | (ended > moment))
    return _versions(connection, (hazards.c.site_id == site_id) & then)


def latest_names(connection: sa.Connection, site_id: int) -> dict[int, str]:
    """Of retired hazards too."""
    query = sa.select(hazards.c.id, hazard_versions.c.name).join(hazard_versions)
    query = query.where(hazards.c.site_id == site_id).order_by(hazard_versions.c.version)
    return dict(connection.execute(query).all())


def _current(connection: sa.Connection, which: sa.ColumnElement[bool]) -> list[StoredHazard]:
    return _versions(connection, which & hazard_versions.c.valid_to.is_(None))


def _versions(connection: sa.Connection, which: sa.ColumnElement[bool]) -> list[StoredHazard]:
    query = (
        sa.select(hazards, hazard_versions, hazards.c.carrier_id.label("carried_by"))
        .join(hazard_versions)
        .where(which)
        .order_by(hazards.c.id)
    )
    return [
        StoredHazard(
            row.id,
            row.site_id,
            row.version,
            row.carrier_id,
            msgspec.convert(row._mapping, HazardSpec),
        )
        for row in connection.execute(query)
    ]


def _add_version(
    connection: sa.Connection, hazard_id: int, version: int, spec: HazardSpec, since: datetime
) -> None:
    values = msgspec.to_builtins(spec)
    del values["carried_by"]
    connection.execute(
        hazard_versions.insert().values(
            hazard_id=hazard_id, version=version, valid_from=since, **values
        )
    )
