"""A site's plan image."""

from typing import Annotated

from flask import request
from msgspec import Meta
from werkzeug import Response

from banksman.core.errors import InputError
from banksman.core.geometry.position import Position
from banksman.server.review.positions import Located
from banksman.server.storage import plans
from banksman.server.storage.plans import Placement
from banksman.server.storage.sites import Site
from banksman.server.web.access import Access
from banksman.server.web.routing import Routes
from banksman.server.web.services import db

routes = Routes()

MAX_PLAN_BYTES = 20 * 2**20
# Not SVG, which can carry scripts.
_SIGNATURES = {b"\x89PNG\r\n": "image/png", b"\xff\xd8\xff": "image/jpeg"}


class NewPlacement(Position, kw_only=True):
    width_m: Annotated[float, Meta(ge=1, le=100_000)] = 200.0
    rotation_deg: Annotated[float, Meta(ge=-360, le=360)] = 0.0


class ShownPlacement(Located):
    """The image's centre, its width on the ground, and its turn clockwise."""

    width_m: float
    rotation_deg: float


@routes.add("PUT", "/sites/<id:site_id>/plan/image", Access.SUPERVISOR, takes="image/png")
def upload_plan(site: Site) -> ShownPlacement:
    """Upload a PNG or JPEG of up to 20 MB. It takes the place of the one before."""
    request.max_content_length = MAX_PLAN_BYTES
    image = request.get_data()
    media_type = next(
        (name for start, name in _SIGNATURES.items() if image.startswith(start)), None
    )
    if media_type is None:
        raise InputError("the plan must be a PNG or JPEG image; export a PDF's page as one")
    placement = plans.placement_of(db(), site.id) or Placement(
        site.lon or 0.0, site.lat or 0.0, 40.0 if site.is_floor else 200.0
    )
    plans.save_plan(db(), site.id, image, media_type, placement)
    return ShownPlacement.of(site.crs, placement)


@routes.add("GET", "/sites/<id:site_id>/plan/image", Access.VIEWER)
def get_plan_image(site_id: int) -> Response:
    """Read the image."""
    image, media_type = plans.plan_image(db(), site_id)
    response = Response(image, mimetype=media_type, headers={"Cache-Control": "private, no-cache"})
    response.add_etag()
    return response.make_conditional(request)


@routes.add("GET", "/sites/<id:site_id>/plan", Access.VIEWER)
def get_plan(site: Site) -> dict[str, ShownPlacement | None]:
    """Read where the plan lies, under `placement`; null if there is none."""
    placement = plans.placement_of(db(), site.id)
    return {"placement": ShownPlacement.of(site.crs, placement) if placement else None}


@routes.add("PUT", "/sites/<id:site_id>/plan", Access.SUPERVISOR)
def place_plan(site: Site, body: NewPlacement) -> ShownPlacement:
    """Move, scale or turn the plan."""
    placement = Placement(*body.in_site_crs(site.frame()), body.width_m, body.rotation_deg)
    plans.place_plan(db(), site.id, placement)
    return ShownPlacement.of(site.crs, placement)


@routes.add("DELETE", "/sites/<id:site_id>/plan", Access.SUPERVISOR, 204)
def delete_plan(site_id: int) -> None:
    """Remove the plan."""
    plans.delete_plan(db(), site_id)
