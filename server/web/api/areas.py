"""Walkways, rest areas, intersections and obstacles, as GeoJSON Features."""

from typing import Any

from banksman.core.site.hazard_spec import parse_area, stray_in_area
from banksman.server.review.features import Feature, area_feature, collection, with_not_applied
from banksman.server.storage import areas
from banksman.server.storage.sites import Site, bump_site_version
from banksman.server.web.access import Access
from banksman.server.web.api.hazards import check_on_site
from banksman.server.web.routing import Routes
from banksman.server.web.services import db

routes = Routes()


@routes.add("POST", "/sites/<id:site_id>/areas", Access.SUPERVISOR, 201)
def create_area(site: Site, body: Feature) -> Feature:
    """Add an area. It has `name`, `kind`, and optionally `radius_m` and `shields_from`."""
    spec = parse_area(body, site.is_floor)
    check_on_site(spec, site)
    bump_site_version(db(), site.id)
    made = area_feature(areas.create_area(db(), site.id, spec), spec, site.frame())
    return with_not_applied(made, stray_in_area(body))


@routes.add("GET", "/sites/<id:site_id>/areas", Access.VIEWER)
def list_areas(site: Site) -> dict[str, Any]:
    """List a site's areas, as a FeatureCollection."""
    frame = site.frame()
    return collection(
        [area_feature(*each, frame) for each in areas.list_areas(db(), site.id).items()]
    )


@routes.add("PUT", "/areas/<id:area_id>", Access.SUPERVISOR)
def revise_area(site: Site, area_id: int, body: Feature) -> Feature:
    """Replace an area."""
    spec = parse_area(body, site.is_floor)
    check_on_site(spec, site)
    bump_site_version(db(), site.id)
    areas.revise_area(db(), area_id, spec)
    return with_not_applied(area_feature(area_id, spec, site.frame()), stray_in_area(body))


@routes.add("DELETE", "/areas/<id:area_id>", Access.SUPERVISOR, 204)
def delete_area(site: Site, area_id: int) -> None:
    """Delete an area, with any interfaces counted in it."""
    bump_site_version(db(), site.id)
    areas.delete_area(db(), area_id)
