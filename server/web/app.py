"""Builds the Flask application."""

from typing import Any

from flask import Flask, Response, request
from werkzeug.middleware.proxy_fix import ProxyFix

from banksman.server.review.period import recent_months
from banksman.server.settings import Settings
from banksman.server.web import operations, tracker_apps
from banksman.server.web.access import Access
from banksman.server.web.api import (
    alerts,
    areas,
    devices,
    enrolment,
    fixes,
    gateways,
    hazards,
    incidents,
    live,
    models,
    phone,
    plans,
    reports,
    robots,
    sessions,
    sites,
    targets,
    users,
)
from banksman.server.web.openapi import describe_api
from banksman.server.web.pages import entrance, history, running, worker
from banksman.server.web.pages.rendering import FILTERS
from banksman.server.web.problems import handle_errors
from banksman.server.web.routing import Routes
from banksman.server.web.services import Services

MAX_BODY_BYTES = 4 * 2**20
_REFUSED_UNREAD = {401, 403, 404, 405, 413}
_MODULES = [
    fixes,
    phone,
    gateways,
    robots,
    tracker_apps,
    sites,
    hazards,
    areas,
    plans,
    devices,
    enrolment,
    live,
    alerts,
    incidents,
    reports,
    models,
    targets,
    users,
    sessions,
    operations,
    entrance,
    running,
    history,
    worker,
]
routes = Routes()
ROUTE_GROUPS = [routes, *(module.routes for module in _MODULES)]


@routes.add("GET", "/openapi.json", Access.VIEWER)
def get_openapi() -> dict[str, Any]:
    """This document."""
    return describe_api(route for group in ROUTE_GROUPS for route in group.routes)


class _App(Flask):
    def log_exception(self, exc_info: Any) -> None:
        """By its route, not its path, which may hold a device's token."""
        self.logger.error("Exception on %s", request.endpoint, exc_info=exc_info)


def create_app(settings: Settings) -> Flask:
    app = _App(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    app.jinja_env.filters.update(FILTERS)
    app.add_template_global(recent_months)
    app.extensions["banksman"] = services = Services(settings)
    for group in ROUTE_GROUPS:
        group.register(app)
    handle_errors(app)
    app.after_request(_keep_private)
    app.after_request(_close_if_unread)
    if settings.behind_proxy:
        app.wsgi_app = ProxyFix(app.wsgi_app, x_for=1, x_proto=1)  # type: ignore[method-assign]
    services.batcher.start()
    return app


def _keep_private(response: Response) -> Response:
    if "Cache-Control" not in response.headers:
        response.headers.add("Cache-Control", "no-store")
    response.headers.add("X-Content-Type-Options", "nosniff")
    return response


def _close_if_unread(response: Response) -> Response:
    """Granian drops a connection whose body went unread. Told so, a client opens another."""
    if response.status_code in _REFUSED_UNREAD and request.content_length:
        response.headers.add("Connection", "close")
    return response
