"""Gateways: one token that posts for many devices."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from werkzeug import Response

from banksman.core.validation import Name
from banksman.server.ingest.batcher import UNEVALUATED
from banksman.server.ingest.gateway_posts import TrackedFix, part_by_track
from banksman.server.ingest.parsing import Rejection
from banksman.server.messages import DeviceVerdict
from banksman.server.storage import gateways
from banksman.server.storage.gateways import Gateway
from banksman.server.storage.sites import Site, bump_site_version
from banksman.server.web.access import Access
from banksman.server.web.api.devices import NewToken
from banksman.server.web.api.fixes import MOST_REJECTIONS_LISTED
from banksman.server.web.paging import Page
from banksman.server.web.problems import problem
from banksman.server.web.routing import Routes
from banksman.server.web.services import db, services

routes = Routes()

_NO_ROOM = msgspec.structs.replace(UNEVALUATED, reason="too_many_devices")


class NewGateway(Struct, forbid_unknown_fields=True):
    """`anonymous` is for a camera or scanner, whose tracks come and go and are nobody's in
    particular. `machine_radius_m` is the zone of the machines that it is the first to report."""

    name: Name
    anonymous: bool = False
    machine_radius_m: Annotated[float, Meta(gt=0, le=500)] | None = None


class EnrolledGateway(Gateway):
    """The token is shown only this once."""

    token: str


class GatewayPost(Struct):
    """With no fixes, it says that the gateway is watching and sees nobody."""

    fixes: list[TrackedFix]
    sent_at: float | str | None = None


class _UncheckedPost(GatewayPost):
    fixes: list[Any]


class TrackVerdict(DeviceVerdict, kw_only=True):
    """`device_id` is null if the site has no room for another device."""

    track: str
    device_id: int | None


class GatewayReply(Struct):
    evaluated: bool
    accepted: int
    rejected: list[Rejection]
    tracks: list[TrackVerdict]


@routes.add("POST", "/gateway/fixes", Access.GATEWAY, takes=GatewayPost)
def post_gateway_fixes(
    gateway: Gateway, site: Site, body: _UncheckedPost
) -> GatewayReply | Response:
    """Post the fixes of many tracks, and get each one's state.

    A track is the device with that tag or name. One that the site does not know is added.
    """
    uploads, sorts, rejected = part_by_track(body.fixes, body.sent_at, site)
    rejected = rejected[:MOST_REJECTIONS_LISTED]
    if rejected and not uploads:
        return problem(422, rejected[0].detail, rejected[0].field, rejected)
    identities = services().track_directory.devices_for(gateway, site, sorts)
    placed = {
        name: (identities[name], each) for name, each in uploads.items() if name in identities
    }
    verdicts = services().receiver.receive_many(gateway.id, list(placed.values()))
    tracks = [
        TrackVerdict(**verdict.state, track=name, device_id=identities[name].device_id)
        for name, verdict in zip(placed, verdicts, strict=True)
    ]
    tracks += [
        TrackVerdict(**_NO_ROOM.state, track=name, device_id=None)
        for name in uploads.keys() - placed.keys()
    ]
    is_evaluated = (
        all(each.evaluated for each in tracks)
        if tracks
        else services().directory.is_ticking(site.id)
    )
    accepted = sum(len(upload.observations) for _, upload in placed.values())
    return GatewayReply(is_evaluated, accepted, rejected, tracks)


@routes.add("POST", "/sites/<id:site_id>/gateways", Access.SUPERVISOR, 201)
def create_gateway(site_id: int, body: NewGateway) -> EnrolledGateway:
    """Add a system of tags, a scanner or a camera."""
    gateway, token = gateways.create_gateway(db(), site_id=site_id, **msgspec.structs.asdict(body))
    return EnrolledGateway(**msgspec.structs.asdict(gateway), token=token)


@routes.add("GET", "/sites/<id:site_id>/gateways", Access.VIEWER)
def list_gateways(site_id: int) -> Page[Gateway]:
    """List the gateways in service."""
    return Page(gateways.list_gateways(db(), site_id))


@routes.add("POST", "/gateways/<id:gateway_id>/token", Access.SUPERVISOR, 201)
def replace_gateway_token(gateway_id: int) -> NewToken:
    """Revoke a gateway's token, and issue another."""
    return NewToken(gateways.replace_token(db(), gateway_id))


@routes.add("DELETE", "/gateways/<id:gateway_id>", Access.SUPERVISOR, 204)
def retire_gateway(site: Site, gateway_id: int) -> None:
    """Take a gateway out of service. Its history stays."""
    bump_site_version(db(), site.id)
    gateways.retire_gateway(db(), gateway_id)
