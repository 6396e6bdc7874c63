"""Sites."""

from typing import Any

import msgspec
from flask import abort

from banksman.core.errors import InputError
from banksman.core.validation import convert
from banksman.server.storage import hazards, sites
from banksman.server.storage.sites import (
    NewSite,
    Site,
    SiteEvent,
    SiteOptions,
    update_site,
)
from banksman.server.storage.users import User
from banksman.server.web.access import Access
from banksman.server.web.paging import Id, Page, Paging
from banksman.server.web.routing import Routes
from banksman.server.web.services import db

routes = Routes()

# The rest bear on privacy, or on what the console loads, and are an administrator's.
_SUPERVISORS_OPTIONS = {
    "name",
    "timezone",
    "boundary",
    "lost_after_s",
    "escalate_after_s",
    "longest_shift_h",
}


@routes.add("POST", "/sites", Access.ADMINISTRATOR, 201)
def create_site(body: NewSite) -> Site:
    """Create a site around an origin."""
    return sites.create_site(db(), body)


@routes.add("GET", "/sites", Access.VIEWER)
def list_sites(user: User) -> Page[Site]:
    """List the caller's sites."""
    return Page([site for site in sites.list_sites(db()) if user.has_site(site.id)])


@routes.add("GET", "/sites/<id:site_id>", Access.VIEWER)
def get_site(site: Site) -> Site:
    """Read a site."""
    return site


@routes.add("PATCH", "/sites/<id:site_id>", Access.SUPERVISOR)
def change_site_options(user: User, site: Site, body: dict[str, Any]) -> Site:
    """Change some of the options that creating a site takes. Its origin is fixed."""
    if fixed := set(body) - set(SiteOptions.__struct_fields__):
        raise InputError(f"{min(fixed)}: cannot be changed")
    if user.role != "administrator" and (reserved := set(body) - _SUPERVISORS_OPTIONS):
        abort(403, f"{min(reserved)}: only an administrator can change it")
    changed = convert(msgspec.structs.asdict(site) | body, NewSite)
    update_site(db(), site.id, **{name: getattr(changed, name) for name in body})
    if body.keys() & {"boundary", "radius_m"}:
        update_site(db(), site.id, reach_m=changed.boundary_reach_m)
        sites.extend_reach(db(), site, (each.spec for each in hazards.list_hazards(db(), site.id)))
    return sites.get_site(db(), site.id)


@routes.add("GET", "/sites/<id:site_id>/events", Access.VIEWER)
def list_site_events(site_id: int, query: Paging) -> Page[SiteEvent]:
    """List what happened to the site as a whole, such as outages, newest first."""
    found = sites.list_site_events(db(), site_id, query.position(Id), query.limit + 1)
    return query.page(found, lambda event: event.id)
