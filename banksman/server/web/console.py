"""The supervisor's pages."""

import secrets
from pathlib import Path

from flask import Response, make_response, render_template, request, send_from_directory
from werkzeug.exceptions import Unauthorized
from xstatic.pkg import leaflet

from banksman.server.web.access import SESSION_COOKIE, Access, bearer_token, require_administrator
from banksman.server.web.problems import problem
from banksman.server.web.routing import Routes
from banksman.server.web.services import services

routes = Routes(prefix="")

_STATIC = Path(__file__).parent / "static"


@routes.add("GET", "/healthz", Access.OPEN)
def health() -> dict[str, str] | Response:
    """200 only while fixes are being evaluated."""
    trouble = services().directory.trouble()
    return problem(503, trouble) if trouble else {"status": "evaluating"}


@routes.add("GET", "/", Access.OPEN)
def live_page() -> Response:
    """The refusal is a page too, so that a browser has somewhere to give its token."""
    try:
        require_administrator()
    except Unauthorized:
        return _page("sign_in.html", 401)
    return _page("live.html", 200)


@routes.add("POST", "/session", Access.ADMINISTRATOR)
def sign_in() -> Response:
    response = Response(status=204)
    response.set_cookie(
        SESSION_COOKIE,
        bearer_token() or "",
        httponly=True,
        samesite="Strict",
        secure=request.is_secure,
    )
    return response


@routes.add("GET", "/static/<path:name>", Access.ADMINISTRATOR)
def static_file(name: str) -> Response:
    return send_from_directory(_STATIC, name)


@routes.add("GET", "/leaflet/<path:name>", Access.ADMINISTRATOR)
def leaflet_file(name: str) -> Response:
    return send_from_directory(leaflet.BASE_DIR, name)


def _page(template: str, status: int) -> Response:
    nonce = secrets.token_urlsafe()
    response = make_response(render_template(template, nonce=nonce), status)
    own = f"'self' 'nonce-{nonce}'"
    response.headers["Content-Security-Policy"] = (
        f"default-src {own}; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
    )
    return response
