"""Posting fixes, and reading them back."""

from datetime import datetime

from flask import Response
from msgspec import Struct

from banksman.ml.times import utc_moment
from banksman.server.ingest.parsing import Rejection, parse_fixes
from banksman.server.messages import Verdict
from banksman.server.storage.devices import get_device
from banksman.server.storage.fixes import page_of_fixes
from banksman.server.storage.tokens import DeviceIdentity
from banksman.server.web.access import Access
from banksman.server.web.paging import Page, Paging
from banksman.server.web.problems import problem
from banksman.server.web.routing import Routes
from banksman.server.web.services import services

routes = Routes()


class Reply(Verdict):
    """The device's whole state. One that is not `evaluated` must never clear an alarm."""

    accepted: int
    rejected: list[Rejection]


class StoredFix(Struct):
    """`t` is by the device's own clock, and `time` is corrected."""

    t: float
    time: datetime
    received_at: datetime
    lat: float
    lon: float
    accuracy: float | None
    speed: float | None
    bearing: float | None


@routes.add("POST", "/fixes", Access.DEVICE)
def post_fixes(device: DeviceIdentity, body: object) -> Reply | Response:
    """Post a fix, a list of them, or an empty list as a heartbeat."""
    observations, rejected = parse_fixes(body)
    if rejected and not observations:
        return problem(422, rejected[0].detail, rejected[0].field, rejected)
    verdict = services().receiver.receive(device, observations)
    state = verdict.evaluated, verdict.coverage, verdict.reason, verdict.alerts
    return Reply(*state, len(observations), rejected)


@routes.add("GET", "/devices/<id:device_id>/fixes", Access.ADMINISTRATOR)
def list_fixes(device_id: int, query: Paging) -> Page[StoredFix]:
    """List a device's fixes, oldest first."""
    after = query.position(tuple[float, float, float, float])
    with services().database.reading() as connection:
        get_device(connection, device_id)
        rows = page_of_fixes(connection, device_id, query.span_s, after, query.limit + 1)
    page = query.page(rows, lambda row: (row.time_s, row.device_time_s, row.lat, row.lon))
    fixes = [
        StoredFix(
            row.device_time_s,
            utc_moment(row.time_s),
            utc_moment(row.received_s),
            row.lat,
            row.lon,
            row.accuracy_m,
            row.speed_mps,
            row.bearing_deg,
        )
        for row in page.items
    ]
    return Page(fixes, page.next)
