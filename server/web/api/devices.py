"""Workers and machines."""

from collections import defaultdict
from datetime import datetime
from typing import Any

import msgspec
from flask import request
from msgspec import Struct
from werkzeug import Response

from banksman.core.errors import InputError, blaming
from banksman.core.site.devices import SensorGrade
from banksman.core.site.hazard_spec import BODY_FIELDS, HazardSpec, ZoneOptions, with_type_keys
from banksman.core.site.stray_settings import not_applied, stray_settings
from banksman.core.tracking.fixes import Kind
from banksman.core.validation import Name, convert
from banksman.server.review.exports import device_as_json
from banksman.server.storage import actions, devices, tokens
from banksman.server.storage.devices import Device
from banksman.server.storage.sites import Site, bump_site_version
from banksman.server.web.access import Access
from banksman.server.web.api.hazards import Imported
from banksman.server.web.paging import Page
from banksman.server.web.routing import Routes
from banksman.server.web.services import db, forget_token, services

routes = Routes()

MOST_IMPORTED = 5000


class NewDevice(ZoneOptions, kw_only=True):
    """The zone's options are for the hazard that a machine carries.

    `sensor` is `precise` on a floor and `phone` elsewhere, unless it is given.
    With no `kind`, it is a machine if it has a body, and otherwise a worker.
    """

    name: Name
    kind: Kind | None = None
    category: Name | None = None
    sensor: SensorGrade | None = None

    def __post_init__(self) -> None:
        has_body = any(getattr(self, name) is not None for name in BODY_FIELDS)
        self.kind = self.kind or ("machine" if has_body else "worker")

    def strays_in(self, given: dict[str, Any]) -> list[str]:
        """What looks like a setting but is not applied. A worker carries no zone."""
        # A hazard's own properties can be posted here as they are, and its carrier is this device.
        applied = ("carried_by", *ZoneOptions.__struct_fields__) if self.kind == "machine" else ()
        return stray_settings(
            {name: given[name] for name in given if name not in applied}, of_machine=True
        )

    def create(self, site_id: int, expires_at: datetime | None = None) -> tuple[int, int | None]:
        carries = (
            convert(msgspec.structs.asdict(self), HazardSpec) if self.kind == "machine" else None
        )
        return devices.create_device(
            db(), site_id, self.name, carries, self.category, expires_at, self.sensor
        )


class EnrolledDevice(Device, omit_defaults=True):
    """The token is shown only this once.

    `not_applied` names the fields that look like settings but are not, if there are any.
    """

    token: str
    hazard_id: int | None
    not_applied: list[str] = msgspec.field(default_factory=list)


class DeviceDetail(Device):
    """`risk_factor_m` is the margin added to forecasts at each step. It grades nobody."""

    step_s: float
    risk_factor_m: list[float]


class DeviceChange(Struct, forbid_unknown_fields=True):
    """`track` is what gateways call the device, such as its tag's number."""

    name: Name | None = None
    track: Name | None = None
    category: Name | None = None
    sensor: SensorGrade | None = None


class NewToken(Struct):
    token: str


@routes.add("POST", "/sites/<id:site_id>/devices", Access.SUPERVISOR, 201)
def create_device(site_id: int, body: NewDevice, given: dict[str, Any]) -> EnrolledDevice:
    """Add a worker, or a machine with the hazard that it carries."""
    bump_site_version(db(), site_id)
    device_id, hazard_id = body.create(site_id)
    token = tokens.issue_token(db(), device_id=device_id)
    notes = list(map(not_applied, body.strays_in(given)))
    return EnrolledDevice(**_public(device_id), token=token, hazard_id=hazard_id, not_applied=notes)


@routes.add("POST", "/sites/<id:site_id>/devices/import", Access.SUPERVISOR, 201, takes="text/csv")
def import_devices(site_id: int) -> Imported:
    """Add everyone in a CSV with `name`: all, or none.

    It may also have `kind`, `machine_type`, a body's sizes and `radius_m`.
    A name that the site already has is skipped.
    """
    from banksman.formats.roster import parse_roster  # it brings pandas

    rows, stray_titles = parse_roster(request.get_data())
    strays: dict[str, list[str]] = defaultdict(list, {title: [] for title in stray_titles})
    if len(rows) > MOST_IMPORTED:
        raise InputError(f"a list holds at most {MOST_IMPORTED} names")
    bump_site_version(db(), site_id)
    names, skipped = {name.casefold() for name in devices.real_names(db(), site_id)}, []
    for line, row in rows.items():
        with blaming(f"line {line}"):
            # A worker's row may name any machine that they drive.
            unread = BODY_FIELDS if row.get("kind") == "worker" else ()
            cells = {name: cell for name, cell in row.items() if name not in unread}
            new = convert(with_type_keys(cells), NewDevice)
            if new.name.casefold() in names:
                skipped.append(f"line {line}: {new.name} is already on the site")
            else:
                names.add(new.name.casefold())
                new.create(site_id)
                for name in new.strays_in(row):
                    strays[name].append(f"line {line}")
    notes = [not_applied(name, lines) for name, lines in strays.items()]
    return Imported(len(rows) - len(skipped), skipped, notes)


