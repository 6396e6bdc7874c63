"""Errors as application/problem+json (RFC 9457)."""

from http import HTTPStatus

import msgspec
from flask import Flask, Response, request
from msgspec import Struct
from werkzeug.exceptions import HTTPException

from banksman.core.errors import InputError
from banksman.server.ingest.batcher import NotStoredError
from banksman.server.ingest.parsing import Rejection
from banksman.server.ingest.receiver import MOST_REQUESTS_PER_S, TooManyRequestsError
from banksman.server.storage.database import UNAVAILABLE
from banksman.server.storage.packing import NewerBlockError
from banksman.server.storage.rows import NotFoundError
from banksman.server.web.pages.rendering import page


class Problem(Struct, omit_defaults=True):
    title: str
    status: int
    detail: str
    field: str | None = None
    rejected: list[Rejection] = []


def problem(
    status: int, detail: str, field: str | None = None, rejected: list[Rejection] | None = None
) -> Response:
    detail = detail.encode(errors="replace").decode()
    if (
        request.method == "GET"
        and request.accept_mimetypes.best == "text/html"
        and not request.path.startswith("/api/")
    ):
        return page(
            "sign_in.html" if status == 401 else "problem.html",
            status,
            title=HTTPStatus(status).phrase,
            detail=detail,
        )
    body = Problem(HTTPStatus(status).phrase, status, detail, field, rejected or [])
    response = Response(msgspec.json.encode(body), status, mimetype="application/problem+json")
    if status == HTTPStatus.UNAUTHORIZED:
        response.headers["WWW-Authenticate"] = "Bearer"
    if status in (HTTPStatus.SERVICE_UNAVAILABLE, HTTPStatus.TOO_MANY_REQUESTS):
        response.headers["Retry-After"] = "1"
    return response


def handle_errors(app: Flask) -> None:
    app.register_error_handler(HTTPException, _from_http)
    app.register_error_handler(InputError, lambda error: problem(422, str(error), error.field))
    app.register_error_handler(NotFoundError, lambda error: problem(404, str(error)))
    # Not a 4xx, after which a phone would drop the fixes that it was adding to the block.
    app.register_error_handler(NewerBlockError, lambda error: problem(503, str(error)))
    app.register_error_handler(
        TooManyRequestsError,
        lambda _: problem(429, f"at most {MOST_REQUESTS_PER_S} requests a second"),
    )
    for error_type in (NotStoredError, *UNAVAILABLE):
        app.register_error_handler(
            error_type,
            lambda _: problem(
                503, "the database is unavailable and warnings are off: send it again"
            ),
        )


def _from_http(error: HTTPException) -> Response:
    response = problem(error.code or 500, error.description or error.name)
    response.headers.extend((name, value) for name, value in error.get_headers() if name == "Allow")
    return response
