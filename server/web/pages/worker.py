"""The worker's and the cab's page. It holds no data until a phone has enrolled."""

from flask import send_from_directory
from werkzeug import Response

from banksman.server.web.access import Access
from banksman.server.web.pages.entrance import STATIC
from banksman.server.web.pages.rendering import page
from banksman.server.web.routing import Routes

routes = Routes(prefix="")


@routes.add("GET", "/worker", Access.OPEN)
def worker_page() -> Response:
    return page("worker.html")


@routes.add("GET", "/worker-offline.js", Access.OPEN)
def service_worker() -> Response:
    """From the root, because a service worker can serve only pages at or below its own place."""
    return send_from_directory(STATIC, "worker/offline.js")
