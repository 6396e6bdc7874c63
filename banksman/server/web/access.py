"""Who may call what. Every view must say, or the application does not start."""

from enum import Enum
from typing import NoReturn

from flask import abort, request

from banksman.server.storage.tokens import DeviceIdentity, digest_of, is_administrator
from banksman.server.web.services import services

SESSION_COOKIE = "banksman_session"


class Access(Enum):
    OPEN = "open"
    DEVICE = "device"
    ADMINISTRATOR = "administrator"


def bearer_token() -> str | None:
    scheme, _, token = request.environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def require_device() -> DeviceIdentity:
    digest = digest_of(bearer_token() or "")
    identity = services().directory.device(digest)
    if identity is None:
        _refuse(_is_administrator(digest), "this needs a device's token")
    return identity


def require_administrator() -> None:
    # The console's cookie can only read, so no other site's page can act with it.
    cookie = request.cookies.get(SESSION_COOKIE) if request.method in ("GET", "HEAD") else None
    digest = digest_of(bearer_token() or cookie or "")
    if not _is_administrator(digest):
        _refuse(
            services().directory.device(digest) is not None, "a device's token can only post fixes"
        )


def _is_administrator(digest: bytes) -> bool:
    with services().database.reading() as connection:
        return is_administrator(connection, digest)


def _refuse(is_known: bool, why_not: str) -> NoReturn:
    if is_known:
        abort(403, why_not)
    abort(401, "send a valid token as `Authorization: Bearer <token>`")
