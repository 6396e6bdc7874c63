"""A site as it is now."""

import math
import time
from typing import Any

import numpy as np
from msgspec import Struct

from banksman.core.geometry.frame import SiteFrame
from banksman.core.operations.coverage import ENGINE_STALLED, CoverageState
from banksman.core.tracking.fixes import LIVE_FOR_S, Kind
from banksman.server.messages import DeviceView, LevelName, Muted
from banksman.server.storage import alerts, devices, exchange, gateways, incidents
from banksman.server.storage.incidents import StoredIncident
from banksman.server.storage.sites import Site
from banksman.server.web.access import Access
from banksman.server.web.routing import Routes
from banksman.server.web.services import db, services

routes = Routes()

_MOST_INCIDENTS = 50
# Enough of the forecast to draw it.
_DRAWN_EVERY = 2


class LiveDevice(Struct):
    """`path` is the last live fix and then, while that is fresh, every other step.

    Its points are [lon, lat], or [x, y] on a floor.
    `counts` says how many of its fixes were dropped, late or repaired, by reason.
    `left_at` is where a machine may still stand, if its operator has walked off with the phone.
    `facing_deg` is the way that a machine's body lies, clockwise from north, if that is known.
    """

    id: int
    name: str
    kind: Kind
    coverage: CoverageState = "not_tracked"
    reason: str | None = "off_shift"
    on_shift: bool = False
    app: str = ""
    battery_percent: float | None = None
    fixes_per_minute: float = 0.0
    counts: dict[str, int] = {}
    fix_age_s: float | None = None
    accuracy_m: float | None = None
    path: list[list[float]] = []
    muted: list[Muted] = []
    left_at: list[float] | None = None
    facing_deg: float | None = None


class LiveAlert(Struct):
    id: str
    device_id: int
    hazard: str
    level: LevelName


class LiveGateway(Struct):
    id: int
    name: str
    is_watching: bool


class LiveSite(Struct):
    evaluating: bool
    site_version: int
    devices: list[LiveDevice]
    alerts: list[LiveAlert]
    incidents: list[StoredIncident]
    gateways: list[LiveGateway]


@routes.add("GET", "/sites/<id:site_id>/live", Access.VIEWER)
def get_live(site: Site) -> LiveSite:
    """Each device's position, forecast and health; open alerts by urgency; waiting incidents."""
    seen = {each.device_id: each for each in exchange.load_views(db(), site.id)}
    shown = _shown(devices.list_names(db(), site.id), seen, site.frame())
    evaluating = services().directory.is_ticking(site.id)
    for device in () if evaluating else shown:
        device.coverage, device.reason = ENGINE_STALLED
    heard = [LiveAlert(*row) for row in alerts.open_levels(db(), site.id)]
    heard.sort(key=lambda alert: (["danger", "warning", "buffer"].index(alert.level), alert.id))
    waiting = incidents.find_incidents(db(), site.id, True, None, _MOST_INCIDENTS)
    feeds = [
        LiveGateway(g.id, g.name, g.is_watching) for g in gateways.list_gateways(db(), site.id)
    ]
    return LiveSite(evaluating, site.version, shown, heard, waiting, feeds)


def _shown(
    listed: list[tuple[int, str, Kind]], seen: dict[int, DeviceView], frame: SiteFrame
) -> list[LiveDevice]:
    located = [each for each in seen.values() if each.path]
    points = np.frombuffer(b"".join(each.path for each in located), complex).reshape(
        len(located) or 1, -1
    )
    paths: dict[int, Any] = dict(
        zip(
            (each.device_id for each in located),
            frame.to_coordinates(points[:, ::_DRAWN_EVERY]),
            strict=False,
        )
    )
    now_s, shown = time.time(), []
    for device_id, name, kind in listed:
        device = LiveDevice(device_id, name, kind)
        if each := seen.get(device_id):
            device = LiveDevice(
                id=device_id,
                name=name,
                kind=kind,
                coverage=each.coverage,
                reason=each.reason,
                on_shift=each.on_shift,
                app=each.app,
                battery_percent=each.battery_percent,
                fixes_per_minute=round(each.fixes_per_minute),
                counts=each.counts,
                muted=each.muted,
                facing_deg=each.facing_deg,
            )
            if each.left_at_m:
                [device.left_at] = frame.to_coordinates(np.array([complex(*each.left_at_m)]))
            if each.path:
                device.fix_age_s = round(max(now_s - each.time_s, 0.0), 1)
                device.accuracy_m = None if math.isnan(each.accuracy_m) else each.accuracy_m
                device.path = paths[device_id][: None if device.fix_age_s <= LIVE_FOR_S else 1]
        shown.append(device)
    return shown
