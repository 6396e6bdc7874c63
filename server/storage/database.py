"""Connections, and all that differs between PostgreSQL and SQLite."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from banksman.core.errors import InputError
from banksman.server.settings import Settings

# What a caller sees when the database is down, full or too busy.
UNAVAILABLE = (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError)

_MIGRATION_LOCK = 0x62616E6B


class Database:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        url = _url(settings)
        self.is_postgresql = url.get_backend_name() == "postgresql"
        self.engine = _postgresql_engine(url) if self.is_postgresql else _sqlite_engine(url)
        self._reader = self.engine
        if self.is_postgresql:
            self._reader = self.engine.execution_options(isolation_level="AUTOCOMMIT")

    def reading(self) -> AbstractContextManager[sa.Connection]:
        """A connection outside any transaction."""
        return self._reader.connect()

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """A transaction that is on the disk once the block ends."""
        with self.engine.begin() as connection:
            if not self.is_postgresql:
                # Otherwise a transaction that reads and then writes fails at once, without waiting.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def frozen(self) -> Iterator[sa.Connection]:
        """A connection that sees the database as of one instant, and holds up no writer."""
        with self.engine.connect() as connection:
            connection.exec_driver_sql(
                "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; "
                "SET LOCAL idle_in_transaction_session_timeout = 0"
                if self.is_postgresql
                else "BEGIN"
            )
            yield connection

    @contextmanager
    def migrating(self) -> Iterator[sa.Connection]:
        """A transaction that no other process's migration runs beside."""
        with self.writing() as connection:
            if self.is_postgresql:
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            yield connection


def upsert(connection: sa.Connection, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that takes an ON CONFLICT clause."""
    return (postgresql if connection.dialect.name == "postgresql" else sqlite).insert(table)


def replace_rows(connection: sa.Connection, table: sa.Table, rows: list[dict[str, Any]]) -> None:
    """Insert rows, or overwrite those with the same primary key."""
    if rows:
        insert = upsert(connection, table)
        key = table.primary_key.columns
        changed = {name: insert.excluded[name] for name in rows[0] if name not in key}
        connection.execute(insert.on_conflict_do_update(index_elements=key, set_=changed), rows)


def add_to_rows(connection: sa.Connection, table: sa.Table, rows: list[dict[str, Any]]) -> None:
    """Insert rows, or add their counts to those with the same primary key."""
    if rows:
        insert, key = upsert(connection, table), table.primary_key.columns
        sums = {name: table.c[name] + insert.excluded[name] for name in rows[0] if name not in key}
        connection.execute(insert.on_conflict_do_update(index_elements=key, set_=sums), rows)


class DatabaseTime(FunctionElement[float]):
    """The Unix time by the database's clock, which all machines agree on."""

    type = sa.Double()
    inherit_cache = True


@compiles(DatabaseTime, "postgresql")
def _postgresql_time(*_: object, **__: object) -> str:
    return "date_part('epoch', clock_timestamp())"


@compiles(DatabaseTime, "sqlite")
def _sqlite_time(*_: object, **__: object) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


def _url(settings: Settings) -> sa.URL:
    if not settings.database_url:
        return sa.URL.create("sqlite", database=str(settings.data_file("banksman.sqlite")))
    try:
        url = sa.make_url(settings.database_url)
    except (sa.exc.ArgumentError, ValueError) as error:
        raise InputError("BANKSMAN_DATABASE_URL: not a database URL") from error
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg2")
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise InputError("BANKSMAN_DATABASE_URL: must name a PostgreSQL database or an SQLite file")
    return url


def _postgresql_engine(url: sa.URL) -> sa.Engine:
    # A process that freezes inside a transaction must not keep its locks.
    options = f"{url.query.get('options', '')} -c idle_in_transaction_session_timeout=3000"
    arguments = {"connect_timeout": 3, "tcp_user_timeout": 5000, "options": options}
    # Otherwise an INSERT with ON CONFLICT makes a round trip for each row.
    batching = {"executemany_mode": "values_plus_batch", "executemany_batch_page_size": 500}
    return sa.create_engine(
        url, pool_timeout=5, hide_parameters=True, connect_args=arguments, **batching
    )


def _sqlite_engine(url: sa.URL) -> sa.Engine:
    arguments = {"timeout": 5, "isolation_level": None}
    engine = sa.create_engine(url, pool_timeout=5, hide_parameters=True, connect_args=arguments)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine
