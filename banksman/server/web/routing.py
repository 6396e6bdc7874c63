"""Typed views. A view's annotations say what it takes and gives, and so describe the API."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, get_type_hints

import msgspec
from flask import Flask, Response, abort, request
from werkzeug.routing import BaseConverter, IntegerConverter

from banksman.ml.validation import convert
from banksman.server.web.access import Access, require_administrator, require_device

View = TypeVar("View", bound=Callable[..., Any])

_encode = msgspec.json.Encoder().encode


class Route(NamedTuple):
    method: str
    path: str
    access: Access
    status: int
    view: Callable[..., Any]


class Routes:
    """A group of views.

    A view's `body` is the request's JSON and its `query` the query string, each converted to the
    annotated type; `device` is the caller. Any reply but a Response is sent as JSON.
    """

    def __init__(self, prefix: str = "/api/v1") -> None:
        self._prefix = prefix
        self.routes: list[Route] = []

    def add(
        self, method: str, path: str, access: Access, status: int = 200
    ) -> Callable[[View], View]:
        def decorate(view: View) -> View:
            self.routes.append(Route(method, self._prefix + path, access, status, view))
            return view

        return decorate

    def register(self, app: Flask) -> None:
        app.url_map.converters.update(id=_IdConverter, alert=_AlertIdConverter)
        for route in self.routes:
            app.add_url_rule(
                route.path, route.view.__name__, _handler(route), methods=[route.method]
            )


class _IdConverter(IntegerConverter):
    """A number that fits the database's integers."""

    regex = r"[0-9]{1,9}"


class _AlertIdConverter(BaseConverter):
    regex = r"[0-9-]{5,40}"


def _handler(route: Route) -> Callable[..., Response]:
    hints = get_type_hints(route.view, include_extras=True)

    def handle(**arguments: Any) -> Response:
        if route.access is Access.DEVICE:
            arguments["device"] = require_device()
        elif route.access is Access.ADMINISTRATOR:
            require_administrator()
        if "query" in hints:
            given = {name: value for name, value in request.args.items() if value}
            arguments["query"] = convert(given, hints["query"])
        if "body" in hints:
            body = read_json()
            arguments["body"] = body if hints["body"] is object else convert(body, hints["body"])
        reply = route.view(**arguments)
        if isinstance(reply, Response):
            return reply
        if reply is None:
            return Response(status=204)
        return Response(_encode(reply), route.status, content_type="application/json")

    return handle


def read_json() -> object:
    """Python's own parser, because it takes NaN: one bad number then costs only its own fix."""
    try:
        return json.loads(request.get_data())
    except (ValueError, RecursionError) as error:
        abort(400, f"the body is not JSON: {error}")
