"""Signing in, the list of sites, and the administrator's pages."""

import zoneinfo
from pathlib import Path

from flask import redirect, send_from_directory
from werkzeug import Response
from xstatic.pkg import leaflet

from banksman.server.storage import disk, users
from banksman.server.storage.users import User
from banksman.server.web.access import Access
from banksman.server.web.api.sites import list_sites
from banksman.server.web.api.users import AuditQuery, read_audit_log
from banksman.server.web.pages.rendering import page
from banksman.server.web.routing import Routes
from banksman.server.web.services import db

routes = Routes(prefix="")

STATIC = Path(__file__).parents[1] / "static"


def time_zones() -> list[str]:
    return sorted(name for name in zoneinfo.available_timezones() if "/" in name or name == "UTC")


@routes.add("GET", "/static/<path:name>", Access.OPEN)
def static_file(name: str) -> Response:
    return send_from_directory(STATIC, name)


@routes.add("GET", "/leaflet/<path:name>", Access.OPEN)
def leaflet_file(name: str) -> Response:
    return send_from_directory(leaflet.BASE_DIR, name)


@routes.add("GET", "/sign-in", Access.OPEN)
def sign_in_page() -> Response:
    return page("sign_in.html")


@routes.add("GET", "/set-up", Access.OPEN)
def set_up_page() -> Response:
    return page("set_up.html")


@routes.add("GET", "/", Access.VIEWER)
def home(user: User) -> Response:
    sites = list_sites(user).items
    return redirect(f"/sites/{sites[0].id}" if len(sites) == 1 else "/sites")


@routes.add("GET", "/sites", Access.VIEWER)
def sites_page(user: User) -> Response:
    return page(
        "sites.html", sites=list_sites(user).items, time_zones=time_zones(), room=disk.room(db())
    )


@routes.add("GET", "/account", Access.VIEWER)
def account_page() -> Response:
    return page("account.html")


@routes.add("GET", "/users", Access.ADMINISTRATOR)
def users_page(user: User) -> Response:
    return page("users.html", users=users.list_users(db()), sites=list_sites(user).items)


@routes.add("GET", "/audit", Access.ADMINISTRATOR)
def audit_page(user: User, query: AuditQuery) -> Response:
    names = {site.id: site.name for site in list_sites(user).items}
    return page("audit.html", entries=read_audit_log(query), site_names=names)
