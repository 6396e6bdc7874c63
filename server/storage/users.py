"""The console's users, their sessions, and what they did."""

import time
from datetime import UTC, datetime
from typing import Any, Literal

import sqlalchemy as sa
from msgspec import Struct

from banksman.server.storage.database import upsert
from banksman.server.storage.rows import all_as, one_as
from banksman.server.storage.schema import audit_log, sign_in_attempts, tokens, users

Role = Literal["viewer", "supervisor", "administrator"]

_ATTEMPTS_FORGOTTEN_AFTER_S = 900.0


class User(Struct):
    """An administrator has every site; the other roles have those in `site_ids`."""

    id: int
    username: str
    role: Role
    site_ids: list[int]

    def has_site(self, site_id: int) -> bool:
        return self.role == "administrator" or site_id in self.site_ids


class AuditEntry(Struct):
    id: int
    happened_at: datetime
    actor: str
    site_id: int | None
    action: str
    detail: dict[str, Any]


def holder_of(connection: sa.Connection, digest: bytes) -> User | None:
    """An API token stands for an administrator with id 0."""
    is_current = tokens.c.expires_at.is_(None) | (tokens.c.expires_at > datetime.now(UTC))
    query = sa.select(tokens.c.id, tokens.c.user_id).where(
        tokens.c.digest == digest, tokens.c.device_id.is_(None), is_current
    )
    token = connection.execute(query).first()
    if token is None:
        return None
    if token.user_id is None:
        return User(0, f"API token {token.id}", "administrator", [])
    return get_user(connection, token.user_id)


def get_user(connection: sa.Connection, user_id: int) -> User:
    return one_as(
        connection.execute(users.select().where(users.c.id == user_id)), User, f"user {user_id}"
    )


def list_users(connection: sa.Connection) -> list[User]:
    return all_as(connection.execute(users.select().order_by(users.c.username)), User)


def credentials_of(connection: sa.Connection, username: str) -> tuple[int, str] | None:
    query = sa.select(users.c.id, users.c.password_hash).where(users.c.username == username)
    return connection.execute(query).first()


def create_user(connection: sa.Connection, **values: Any) -> User:
    return one_as(
        connection.execute(users.insert().values(values).returning(users)), User, "new user"
    )


def change_user(connection: sa.Connection, user_id: int, **values: Any) -> None:
    """A new password ends the user's sessions."""
    connection.execute(users.update().where(users.c.id == user_id).values(values))
    if "password_hash" in values:
        connection.execute(tokens.delete().where(tokens.c.user_id == user_id))


def delete_user(connection: sa.Connection, user_id: int) -> None:
    connection.execute(users.delete().where(users.c.id == user_id))


def count_attempt(connection: sa.Connection, key: str) -> int:
    """How many there have been of late, with this one. Counting first leaves no race to win."""
    table, now_s = sign_in_attempts, time.time()
    connection.execute(table.delete().where(table.c.latest_s < now_s - _ATTEMPTS_FORGOTTEN_AFTER_S))
    insert = upsert(connection, table).values(key=key, count=1, latest_s=now_s)
    counted = insert.on_conflict_do_update(
        index_elements=["key"], set_={"count": table.c.count + 1}
    )
    return connection.execute(counted.returning(table.c.count)).scalar_one()


def forgive_attempt(connection: sa.Connection, keys: list[str]) -> None:
    table = sign_in_attempts
    connection.execute(table.update().where(table.c.key.in_(keys)).values(count=table.c.count - 1))


def audit(
    connection: sa.Connection, actor: str, site_id: int | None, action: str, detail: dict[str, Any]
) -> None:
    connection.execute(
        audit_log.insert().values(actor=actor, site_id=site_id, action=action, detail=detail)
    )


def read_audit_log(
    connection: sa.Connection, site_id: int | None, before_id: int | None, limit: int
) -> list[AuditEntry]:
    query = audit_log.select().order_by(audit_log.c.id.desc()).limit(limit)
    if site_id is not None:
        query = query.where(audit_log.c.site_id == site_id)
    if before_id is not None:
        query = query.where(audit_log.c.id < before_id)
    return all_as(connection.execute(query), AuditEntry)
