"""For whatever watches over the service."""

from werkzeug import Response

from banksman.server.web.access import Access
from banksman.server.web.problems import problem
from banksman.server.web.routing import Routes
from banksman.server.web.services import services

routes = Routes(prefix="")


@routes.add("GET", "/healthz", Access.OPEN)
def health() -> dict[str, str] | Response:
    """200 only while fixes are being evaluated."""
    trouble = services().directory.trouble()
    return problem(503, trouble) if trouble else {"status": "evaluating"}
