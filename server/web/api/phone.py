"""What a worker's or a cab's page does, besides posting fixes."""

import time
from typing import Annotated, Literal

from msgspec import Meta, Struct

from banksman.core.errors import InputError
from banksman.core.tracking.fixes import Kind
from banksman.core.validation import Name
from banksman.server.storage import alerts, devices, incidents
from banksman.server.storage.devices import RideRole
from banksman.server.storage.rows import NotFoundError
from banksman.server.storage.sites import bump_site_version, get_site
from banksman.server.storage.tokens import DeviceIdentity
from banksman.server.web.access import Access
from banksman.server.web.routing import Routes
from banksman.server.web.services import db, forget_token

routes = Routes(prefix="/api/v1/device")


class Riding(Struct):
    machine: str
    code: str | None
    role: RideRole


class OwnStatus(Struct):
    """What a device may know of itself."""

    name: str
    kind: Kind
    site: str
    is_floor: bool
    track_days: int
    alert_days: int
    paused_for_s: float
    riding: Riding | None
    sos: Literal["sent", "acknowledged"] | None


class Pause(Struct):
    """Zero ends a pause."""

    minutes: Annotated[float, Meta(ge=0, le=60)]


class Boarding(Struct):
    code: Name
    role: RideRole = "operator"


class Played(Struct):
    alert_id: Name
    level: Literal["warning", "danger"]


@routes.add("GET", "", Access.DEVICE)
def get_own_status(device: DeviceIdentity) -> OwnStatus:
    """The calling device's own name and state."""
    own, site = devices.get_device(db(), device.device_id), get_site(db(), device.site_id)
    riding = None
    if ride := devices.ride_of(db(), own.id):
        machine = devices.get_device(db(), ride.machine_id)
        riding = Riding(machine.name, machine.ride_code, ride.role)
    sos = incidents.latest_sos(db(), site.id, own.id)
    return OwnStatus(
        devices.real_name(db(), own.id),
        own.kind,
        site.name,
        site.is_floor,
        site.track_days,
        site.alert_days,
        max(own.paused_until_s - time.time(), 0.0),
        riding,
        None if sos is None else "acknowledged" if sos.acknowledged_at else "sent",
    )


@routes.add("POST", "/sos", Access.DEVICE)
def send_sos(device: DeviceIdentity) -> OwnStatus:
    """Call the site's supervisors."""
    incidents.raise_sos(db(), device.site_id, device.device_id)
    return get_own_status(device)


@routes.add("POST", "/pause", Access.DEVICE)
def pause(device: DeviceIdentity, body: Pause) -> OwnStatus:
    """Store no position and give no warning, for up to an hour."""
    bump_site_version(db(), device.site_id)
    own, now_s = devices.get_device(db(), device.device_id), time.time()
    if not body.minutes:
        devices.change_device(db(), own.id, paused_until_s=min(now_s, own.paused_until_s))
    elif own.kind == "machine" or devices.ride_of(db(), own.id):
        raise InputError("a machine cannot pause, since others are warned of it: leave it first")
    else:
        devices.change_device(
            db(), own.id, paused_from_s=now_s, paused_until_s=now_s + 60 * body.minutes
        )
    forget_token(own.id)
    return get_own_status(device)


@routes.add("POST", "/start-shift", Access.DEVICE)
def start_shift(device: DeviceIdentity) -> OwnStatus:
    """Let a shift start at the next fix on the site, however lately the last one ended."""
    bump_site_version(db(), device.site_id)
    devices.change_device(
        db(), device.device_id, wants_shift=True, shift_asked_s=time.time(), parked_since_s=None
    )
    return get_own_status(device)


@routes.add("POST", "/end-shift", Access.DEVICE)
def end_shift(device: DeviceIdentity) -> OwnStatus:
    """End the shift. A machine that was being driven is pinned where it stands; a day pass ends."""
    bump_site_version(db(), device.site_id)
    devices.end_shift(db(), device.device_id)
    status = get_own_status(device)
    if devices.get_device(db(), device.device_id).expires_at:
        devices.retire_device(db(), device.device_id)
    return status


@routes.add("PUT", "/ride", Access.DEVICE)
def board_machine(device: DeviceIdentity, body: Boarding) -> OwnStatus:
    """Get into a machine, by the code on its sticker."""
    bump_site_version(db(), device.site_id)
    on_site = {each.id: each for each in devices.list_devices(db(), device.site_id)}
    machine = next(
        (each for each in on_site.values() if each.ride_code == body.code.strip().upper()), None
    )
    own = devices.get_device(db(), device.device_id)
    if machine is None or own.kind != "worker":
        raise InputError("code: no machine on this site has it, or this phone is not a worker's")
    # A paused operator's phone would leave the machine unseen.
    devices.change_device(db(), own.id, paused_until_s=min(own.paused_until_s, time.time()))
    devices.board_machine(db(), own.id, machine.id, body.role)
    return get_own_status(device)


@routes.add("DELETE", "/ride", Access.DEVICE)
def leave_machine(device: DeviceIdentity) -> OwnStatus:
    """Get out. An operator's leaving pins the machine's hazard where it stands."""
    bump_site_version(db(), device.site_id)
    devices.leave_machine(db(), device.device_id)
    return get_own_status(device)


@routes.add("POST", "/played", Access.DEVICE, 204)
def confirm_played(device: DeviceIdentity, body: Played) -> None:
    """Say that an alert was sounded."""
    alert, ride = alerts.get_alert(db(), body.alert_id), devices.ride_of(db(), device.device_id)
    own = {device.device_id, ride.machine_id} if ride else {device.device_id}
    if not own & {alert.device_id, alert.machine_id}:
        raise NotFoundError(f"there is no alert {body.alert_id}")
    alerts.confirm_play(db(), alert.id, device.device_id, body.level)