@routes.add("GET", "/sites/<id:site_id>/devices", Access.VIEWER)
def list_devices(site_id: int) -> Page[Device]:
    """List the devices in service."""
    return Page(
        msgspec.convert(devices.list_devices(db(), site_id), list[Device], from_attributes=True)
    )


@routes.add("GET", "/devices/<id:device_id>", Access.SUPERVISOR)
def get_device(device_id: int) -> DeviceDetail:
    """Read a device, with its risk factor."""
    step_s, mu_m = devices.risk_factor_of(db(), device_id)
    return DeviceDetail(**_public(device_id), step_s=step_s, risk_factor_m=mu_m)


@routes.add("PATCH", "/devices/<id:device_id>", Access.SUPERVISOR)
def change_device(site: Site, device_id: int, body: DeviceChange) -> Device:
    """Rename a device, change its type or its sensor's grade, or hand it a tag."""
    if values := {name: value for name, value in msgspec.structs.asdict(body).items() if value}:
        bump_site_version(db(), site.id)
        for each in devices.list_devices(db(), site.id) if body.track else ():
            if each.id == device_id and each.gateway_id:
                raise InputError("track: an anonymous device cannot be given one")
            if each.track == body.track and not each.gateway_id:
                devices.change_device(db(), each.id, track=None)
        devices.change_device(db(), device_id, **values)
    return Device(**_public(device_id))


@routes.add("POST", "/devices/<id:device_id>/token", Access.SUPERVISOR, 201)
def replace_token(device_id: int) -> NewToken:
    """Revoke a device's token, and issue another."""
    return NewToken(reissue_token(device_id))


@routes.add("DELETE", "/devices/<id:device_id>/token", Access.SUPERVISOR, 204)
def revoke_token(site: Site, device_id: int) -> None:
    """Revoke a device's token and any unused enrolment code, as when a phone is lost."""
    bump_site_version(db(), site.id)
    tokens.revoke_device_token(db(), device_id)
    tokens.revoke_codes(db(), "enrolment", site.id, device_id)
    forget_token(device_id)


@routes.add("POST", "/devices/<id:device_id>/end-shift", Access.SUPERVISOR, 204)
def end_shift_of(site: Site, device_id: int) -> None:
    """End a device's shift, so that its silence raises no incident."""
    actions.record_action(db(), site.id, device_id, "end_shift")


@routes.add("DELETE", "/devices/<id:device_id>", Access.SUPERVISOR, 204)
def retire_device(site: Site, device_id: int) -> None:
    """Take a device out of service, with its token and what it carries. Its history stays."""
    bump_site_version(db(), site.id)
    devices.retire_device(db(), device_id)
    forget_token(device_id)


@routes.add("POST", "/devices/<id:device_id>/reveal", Access.SUPERVISOR)
def reveal_name(device_id: int) -> dict[str, str]:
    """Give the name behind a pseudonym. Each reveal is in the audit log."""
    return {"name": devices.real_name(db(), device_id)}


@routes.add("POST", "/devices/<id:device_id>/export", Access.ADMINISTRATOR)
def export_device(site: Site, device_id: int) -> Response:
    """Download all that is held about a device. It is a POST because it is audited."""
    attachment = {"Content-Disposition": f"attachment; filename=device-{device_id}.json"}
    return Response(
        device_as_json(services().database, site, device_id),
        headers=attachment,
        mimetype="application/json",
    )


@routes.add("POST", "/devices/<id:device_id>/erase", Access.ADMINISTRATOR, 202)
def erase_worker(site: Site, device_id: int) -> dict[str, str]:
    """Erase a worker: the name at once, and all else that is held of them soon after."""
    if devices.get_device(db(), device_id).kind != "worker":
        raise InputError("a machine cannot be erased, as other people's alerts name it: retire it")
    retire_device(site, device_id)
    devices.change_device(db(), device_id, name="Erased", track=None, awaits_erasure=True)
    return {"status": "erasing"}


def reissue_token(device_id: int) -> str:
    device = devices.get_device(db(), device_id)
    if device.retired_at:
        raise InputError(f"device {device_id} is retired")
    bump_site_version(db(), device.site_id)
    forget_token(device_id)
    return tokens.issue_token(db(), device_id=device_id)


def _public(device_id: int) -> dict[str, Any]:
    device = devices.get_device(db(), device_id)
    return {name: getattr(device, name) for name in Device.__struct_fields__}
