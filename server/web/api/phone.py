"""What a worker's or a cab's page does, besides posting fixes."""

import time
from typing import Annotated, Literal

from flask import abort
from msgspec import Meta, Struct

from banksman.core.errors import InputError
from banksman.core.inputs import Cause, RideRole
from banksman.core.tracking.fixes import Kind
from banksman.core.validation import Name
from banksman.server.storage import actions, alerts, devices, incidents
from banksman.server.storage.rows import NotFoundError
from banksman.server.storage.sites import bump_site_version, get_site
from banksman.server.storage.tokens import DeviceIdentity
from banksman.server.web.access import Access
from banksman.server.web.boarding import is_out_of_reach
from banksman.server.web.routing import Routes
from banksman.server.web.services import db, forget_token

routes = Routes(prefix="/api/v1/device")

_ENDING_SHOWN_FOR_S = 120.0


class Riding(Struct):
    machine: str
    code: str | None
    role: RideRole


class RideEnded(Struct):
    """A ride that ended lately without its rider getting out."""

    machine: str
    cause: Cause


class OwnStatus(Struct, kw_only=True):
    """What a device may know of itself."""

    name: str
    kind: Kind
    site: str
    is_floor: bool
    track_days: int
    alert_days: int
    paused_for_s: float
    riding: Riding | None
    ride_ended: RideEnded | None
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
    riding = ride_ended = None
    last = actions.last_ride_action(db(), own.id)
    if last and last.machine is not None:
        machine = devices.get_device(db(), last.machine)
        if last.kind == "board":
            riding = Riding(machine.name, machine.ride_code, last.role or "operator")
        elif last.cause and time.time() - last.received_s < _ENDING_SHOWN_FOR_S:
            ride_ended = RideEnded(machine.name, last.cause)
    sos = incidents.latest_sos(db(), site.id, own.id)
    return OwnStatus(
        name=devices.real_name(db(), own.id),
        kind=own.kind,
        site=site.name,
        is_floor=site.is_floor,
        track_days=site.track_days,
        alert_days=site.alert_days,
        paused_for_s=max(own.paused_until_s - time.time(), 0.0),
        riding=riding,
        ride_ended=ride_ended,
        sos=None if sos is None else "acknowledged" if sos.acknowledged_at else "sent",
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
    own = devices.get_device(db(), device.device_id)
    if body.minutes and (own.kind == "machine" or actions.ride_of(db(), own.id)):
        raise InputError("a machine cannot pause, since others are warned of it: leave it first")
    actions.pause(db(), own.site_id, own.id, 60 * body.minutes)
    forget_token(own.id)
    return get_own_status(device)


@routes.add("POST", "/start-shift", Access.DEVICE)
def start_shift(device: DeviceIdentity) -> OwnStatus:
    """Let a shift start at the next fix on the site, however lately the last one ended."""
    actions.record_action(db(), device.site_id, device.device_id, "start_shift")
    return get_own_status(device)


@routes.add("POST", "/end-shift", Access.DEVICE)
def end_shift(device: DeviceIdentity) -> OwnStatus:
    """End the shift. A machine that was being driven is pinned where it stands; a day pass ends."""
    actions.record_action(db(), device.site_id, device.device_id, "end_shift")
    status = get_own_status(device)
    if devices.get_device(db(), device.device_id).expires_at:
        devices.retire_device(db(), device.device_id)
    return status


@routes.add("PUT", "/ride", Access.DEVICE)
def board_machine(device: DeviceIdentity, body: Boarding) -> OwnStatus:
    """Get into a machine, by the code on its sticker, or say that you are still in it."""
    bump_site_version(db(), device.site_id)
    on_site = {each.id: each for each in devices.list_devices(db(), device.site_id)}
    machine = next(
        (each for each in on_site.values() if each.ride_code == body.code.strip().upper()), None
    )
    own = devices.get_device(db(), device.device_id)
    if machine is None or own.kind != "worker":
        raise InputError("code: no machine on this site has it, or this phone is not a worker's")
    if is_out_of_reach(db(), get_site(db(), device.site_id), own.id, machine.id):
        abort(409, "that machine is too far from this phone: go to it, and scan its code again")
    # A paused operator's phone would leave the machine unseen.
    if own.paused_until_s > time.time():
        actions.pause(db(), own.site_id, own.id, 0.0)
        forget_token(own.id)
    actions.record_action(db(), own.site_id, own.id, "board", machine=machine.id, role=body.role)
    return get_own_status(device)


@routes.add("DELETE", "/ride", Access.DEVICE)
def leave_machine(device: DeviceIdentity) -> OwnStatus:
    """Get out. An operator's leaving pins the machine's hazard where it stands."""
    bump_site_version(db(), device.site_id)
    if ride := actions.ride_of(db(), device.device_id):
        actions.record_action(db(), device.site_id, ride.device, "leave", machine=ride.machine)
    return get_own_status(device)


@routes.add("POST", "/played", Access.DEVICE, 204)
def confirm_played(device: DeviceIdentity, body: Played) -> None:
    """Say that an alert was sounded."""
    alert, ride = alerts.get_alert(db(), body.alert_id), actions.ride_of(db(), device.device_id)
    own = {device.device_id, ride.machine} if ride else {device.device_id}
    if not own & {alert.device_id, alert.machine_id}:
        raise NotFoundError(f"there is no alert {body.alert_id}")
    alerts.confirm_play(db(), alert.id, device.device_id, body.level)
