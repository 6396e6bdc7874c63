"""Who may call what. Every route must say, or it cannot be added."""

import hmac
from collections.abc import Mapping
from enum import IntEnum
from typing import Any, NoReturn

import sqlalchemy as sa
from flask import abort, request

from banksman.server.storage.gateways import Gateway, gateway_with
from banksman.server.storage.owners import OWNED_IDS, site_of
from banksman.server.storage.rows import NotFoundError
from banksman.server.storage.sites import Site, get_site
from banksman.server.storage.tokens import DeviceIdentity, device_identities, digest_of
from banksman.server.storage.users import User, holder_of
from banksman.server.web.services import services

SESSION_COOKIE = "banksman_session"
CSRF_HEADER = "X-CSRF-Token"


class Access(IntEnum):
    """From VIEWER up, each role can do all that the one before can."""

    OPEN = 0
    DEVICE = 1
    GATEWAY = 2
    VIEWER = 3
    SUPERVISOR = 4
    ADMINISTRATOR = 5

    @classmethod
    def of(cls, user: User) -> "Access":
        return cls[user.role.upper()]


def bearer_token() -> str | None:
    scheme, _, token = request.environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    if scheme.lower() == "basic":  # as OwnTracks sends it
        return request.authorization.password if request.authorization else None
    return token.strip() if scheme.lower() == "bearer" else None


def csrf_token() -> str:
    """Only a page of ours can know it: it follows from a cookie that no script can read."""
    return digest_of(f"csrf {request.cookies.get(SESSION_COOKIE, '')}").hex()


def require_device(token: str | None) -> DeviceIdentity:
    digest = digest_of(token or bearer_token() or "")
    identity = services().directory.device(digest)
    if identity is None:
        with services().database.reading() as connection:
            _refuse(connection, digest, "a device's")
    return identity


def require_gateway() -> tuple[Gateway, Site]:
    digest = digest_of(bearer_token() or "")
    with services().database.reading() as connection:
        gateway = gateway_with(connection, digest) or _refuse(connection, digest, "a gateway's")
        return gateway, get_site(connection, gateway.site_id)


def require_user(access: Access, ids: Mapping[str, Any]) -> tuple[User, Site | None]:
    """The caller, and the site that the route's id belongs to."""
    bearer = bearer_token()
    digest = digest_of(bearer or request.cookies.get(SESSION_COOKIE, ""))
    with services().database.reading() as connection:
        user = holder_of(connection, digest)
        if user is None:
            _refuse(connection, digest, "a user's or an administrator's")
        if not bearer and request.method not in ("GET", "HEAD"):
            given = request.headers.get(CSRF_HEADER, "").encode()
            if not hmac.compare_digest(given, csrf_token().encode()):
                abort(403, f"a request with the session cookie needs the {CSRF_HEADER} header")
        if Access.of(user) < access:
            abort(403, f"this needs the {access.name.lower()} role")
        for name in OWNED_IDS.intersection(ids):
            site_id = site_of(connection, name, ids[name])
            # Another site's things are not shown to exist.
            if site_id is None or not user.has_site(site_id):
                raise NotFoundError(f"there is no {name.removesuffix('_id')} {ids[name]}")
            return user, get_site(connection, site_id)
    return user, None


def _refuse(connection: sa.Connection, digest: bytes, whose: str) -> NoReturn:
    holders = holder_of(connection, digest), gateway_with(connection, digest)
    if any(holders) or device_identities(connection, digest=digest):
        abort(403, f"this needs {whose} token")
    abort(401, "send a valid token as `Authorization: Bearer <token>`")
