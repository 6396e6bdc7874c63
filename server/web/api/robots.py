"""A robot's planned path, checked against where people are forecast to be."""

import secrets
import time
from itertools import pairwise
from typing import Annotated, Literal

from flask import abort
from msgspec import Meta, Struct

from banksman.core.geometry.position import SiteMetres
from banksman.server.ingest.parsing import Upload
from banksman.server.messages import PathCheck, PlannedPath
from banksman.server.storage import devices, gateways
from banksman.server.storage.tokens import DeviceIdentity
from banksman.server.web.access import Access
from banksman.server.web.routing import Routes
from banksman.server.web.services import services

routes = Routes(prefix="/api/v1/device")

Reason = Literal["over_approach", "engine_stalled", "gateway_silent", "nobody_tracked"]


class Waypoint(Struct, forbid_unknown_fields=True):
    """Where the robot will be `in_s` seconds from now, in site metres."""

    in_s: Annotated[float, Meta(ge=0, le=3600)]
    x: SiteMetres
    y: SiteMetres


class Plan(Struct, forbid_unknown_fields=True):
    """People must stay `separation_m` away, and `sigmas` of their forecast's error more."""

    points: Annotated[list[Waypoint], Meta(min_length=1, max_length=1000)]
    separation_m: Annotated[float, Meta(gt=0, le=50)]
    sigmas: Annotated[float, Meta(ge=0, le=6)] = 3.0

    def __post_init__(self) -> None:
        if any(a.in_s >= b.in_s for a, b in pairwise(self.points)):
            raise ValueError("points: in_s must rise from each to the next")


class PlanReply(PathCheck):
    """It is `clear` only as far as `checked_s`, and only of those who are tracked."""

    clear: bool
    reason: Reason | None


@routes.add("POST", "/path-check", Access.DEVICE)
def check_path(device: DeviceIdentity, body: Plan) -> PlanReply:
    """Ask whether a machine's planned path will come too near to anyone. Nothing is stored."""
    with services().database.reading() as connection:
        if devices.get_device(connection, device.device_id).kind != "machine":
            abort(403, "only a machine's token can ask where people are")
        feeds = gateways.list_gateways(connection, device.site_id)
    now_s, key = time.time(), secrets.randbits(31)
    points = [(now_s + each.in_s, each.x, each.y) for each in body.points]
    plan = PlannedPath(device.device_id, key, points, body.separation_m, body.sigmas)
    verdict = services().receiver.receive(device, Upload("api", plans=[plan]))
    check = (verdict.path_checks or {}).get(key)
    if check is None:
        return PlanReply(0.0, 0, 0, [], False, "engine_stalled")
    reason: Reason | None = None
    if check.over_approaches:
        reason = "over_approach"
    elif not all(each.is_watching for each in feeds):
        reason = "gateway_silent"
    elif not feeds and not check.tracked_workers:
        reason = "nobody_tracked"
    counts = check.tracked_workers, check.untracked_workers
    return PlanReply(check.checked_s, *counts, check.over_approaches, reason is None, reason)
