"""Brings a database up to this release's schema."""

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
from banksman.server.storage.postgis import add_geometry_columns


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
            if database.is_postgresql:
                add_geometry_columns(connection)
    except CommandError as error:
        raise InputError(f"the database is from a newer Banksman ({error})") from error
    except (*UNAVAILABLE, sa.exc.DatabaseError) as error:
        cause = str(getattr(error, "orig", error)).strip()
        raise InputError(f"cannot use the database {database.engine.url}: {cause}") from error
