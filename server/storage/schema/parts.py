"""What the tables are made of."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import JSON, Index, Integer, Table

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


class UtcTime(sa.TypeDecorator[datetime]):
    """SQLite keeps no zone, so all times go in and come out as UTC."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=value.tzinfo or UTC).astimezone(UTC)


def now() -> datetime:
    return datetime.now(UTC)


def column(name: str, *what: Any, nullable: bool = False, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, *what, nullable=nullable, **options)


def link(name: str, table: str, **options: Any) -> sa.Column[Any]:
    return column(name, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), **options)


def numbered(name: str, *columns: Any) -> Table:
    """A table whose ids are never used twice, which SQLite must be told."""
    serial = column("id", sa.BigInteger().with_variant(Integer, "sqlite"), primary_key=True)
    return Table(name, metadata, serial, *columns, sqlite_autoincrement=True)


def keyed(name: str, *columns: Any, **options: Any) -> Table:
    return Table(name, metadata, *columns, **options)


def optional(name: str, kind: Any) -> sa.Column[Any]:
    return column(name, JSON(none_as_null=True) if kind is JSON else kind, nullable=True)


def partial_index(name: str, *columns: str, where: str) -> Index:
    return Index(name, *columns, postgresql_where=sa.text(where), sqlite_where=sa.text(where))
