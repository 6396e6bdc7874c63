"""Sites."""

import msgspec

from banksman.ml.errors import InputError
from banksman.ml.validation import convert
from banksman.server.storage import sites
from banksman.server.storage.sites import NewSite, Site, SiteEvent, SiteOptions
from banksman.server.web.access import Access
from banksman.server.web.paging import Id, Page, Paging
from banksman.server.web.routing import Routes
from banksman.server.web.services import services

routes = Routes()


@routes.add("POST", "/sites", Access.ADMINISTRATOR, 201)
def create_site(body: NewSite) -> Site:
    """Create a site around an origin."""
    with services().database.writing() as connection:
        return sites.create_site(connection, body)


@routes.add("GET", "/sites", Access.ADMINISTRATOR)
def list_sites() -> Page[Site]:
    """List the sites."""
    with services().database.reading() as connection:
        return Page(sites.list_sites(connection))


@routes.add("GET", "/sites/<id:site_id>", Access.ADMINISTRATOR)
def get_site(site_id: int) -> Site:
    """Read a site."""
    with services().database.reading() as connection:
        return sites.get_site(connection, site_id)


@routes.add("PATCH", "/sites/<id:site_id>", Access.ADMINISTRATOR)
def change_site(site_id: int, body: dict[str, object]) -> Site:
    """Change some of a site's options. Its origin is fixed."""
    if fixed := set(body) - set(SiteOptions.__struct_fields__):
        raise InputError(f"{min(fixed)}: cannot be changed")
    with services().database.writing() as connection:
        site = convert(msgspec.structs.asdict(sites.get_site(connection, site_id)) | body, NewSite)
        sites.change_site(connection, site_id, **{name: getattr(site, name) for name in body})
        return sites.get_site(connection, site_id)


@routes.add("GET", "/sites/<id:site_id>/events", Access.ADMINISTRATOR)
def list_site_events(site_id: int, query: Paging) -> Page[SiteEvent]:
    """List what happened to the site as a whole, such as outages, newest first."""
    with services().database.reading() as connection:
        sites.get_site(connection, site_id)
        found = sites.list_site_events(connection, site_id, query.position(Id), query.limit + 1)
    return query.page(found, lambda event: event.id)
