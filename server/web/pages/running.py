"""The pages that set a site up and watch it."""

from werkzeug import Response

from banksman.core.site.bodies import USUAL_BODIES
from banksman.server.protocols.set_up import INSTRUCTIONS
from banksman.server.storage import attendance, devices, disk, hazards, outbox
from banksman.server.storage.sites import Site, model_names
from banksman.server.storage.users import User
from banksman.server.web.access import Access
from banksman.server.web.api.live import LiveDevice, get_live
from banksman.server.web.api.models import list_models
from banksman.server.web.pages.editor_defaults import editor_defaults
from banksman.server.web.pages.entrance import time_zones
from banksman.server.web.pages.rendering import page
from banksman.server.web.routing import Routes
from banksman.server.web.services import db

routes = Routes(prefix="")


def _enrolled(site: Site, shown: list[LiveDevice]) -> list[LiveDevice]:
    anonymous = {each.id for each in devices.list_devices(db(), site.id) if each.gateway_id}
    return [each for each in shown if each.id not in anonymous]


@routes.add("GET", "/sites/<id:site_id>", Access.VIEWER)
def live_page(site: Site) -> Response:
    return page(
        "live.html", has_hazards=hazards.count_hazards(db(), site.id) > 0, room=disk.room(db())
    )


@routes.add("GET", "/sites/<id:site_id>/map", Access.SUPERVISOR)
def map_page(site: Site) -> Response:
    return page("map.html", defaults=editor_defaults(site.is_floor))


@routes.add("GET", "/sites/<id:site_id>/people", Access.VIEWER)
def people_page(site: Site) -> Response:
    live = get_live(site)
    return page(
        "people.html",
        devices=_enrolled(site, live.devices),
        gateways=live.gateways,
        bodies=USUAL_BODIES,
    )


@routes.add("GET", "/sites/<id:site_id>/cards", Access.SUPERVISOR)
def cards_page(site: Site) -> Response:
    return page("cards.html", devices=_enrolled(site, get_live(site).devices))


@routes.add("GET", "/devices/<id:device_id>", Access.SUPERVISOR)
def device_page(site: Site, device_id: int) -> Response:
    return page(
        "device.html",
        device=devices.get_device(db(), device_id),
        live=next((each for each in get_live(site).devices if each.id == device_id), None),
        risk_factor=devices.risk_factor_of(db(), device_id),
        shifts=attendance.shifts_of(db(), device_id)[:10],
        carried=hazards.hazards_carried_by(db(), device_id),
        apps=list(INSTRUCTIONS),
    )


@routes.add("GET", "/sites/<id:site_id>/settings", Access.SUPERVISOR)
def settings_page(user: User, site: Site) -> Response:
    targets = outbox.list_targets(db(), site.id) if user.role == "administrator" else []
    return page(
        "settings.html",
        time_zones=time_zones(),
        targets=targets,
        models=list_models(site),
        model_names=model_names(site.is_floor),
    )
