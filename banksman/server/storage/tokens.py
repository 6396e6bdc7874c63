"""Bearer tokens. Only their digests are stored."""

import hashlib
import secrets
from typing import NamedTuple

import sqlalchemy as sa

from banksman.server.storage.schema import devices, tokens


class DeviceIdentity(NamedTuple):
    device_id: int
    site_id: int


def digest_of(token: str) -> bytes:
    """A token is 192 random bits, so a fast hash is enough."""
    return hashlib.sha256(token.encode(errors="replace")).digest()


def issue_token(connection: sa.Connection, device_id: int | None) -> str:
    """A device's token or, with no device, an administrator's."""
    token = f"bk_{secrets.token_urlsafe(24)}"
    connection.execute(tokens.insert().values(digest=digest_of(token), device_id=device_id))
    return token


def revoke_device_tokens(connection: sa.Connection, device_id: int) -> None:
    connection.execute(tokens.delete().where(tokens.c.device_id == device_id))


def revoke_token(connection: sa.Connection, token: str) -> bool:
    mine = (tokens.c.digest == digest_of(token)) & tokens.c.device_id.is_(None)
    return bool(connection.execute(tokens.delete().where(mine)).rowcount)


def is_administrator(connection: sa.Connection, digest: bytes) -> bool:
    query = sa.select(tokens.c.id).where(tokens.c.digest == digest, tokens.c.device_id.is_(None))
    return connection.scalar(query) is not None


def device_identities(
    connection: sa.Connection, *, site_id: int | None = None, digest: bytes | None = None
) -> dict[bytes, DeviceIdentity]:
    """A site's device tokens, or the one with this digest."""
    query = sa.select(tokens.c.digest, devices.c.id, devices.c.site_id).join_from(tokens, devices)
    query = query.where(tokens.c.digest == digest if digest else devices.c.site_id == site_id)
    return {bytes(row[0]): DeviceIdentity(*row[1:]) for row in connection.execute(query)}
