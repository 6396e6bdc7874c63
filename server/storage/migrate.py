"""Brings a database up to this release's schema."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from banksman import migrations
from banksman.core.errors import InputError
from banksman.server.settings import Settings
from banksman.server.storage.database import UNAVAILABLE, Database

_log = logging.getLogger(__name__)

# Generated columns, so that the code that writes rows is the same with and without PostGIS.
GEOMETRY_COLUMN = "geom"
_POINT = "ST_SetSRID(ST_MakePoint(lon, lat), 4326)"
_GEOMETRIES = {
    "hazard_versions": "ST_SetSRID(ST_GeomFromGeoJSON(geometry), 4326)",
    "alerts": _POINT,
    "alert_events": _POINT,
}


def alembic_config(connection: sa.Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option(
        "script_location", str(Path(migrations.__file__).parent).replace("%", "%%")
    )
    return config


@contextmanager
def migrated(settings: Settings) -> Iterator[Database]:
    database = Database(settings)
    try:
        _migrate(database)
        yield database
    finally:
        database.engine.dispose()


def _migrate(database: Database) -> None:
    try:
        with database.migrating() as connection:
            command.upgrade(alembic_config(connection), "head")
            if database.is_postgresql and _enable_postgis(connection):
                _add_geometry_columns(connection)
    except CommandError as error:
        raise InputError(f"the database is from a newer Banksman ({error})") from error
    except (*UNAVAILABLE, sa.exc.DatabaseError) as error:
        cause = str(getattr(error, "orig", error)).strip()
        raise InputError(f"cannot use the database {database.engine.url}: {cause}") from error


def _enable_postgis(connection: sa.Connection) -> bool:
    try:
        with connection.begin_nested():
            connection.exec_driver_sql("CREATE EXTENSION IF NOT EXISTS postgis")
    except sa.exc.DBAPIError as error:
        _log.info("Going on without PostGIS: %s", str(error.orig).splitlines()[0])
        return False
    return True


def _add_geometry_columns(connection: sa.Connection) -> None:
    """Apart from the migrations, so that PostGIS can be installed at any time."""
    for table, expression in _GEOMETRIES.items():
        columns = connection.exec_driver_sql(f"SELECT * FROM {table} LIMIT 0").keys()
        if GEOMETRY_COLUMN not in columns:
            connection.exec_driver_sql(
                f"ALTER TABLE {table} ADD COLUMN {GEOMETRY_COLUMN} geometry(Geometry, 4326) "
                f"GENERATED ALWAYS AS ({expression}) STORED; "
                f"CREATE INDEX ON {table} USING gist ({GEOMETRY_COLUMN})"
            )
