"""Builds the Flask application."""

from flask import Flask, Response

from banksman.server.settings import Settings
from banksman.server.web import console
from banksman.server.web.api import alerts, devices, fixes, hazards, live, models, reports, sites
from banksman.server.web.problems import handle_errors
from banksman.server.web.services import Services

MAX_BODY_BYTES = 4 * 2**20
ROUTE_GROUPS = [
    module.routes
    for module in (sites, hazards, devices, fixes, alerts, live, models, reports, console)
]


def create_app(settings: Settings) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    app.extensions["banksman"] = services = Services(settings)
    for routes in ROUTE_GROUPS:
        routes.register(app)
    handle_errors(app)
    app.after_request(_keep_private)
    services.batcher.start()
    return app


def _keep_private(response: Response) -> Response:
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers.add("X-Content-Type-Options", "nosniff")
    return response
