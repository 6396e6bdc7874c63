"""Typed views. A view's annotations say what it takes and gives, and so describe the API."""

import json
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, NamedTuple, TypeVar, get_type_hints

import msgspec
from flask import Flask, abort, g, request
from werkzeug import Response
from werkzeug.routing import BaseConverter, IntegerConverter

from banksman.core.validation import convert
from banksman.server.storage.users import audit
from banksman.server.web.access import Access, require_device, require_gateway, require_user
from banksman.server.web.services import db

View = TypeVar("View", bound=Callable[..., Any])

_encode = msgspec.json.Encoder().encode
# Secrets, and what would outlive a worker's erasure or a pseudonym.
_NEVER_AUDITED = {
    "password",
    "current_password",
    "url",
    "name",
    "track",
    "note",
    "geometry",
    "boundary",
}


class Route(NamedTuple):
    method: str
    path: str
    access: Access
    status: int
    view: Callable[..., Any]
    # For a view that reads its own body: a type that describes it, or a media type.
    takes: object = None

    @property
    def hints(self) -> dict[str, Any]:
        return get_type_hints(self.view, include_extras=True)


class Routes:
    """A group of views.

    A view is given what it names: `body` (the request's JSON) and `query`, each converted to its
    annotation; the calling `device`, `gateway` or `user`; the `site` that its id belongs to; and
    the ids in its path. Any reply but a Response is sent as JSON. Each change by a user is audited,
    in the transaction that makes it. `given` is the body before it was converted.
    """

    def __init__(self, prefix: str = "/api/v1") -> None:
        self._prefix = prefix
        self.routes: list[Route] = []

    def add(
        self, method: str, path: str, access: Access, status: int = 200, takes: object = None
    ) -> Callable[[View], View]:
        def decorate(view: View) -> View:
            self.routes.append(Route(method, self._prefix + path, access, status, view, takes))
            return view

        return decorate

    def register(self, app: Flask) -> None:
        app.url_map.converters.update(id=_IdConverter, key=_KeyConverter)
        for route in self.routes:
            endpoint = f"{route.method} {route.path}"
            app.add_url_rule(
                route.path, endpoint, _handler(route), methods=[route.method], strict_slashes=False
            )


class _IdConverter(IntegerConverter):
    """A number that fits the database's integers."""

    regex = r"[0-9]{1,9}"


class _KeyConverter(BaseConverter):
    """An alert's or an incident's id."""

    regex = r"[0-9][0-9a-z-]{2,60}"


def _handler(route: Route) -> Callable[..., Response]:
    hints = route.hints
    is_audited = route.access >= Access.VIEWER and route.method != "GET"

    def handle(**offered: Any) -> Response:
        _identify(route.access, offered)
        if "query" in hints:
            offered["query"] = convert({k: v for k, v in request.args.items() if v}, hints["query"])
        if "body" in hints:
            given = offered["given"] = read_json()
            offered["body"] = given if hints["body"] is object else convert(given, hints["body"])
        elif route.takes is None:
            request.get_data()  # left unread, it would cost the client its connection
        with ExitStack() as g.resources:
            reply = route.view(**{name: value for name, value in offered.items() if name in hints})
            if is_audited:
                site_id = g.site.id if g.site else None
                audit(db(), g.user.username, site_id, route.view.__name__, _audited(offered))
        if isinstance(reply, Response):
            return reply
        if reply is None:
            return Response(status=204)
        return Response(_encode(reply), route.status, content_type="application/json")

    return handle


def _identify(access: Access, offered: dict[str, Any]) -> None:
    if access is Access.DEVICE:
        offered["device"] = require_device(offered.get("token"))
    elif access is Access.GATEWAY:
        offered["gateway"], offered["site"] = require_gateway()
    elif access is not Access.OPEN:
        g.user, g.site = offered["user"], offered["site"] = require_user(access, offered)


def _audited(offered: dict[str, Any]) -> dict[str, Any]:
    # GIS tools write NaN, which PostgreSQL's JSON will not take.
    body = json.loads(json.dumps(msgspec.to_builtins(offered.get("body", {}))), parse_constant=str)
    fields = body.get("properties") or body if isinstance(body, dict) else {}
    ids = {name: value for name, value in offered.items() if isinstance(value, int | str)}
    return ids | {
        k: v for k, v in fields.items() if k.lower() not in _NEVER_AUDITED and len(str(v)) < 300
    }


def read_json() -> object:
    """Python's own parser, because it takes NaN: one bad number then costs only its own fix."""
    length = request.content_length
    # One read where the length is known and allowed: each lets go of the GIL, which is costly.
    is_plain = length is not None and length <= (request.max_content_length or 0)
    body = request.input_stream.read(length) if length and is_plain else request.get_data()
    try:
        return json.loads(body or "{}")
    except (ValueError, RecursionError) as error:
        abort(400, f"the body is not JSON: {error}")
