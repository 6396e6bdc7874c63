"""The OpenAPI document, made from the views' own annotations."""

import inspect
import re
import types
from collections.abc import Iterable
from importlib.metadata import version
from typing import Any, get_args

import msgspec
from werkzeug import Response

from banksman.server.web.access import Access
from banksman.server.web.problems import Problem
from banksman.server.web.routing import Route

_PARAMETER = re.compile(r"<(\w+):(\w+)>")
_PATH_SCHEMAS = {
    "id": {"type": "integer", "minimum": 0, "maximum": 999_999_999},
    "key": {"type": "string", "pattern": "^[0-9][0-9a-z-]{2,60}$"},
}
_REFERENCE = "#/components/schemas/{name}"


def describe_api(routes: Iterable[Route]) -> dict[str, Any]:
    listed = [
        route for route in routes if route.path.startswith("/api/") or route.path == "/healthz"
    ]
    kinds = [
        Problem,
        *(kind for route in listed for kind in (_body_type(route), _reply_type(route))),
    ]
    (problem, *schemas), components = msgspec.json.schema_components(kinds, ref_template=_REFERENCE)
    paths: dict[str, dict[str, Any]] = {}
    for route, body, reply in zip(listed, schemas[::2], schemas[1::2], strict=True):
        path = _PARAMETER.sub(r"{\2}", route.path)
        paths.setdefault(path, {})[route.method.lower()] = _operation(route, body, reply, problem)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Banksman", "version": version("banksman")},
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _body_type(route: Route) -> Any:
    return Any if isinstance(route.takes, str) else route.takes or route.hints.get("body", Any)


def _reply_type(route: Route) -> Any:
    returned = route.hints["return"]
    options = get_args(returned) if isinstance(returned, types.UnionType) else [returned]
    return next(
        (each for each in options if not (isinstance(each, type) and issubclass(each, Response))),
        Any,
    )


def _operation(route: Route, body: Any, reply: Any, problem: Any) -> dict[str, Any]:
    summary, _, more = (inspect.getdoc(route.view) or "").partition("\n")
    content = {"*/*": {}} if _reply_type(route) is Any else {"application/json": {"schema": reply}}
    success = {"description": "Done"} | ({} if route.status == 204 else {"content": content})
    refusal = {
        "description": "Refused, with the cause",
        "content": {"application/problem+json": {"schema": problem}},
    }
    operation = {
        "operationId": route.view.__name__,
        "tags": [route.view.__module__.rpartition(".")[2]],
        "summary": summary,
        "description": f"{more.strip()}\n\nAccess: {route.access.name.lower()}.".strip(),
        "security": [] if route.access is Access.OPEN else [{"token": []}],
        "parameters": _parameters(route),
        "responses": {str(route.status): success, "4XX": refusal, "503": refusal},
    }
    if isinstance(route.takes, str):
        file = {"schema": {"type": "string", "format": "binary"}}
        operation["requestBody"] = {"required": True, "content": {route.takes: file}}
    elif "body" in route.hints:
        operation["requestBody"] = {
            "required": True,
            "content": {"application/json": {"schema": body}},
        }
    return operation


def _parameters(route: Route) -> list[dict[str, Any]]:
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": _PATH_SCHEMAS[kind]}
        for kind, name in _PARAMETER.findall(route.path)
    ]
    if query := route.hints.get("query"):
        fields = msgspec.json.schema(query)["$defs"][query.__name__]
        for name, schema in fields["properties"].items():
            given = next(
                (each for each in schema.get("anyOf", []) if each.get("type") != "null"), schema
            )
            parameters.append(
                {
                    "name": name,
                    "in": "query",
                    "required": name in fields["required"],
                    "schema": given,
                }
            )
    return parameters
