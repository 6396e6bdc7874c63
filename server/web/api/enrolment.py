"""Getting a phone from nothing to warnings: QR codes, day passes, and tracker apps' settings."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

import segno
from flask import abort
from msgspec import Meta, Struct

from banksman.core.errors import InputError
from banksman.core.tracking.fixes import Kind
from banksman.core.validation import Name
from banksman.server.protocols.set_up import INSTRUCTIONS, App, set_up_link
from banksman.server.storage import devices, tokens
from banksman.server.storage.sites import Site, bump_site_version
from banksman.server.web.access import Access
from banksman.server.web.api.devices import NewDevice, NewToken, reissue_token
from banksman.server.web.paging import Id, Page
from banksman.server.web.routing import Routes
from banksman.server.web.services import db, public_url, services

routes = Routes()

_DAY_PASS = timedelta(hours=12)
_MOST_DAY_PASSES = 200
_USED_UP = "code: it has been used, replaced or has expired; ask a supervisor for another"


class Card(Struct):
    """`qr` is `link` as an image, in a data URL."""

    title: str
    instructions: str
    link: str
    qr: str
    expires_at: datetime | None = None


class Lifetime(Struct):
    hours: Annotated[float, Meta(gt=0, le=24 * 90)] = 72.0


class CardRequest(Lifetime):
    device_ids: Annotated[list[Id], Meta(max_length=200)] = []


class AppChoice(Struct):
    app: App


class Enrolment(Struct):
    """A gate code needs a `name`, and `kind` "machine" for a delivery vehicle."""

    code: Name
    name: Name | None = None
    kind: Kind = "worker"


@routes.add("POST", "/devices/<id:device_id>/enrolment", Access.SUPERVISOR, 201)
def issue_enrolment_code(device_id: int, body: Lifetime) -> Card:
    """Make a link that enrols one phone, once. The phone before keeps working until it is used."""
    device = devices.get_device(db(), device_id)
    code, expires_at = tokens.issue_code(
        db(), "enrolment", timedelta(hours=body.hours), device.site_id, device_id
    )
    whose = (
        "your phone's camera" if device.kind == "worker" else "the phone that is mounted in the cab"
    )
    instructions = f"Scan with {whose}, then press Start. It works once."
    return _card(device.name, instructions, f"{public_url()}/worker#enrol={code}", expires_at)


@routes.add("POST", "/sites/<id:site_id>/enrolment", Access.SUPERVISOR, 201)
def issue_enrolment_codes(site_id: int, body: CardRequest) -> Page[Card]:
    """Make enrolment links for up to 200 devices, to print as cards."""
    if unknown := set(body.device_ids) - {each.id for each in devices.list_devices(db(), site_id)}:
        raise InputError(f"device_ids: this site has no device {min(unknown)}")
    return Page([issue_enrolment_code(device_id, body) for device_id in body.device_ids])


@routes.add("GET", "/devices/<id:device_id>/sticker", Access.SUPERVISOR)
def get_machine_sticker(device_id: int) -> Card:
    """The QR code for a machine's door, by which people take and leave it."""
    device = devices.get_device(db(), device_id)
    if device.ride_code is None:
        raise InputError(f"device {device_id} is not a machine")
    instructions = f"Scan to get in, and again to get out. Or type the code {device.ride_code}."
    return _card(device.name, instructions, f"{public_url()}/worker#ride={device.ride_code}")


@routes.add("POST", "/devices/<id:device_id>/app", Access.SUPERVISOR, 201)
def set_up_tracker_app(device_id: int, body: AppChoice) -> Card:
    """Make a tracker app's set-up link, for a fix a second. It replaces the device's token."""
    link = set_up_link(body.app, public_url(), reissue_token(device_id), device_id)
    return _card(devices.get_device(db(), device_id).name, INSTRUCTIONS[body.app], link)


@routes.add("POST", "/sites/<id:site_id>/gate-code", Access.SUPERVISOR, 201)
def issue_gate_code(site: Site, body: Lifetime) -> Card:
    """Make the link that gives visitors and delivery vehicles day passes. It replaces the last."""
    code, expires_at = tokens.issue_code(db(), "gate", timedelta(hours=body.hours), site.id)
    instructions = "Visitors and drivers: scan with your phone's camera for a day pass."
    return _card(site.name, instructions, f"{public_url()}/worker#gate={code}", expires_at)


@routes.add("DELETE", "/sites/<id:site_id>/gate-code", Access.SUPERVISOR, 204)
def revoke_gate_code(site_id: int) -> None:
    """Stop the gate code. Passes that it has issued run their course."""
    tokens.revoke_codes(db(), "gate", site_id, None)


@routes.add("POST", "/enrol", Access.OPEN, 201)
def enrol(body: Enrolment) -> NewToken:
    """Trade an enrolment code or a gate code for a device's token."""
    with services().database.reading() as connection:
        code = tokens.find_code(connection, body.code)
    if code is None or code.kind == "set_up":
        abort(401, _USED_UP)
    if code.kind == "enrolment":
        if not tokens.spend_code(db(), code.id):
            abort(401, _USED_UP)
        return NewToken(reissue_token(code.device_id))
    if body.name is None:
        raise InputError("name: is missing")
    bump_site_version(db(), code.site_id)
    if (
        sum(bool(each.expires_at) for each in devices.list_devices(db(), code.site_id))
        >= _MOST_DAY_PASSES
    ):
        abort(429, f"the site already has {_MOST_DAY_PASSES} day passes")
    visitor = NewDevice(
        name=body.name, kind=body.kind, category="delivery" if body.kind == "machine" else "visitor"
    )
    device_id, _ = visitor.create(code.site_id, datetime.now(UTC) + _DAY_PASS)
    return NewToken(tokens.issue_token(db(), device_id=device_id))


def _card(title: str, instructions: str, link: str, expires_at: datetime | None = None) -> Card:
    # Trying all eight masks takes eight times as long, and any of them scans.
    qr = segno.make_qr(link, error="M", mask=2).svg_data_uri(light="white", omitsize=True)
    return Card(title, instructions, link, qr, expires_at)
