"""Signing in to the console."""

from datetime import UTC, datetime, timedelta

from flask import abort, request
from msgspec import Struct
from werkzeug import Response

from banksman.core.validation import Name, Note
from banksman.server.storage import tokens, users
from banksman.server.storage.users import User
from banksman.server.web.access import SESSION_COOKIE, Access, bearer_token
from banksman.server.web.api.users import NewUser
from banksman.server.web.passwords import Password, hash_password, require_password
from banksman.server.web.routing import Routes
from banksman.server.web.services import db, public_url, services

routes = Routes()

# A shift and a half, so that a console does not sign itself out in the middle of one.
_SESSION = timedelta(hours=18)


class Credentials(Struct):
    username: Name
    password: Note


class FirstUser(Struct):
    code: Name
    username: Name
    password: Password


class NewPassword(Struct):
    current_password: Note
    password: Password


@routes.add("POST", "/session", Access.OPEN, 204)
def sign_in(body: Credentials) -> Response:
    """Start a session, in a cookie."""
    if not request.is_json:  # another site's form cannot send this type
        abort(415, "send application/json")
    user_id = require_password(body.username.strip().casefold(), body.password)
    return _session_for(users.get_user(db(), user_id))


@routes.add("POST", "/session/from-token", Access.ADMINISTRATOR, 204)
def sign_in_with_token() -> Response:
    """Open the console with an API token, as when every password has been lost."""
    return _with_cookie(bearer_token() or "")


@routes.add("POST", "/set-up", Access.OPEN, 204)
def create_first_user(body: FirstUser) -> Response:
    """Create the first administrator, with the one-time code that `serve` prints."""
    with services().database.reading() as connection:
        code = tokens.find_code(connection, body.code)
    if code is None or code.kind != "set_up" or not tokens.spend_code(db(), code.id):
        abort(401, "code: it has been used or has expired; restart the server for another")
    return _session_for(NewUser(body.username, body.password, "administrator").create())


@routes.add("DELETE", "/session", Access.VIEWER, 204)
def sign_out(user: User) -> Response:
    """End the session."""
    if user.id:
        tokens.revoke_token(db(), request.cookies.get(SESSION_COOKIE, ""))
    response = Response(status=204)
    response.delete_cookie(SESSION_COOKIE)
    return response


@routes.add("PUT", "/session/password", Access.VIEWER, 204)
def change_own_password(user: User, body: NewPassword) -> Response:
    """Change your own password, which ends your other sessions."""
    require_password(user.username, body.current_password)
    password_hash = hash_password(body.password)
    users.change_user(db(), user.id, password_hash=password_hash)
    return _session_for(user)


def _session_for(user: User) -> Response:
    users.audit(db(), user.username, None, "sign_in", {})
    return _with_cookie(
        tokens.issue_token(db(), user_id=user.id, expires_at=datetime.now(UTC) + _SESSION)
    )


def _with_cookie(token: str) -> Response:
    response = Response(status=204)
    is_secure = request.is_secure or public_url().startswith("https:")
    response.set_cookie(SESSION_COOKIE, token, httponly=True, samesite="Lax", secure=is_secure)
    return response
