"""Bearer tokens and one-time codes. Only their digests are stored."""

import hashlib
import secrets
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa

from banksman.core.geometry.frame import Crs, SiteFrame, frame_of
from banksman.server.storage.schema import codes, devices, sites, tokens

CodeKind = Literal["enrolment", "gate", "set_up"]


class DeviceIdentity(NamedTuple):
    """All that the path of a fix needs to know about its sender."""

    device_id: int
    site_id: int
    paused_from_s: float
    paused_until_s: float
    site_crs: Crs
    site_lat: float | None
    site_lon: float | None
    site_radius_m: float
    site_reach_m: float

    @property
    def frame(self) -> SiteFrame:
        return frame_of(self.site_crs, self.site_lat, self.site_lon)


_IDENTITY = (
    *devices.c["id", "site_id", "paused_from_s", "paused_until_s"],
    *sites.c["crs", "lat", "lon", "radius_m", "reach_m"],
)


def new_token() -> str:
    return f"bk_{secrets.token_urlsafe(24)}"


def digest_of(secret: str) -> bytes:
    """A secret here is at least 128 random bits, so a fast hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def issue_token(connection: sa.Connection, **holder: Any) -> str:
    """For a `device_id`, which loses its old one; a `user_id`; or else an administrator."""
    if "device_id" in holder:
        revoke_device_token(connection, holder["device_id"])
    token = new_token()
    connection.execute(tokens.insert().values(digest=digest_of(token), **holder))
    return token


def revoke_device_token(connection: sa.Connection, device_id: int) -> None:
    connection.execute(tokens.delete().where(tokens.c.device_id == device_id))


def revoke_token(connection: sa.Connection, token: str) -> bool:
    mine = (tokens.c.digest == digest_of(token)) & tokens.c.device_id.is_(None)
    return bool(connection.execute(tokens.delete().where(mine)).rowcount)


def device_identities(
    connection: sa.Connection, *, site_id: int | None = None, digest: bytes | None = None
) -> dict[bytes, DeviceIdentity]:
    """A site's device tokens, or the one with this digest."""
    query = sa.select(tokens.c.digest, *_IDENTITY).join_from(tokens, devices).join(sites)
    query = query.where(tokens.c.digest == digest if digest else devices.c.site_id == site_id)
    return {bytes(row[0]): DeviceIdentity(*row[1:]) for row in connection.execute(query)}


def identities_by_id(connection: sa.Connection, ids: Collection[int]) -> dict[int, DeviceIdentity]:
    query = sa.select(*_IDENTITY).join_from(devices, sites).where(devices.c.id.in_(ids))
    return {row[0]: DeviceIdentity(*row) for row in connection.execute(query)}


def issue_code(
    connection: sa.Connection,
    kind: CodeKind,
    lasts: timedelta,
    site_id: int | None = None,
    device_id: int | None = None,
) -> tuple[str, datetime]:
    """It replaces any earlier code for the same purpose."""
    revoke_codes(connection, kind, site_id, device_id)
    code, expires_at = secrets.token_urlsafe(16), datetime.now(UTC) + lasts
    row = {"kind": kind, "site_id": site_id, "device_id": device_id, "expires_at": expires_at}
    connection.execute(codes.insert().values(digest=digest_of(code), **row))
    return code, expires_at


def revoke_codes(
    connection: sa.Connection, kind: CodeKind, site_id: int | None, device_id: int | None
) -> None:
    same = (codes.c.kind == kind) & (codes.c.site_id == site_id) & (codes.c.device_id == device_id)
    connection.execute(codes.delete().where(same))


def find_code(connection: sa.Connection, code: str) -> sa.Row[Any] | None:
    query = codes.select().where(
        codes.c.digest == digest_of(code), codes.c.expires_at > datetime.now(UTC)
    )
    return connection.execute(query).first()


def spend_code(connection: sa.Connection, code_id: int) -> bool:
    """False if someone else was quicker."""
    return bool(connection.execute(codes.delete().where(codes.c.id == code_id)).rowcount)
