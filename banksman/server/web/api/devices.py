"""Workers and machines."""

import msgspec
from msgspec import Struct

from banksman.ml.errors import InputError
from banksman.ml.hazard_spec import HazardSpec, ZoneOptions
from banksman.ml.reports import Kind
from banksman.ml.validation import Name, convert
from banksman.server.storage import devices, hazards, tokens
from banksman.server.storage.devices import Device
from banksman.server.storage.sites import change_site, get_site
from banksman.server.web.access import Access
from banksman.server.web.paging import Page
from banksman.server.web.routing import Routes
from banksman.server.web.services import services

routes = Routes()


class NewDevice(ZoneOptions, kw_only=True):
    """The zone's options are for the hazard that a machine carries."""

    name: Name
    kind: Kind = "worker"


class EnrolledDevice(Device):
    """The token is shown only this once."""

    token: str
    hazard_id: int | None


class DeviceDetail(Device):
    """`risk_factor_m` is the margin added to forecasts at each horizon. It grades nobody."""

    risk_factor_m: list[float]


class NewToken(Struct):
    token: str


@routes.add("POST", "/sites/<id:site_id>/devices", Access.ADMINISTRATOR, 201)
def create_device(site_id: int, body: NewDevice) -> EnrolledDevice:
    """Add a worker, or a machine with the hazard that it carries."""
    with services().database.writing() as connection:
        get_site(connection, site_id)
        change_site(connection, site_id)
        device = devices.create_device(connection, site_id, body.name, body.kind)
        hazard_id = None
        if body.kind == "machine":
            spec = convert(msgspec.structs.asdict(body), HazardSpec)
            hazard_id = hazards.create_hazard(connection, site_id, spec, device.id)
        token = tokens.issue_token(connection, device.id)
    return EnrolledDevice(**msgspec.structs.asdict(device), token=token, hazard_id=hazard_id)


@routes.add("GET", "/sites/<id:site_id>/devices", Access.ADMINISTRATOR)
def list_devices(site_id: int) -> Page[Device]:
    """List the devices in service."""
    with services().database.reading() as connection:
        get_site(connection, site_id)
        return Page(devices.list_devices(connection, site_id))


@routes.add("GET", "/devices/<id:device_id>", Access.ADMINISTRATOR)
def get_device(device_id: int) -> DeviceDetail:
    """Read a device."""
    with services().database.reading() as connection:
        device = msgspec.structs.asdict(devices.get_device(connection, device_id))
        return DeviceDetail(**device, risk_factor_m=devices.risk_factor_of(connection, device_id))


@routes.add("POST", "/devices/<id:device_id>/token", Access.ADMINISTRATOR, 201)
def replace_token(device_id: int) -> NewToken:
    """Revoke a device's token, and issue another."""
    with services().database.writing() as connection:
        device = devices.get_device(connection, device_id)
        if device.retired_at:
            raise InputError(f"device {device_id} is retired")
        change_site(connection, device.site_id)
        tokens.revoke_device_tokens(connection, device_id)
        token = tokens.issue_token(connection, device_id)
    services().directory.forget(device_id)
    return NewToken(token)


@routes.add("DELETE", "/devices/<id:device_id>", Access.ADMINISTRATOR, 204)
def retire_device(device_id: int) -> None:
    """Take a device out of service, with its token and what it carries. Its history stays."""
    with services().database.writing() as connection:
        change_site(connection, devices.get_device(connection, device_id).site_id)
        devices.retire_device(connection, device_id)
        tokens.revoke_device_tokens(connection, device_id)
        for hazard in hazards.hazards_carried_by(connection, device_id):
            hazards.retire_hazard(connection, hazard.id)
    services().directory.forget(device_id)
