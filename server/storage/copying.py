"""Copies a whole database, between any two stores. A backup is such a copy in one SQLite file."""

import shutil
import tempfile
from pathlib import Path

import sqlalchemy as sa

from banksman.core.errors import InputError
from banksman.server.settings import Settings
from banksman.server.storage import schema
from banksman.server.storage.database import Database
from banksman.server.storage.migrate import migrated

_ROWS_AT_ONCE = 2000
_PASSING = {schema.inbox, schema.verdicts, schema.live_workers}
_SQLITE_SIGNATURE = b"SQLite format 3\0"


def back_up(source: Database, path: Path) -> None:
    """As of one instant, while the service runs. The file appears only when it is whole."""
    with tempfile.TemporaryDirectory(dir=path.resolve().parent) as folder:
        with migrated(Settings(data_dir=folder)) as target:
            _copy(source, target)
            written = Path(target.engine.url.database or "")
        written.replace(path)


def restore(path: Path, target: Database) -> None:
    """A backup from an older release is migrated on the way, in a copy."""
    with path.open("rb") as file:
        if file.read(len(_SQLITE_SIGNATURE)) != _SQLITE_SIGNATURE:
            raise InputError(f"{path} is not a Banksman backup")
    with target.reading() as connection:
        if any(
            connection.scalar(sa.select(t.c.id).limit(1))
            for t in (schema.sites, schema.users, schema.tokens)
        ):
            raise InputError(
                "the database is already in use: restore into a new one, so that nothing is lost"
            )
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copy(path, Path(folder) / "backup.sqlite")
        with migrated(Settings(data_dir=folder, database_url=f"sqlite:///{copy}")) as source:
            _copy(source, target)


def _copy(source: Database, target: Database) -> None:
    with source.frozen() as reader, target.migrating() as writer:
        for table in (each for each in schema.metadata.sorted_tables if each not in _PASSING):
            writer.execute(table.delete())
            with reader.execute(table.select().execution_options(yield_per=_ROWS_AT_ONCE)) as rows:
                for part in rows.mappings().partitions():
                    writer.execute(table.insert(), list(map(dict, part)))
            if target.is_postgresql and table.autoincrement_column is not None:
                sequence = sa.func.pg_get_serial_sequence(
                    table.name, table.autoincrement_column.name
                )
                writer.execute(
                    sa.select(sa.func.setval(sequence, sa.func.max(table.autoincrement_column)))
                )
