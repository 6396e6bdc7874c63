"""Posting fixes, and reading them back."""

from datetime import datetime
from typing import Annotated

from flask import request
from msgspec import Meta
from werkzeug import Response

from banksman.core.geometry.frame import Crs
from banksman.core.times import utc_moment
from banksman.server.ingest.parsing import PostedFix, Rejection, parse_fixes
from banksman.server.messages import DeviceVerdict
from banksman.server.review.positions import Located
from banksman.server.storage import fixes
from banksman.server.storage.sites import Site
from banksman.server.storage.tokens import DeviceIdentity
from banksman.server.web.access import Access
from banksman.server.web.paging import Page, Paging
from banksman.server.web.problems import problem
from banksman.server.web.routing import Routes
from banksman.server.web.services import db, services

routes = Routes()

MOST_REJECTIONS_LISTED = 1000
_Position = tuple[Annotated[float, Meta(ge=0, le=2e10)], float, float, float]


class Reply(DeviceVerdict, kw_only=True):
    """The device's whole state. One that is not `evaluated` must never clear an alarm."""

    accepted: int
    rejected: list[Rejection]


class StoredFix(Located):
    """`t` is by the device's own clock, and `time` is `t` plus `correction_s`."""

    t: float
    time: datetime
    correction_s: float
    received_at: datetime
    accuracy: float | None
    speed: float | None
    bearing: float | None
    facing: float | None
    reversing: bool | None
    ignition: bool | None


@routes.add("POST", "/fixes", Access.DEVICE, takes=PostedFix | list[PostedFix])
def post_fixes(device: DeviceIdentity, body: object) -> Reply | Response:
    """Post a fix, a list of them, or an empty list as a heartbeat."""
    app = "page" if "HTTP_X_BANKSMAN_PAGE" in request.environ else "api"
    upload, rejected = parse_fixes(body, app, device.frame, device.site_radius_m)
    rejected = rejected[:MOST_REJECTIONS_LISTED]
    if rejected and not upload.observations:
        return problem(422, rejected[0].detail, rejected[0].field, rejected)
    verdict = services().receiver.receive(device, upload)
    return Reply(**verdict.state, accepted=len(upload.observations), rejected=rejected)


@routes.add("GET", "/devices/<id:device_id>/fixes", Access.SUPERVISOR)
def list_fixes(site: Site, device_id: int, query: Paging) -> Page[StoredFix]:
    """List a device's fixes, oldest first."""
    after = query.position(_Position) or (0.0, 0.0, 0.0, 0.0)
    start_s, end_s = query.span_s
    rows: list[list[float]] = []
    for hour in fixes.walk_fixes(db(), device_id, max(start_s, after[0]), end_s):
        rows += [row for row in hour.tolist() if _position(row) > after]
        if len(rows) > query.limit:
            break
    page = query.page(rows, _position)
    return Page([_stored(site.crs, row) for row in page.items], page.next)


def _position(row: list[float]) -> tuple[float, ...]:
    return row[fixes.TIME], row[fixes.DEVICE_TIME], row[fixes.Y], row[fixes.X]


def _stored(crs: Crs, row: list[float]) -> StoredFix:
    fix, time_s, own_s = fixes.as_received(row), row[fixes.TIME], row[fixes.DEVICE_TIME]
    return StoredFix.at(
        crs,
        row[fixes.X],
        row[fixes.Y],
        t=own_s,
        time=utc_moment(time_s),
        correction_s=round(time_s - own_s, 3),
        received_at=utc_moment(fix.received_s),
        accuracy=fix.accuracy_m,
        speed=fix.speed_mps,
        bearing=fix.bearing_deg,
        facing=fix.facing_deg,
        reversing=fix.reversing,
        ignition=fix.ignition,
    )
