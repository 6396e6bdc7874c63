"""The tracker apps' routes. An unusable fix still gets a 200, or it would block the app's queue."""

from typing import Any

from flask import request
from werkzeug import Response

from banksman.server.ingest.parsing import Upload
from banksman.server.messages import Verdict
from banksman.server.protocols.key_values import parse_key_values
from banksman.server.protocols.overland import ONE_A_SECOND, parse_overland
from banksman.server.protocols.owntracks import parse_owntracks
from banksman.server.protocols.set_up import gpslogger_properties
from banksman.server.protocols.traccar import load_json, parse_traccar
from banksman.server.storage.incidents import raise_sos
from banksman.server.storage.tokens import DeviceIdentity
from banksman.server.web.access import Access
from banksman.server.web.routing import Routes
from banksman.server.web.services import public_url, services

routes = Routes(prefix="/in")

_told_the_pace: set[int] = set()


@routes.add("GET", "/traccar/<token>", Access.DEVICE)
@routes.add("POST", "/traccar/<token>", Access.DEVICE)
def traccar(device: DeviceIdentity) -> Response:
    _receive(device, parse_traccar(request.args.to_dict(), request.get_data()))
    return Response()


@routes.add("GET", "/<any(osmand, gpslogger):app>/<token>", Access.DEVICE)
@routes.add("POST", "/<any(osmand, gpslogger):app>/<token>", Access.DEVICE)
def address_template(device: DeviceIdentity, app: str) -> Response:
    _receive(device, parse_key_values(app, request.values.to_dict()))
    return Response()


@routes.add("GET", "/gpslogger/<token>/banksman.properties", Access.DEVICE)
def gpslogger_profile(token: str) -> Response:
    return Response(gpslogger_properties(public_url(), token), mimetype="text/plain")


@routes.add("POST", "/owntracks", Access.DEVICE)
def owntracks(device: DeviceIdentity) -> list[dict[str, Any]]:
    upload = parse_owntracks(load_json(request.get_data()))
    return services().owntracks.reply(device.device_id, upload, _receive(device, upload))


@routes.add("POST", "/overland", Access.DEVICE)
def overland(device: DeviceIdentity) -> dict[str, Any]:
    _receive(device, parse_overland(load_json(request.get_data())))
    if device.device_id in _told_the_pace:
        return {"result": "ok"}
    _told_the_pace.add(device.device_id)
    return {"result": "ok", "set": ONE_A_SECOND}


def _receive(device: DeviceIdentity, upload: Upload) -> Verdict:
    if device.frame.is_floor and upload.observations:
        upload.counts["gps_on_a_floor"] += len(upload.observations)
        upload.observations.clear()
    if upload.is_sos:
        with services().database.writing() as connection:
            raise_sos(connection, device.site_id, device.device_id)
    return services().receiver.receive(device, upload)
