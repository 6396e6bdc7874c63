"""A site as it is now."""

import math
import time

import numpy as np
from msgspec import Struct

from banksman.ml.frame import SiteFrame
from banksman.ml.reports import LIVE_FOR_S, Kind
from banksman.server.messages import CoverageState, Sighting
from banksman.server.storage.alerts import StoredAlert, open_alerts
from banksman.server.storage.devices import Device, list_devices
from banksman.server.storage.exchange import load_snapshot
from banksman.server.storage.sites import get_site
from banksman.server.web.access import Access
from banksman.server.web.routing import Routes
from banksman.server.web.services import services

routes = Routes()


class LiveDevice(Struct):
    """`path` is [lon, lat] at the last live fix and then, while that is fresh, its forecast."""

    id: int
    name: str
    kind: Kind
    coverage: CoverageState = "not_tracked"
    reason: str | None = "no_fix"
    fix_age_s: float | None = None
    accuracy_m: float | None = None
    path: list[list[float]] = []


class LiveSite(Struct):
    evaluating: bool
    site_version: int
    devices: list[LiveDevice]
    alerts: list[StoredAlert]


@routes.add("GET", "/sites/<id:site_id>/live", Access.ADMINISTRATOR)
def get_live(site_id: int) -> LiveSite:
    """Every device's position, forecast and coverage, and the open alerts."""
    with services().database.reading() as connection:
        site = get_site(connection, site_id)
        devices = list_devices(connection, site_id)
        seen = {each.device_id: each for each in load_snapshot(connection, site_id)}
        alerts = open_alerts(connection, site_id)
    frame = site.frame()
    shown = [_shown(device, seen.get(device.id), frame) for device in devices]
    evaluating = services().directory.is_ticking(site_id)
    for device in () if evaluating else shown:
        device.coverage, device.reason = "not_tracked", "engine_stalled"
    return LiveSite(evaluating, site.version, shown, alerts)


def _shown(device: Device, sighting: Sighting | None, frame: SiteFrame) -> LiveDevice:
    if sighting is None:
        return LiveDevice(device.id, device.name, device.kind)
    age_s = max(time.time() - sighting.time_s, 0.0)
    path = np.frombuffer(sighting.path, complex)
    return LiveDevice(
        device.id,
        device.name,
        device.kind,
        sighting.coverage,
        sighting.reason,
        round(age_s, 1),
        None if math.isnan(sighting.accuracy_m) else sighting.accuracy_m,
        frame.to_lon_lat(path if age_s <= LIVE_FOR_S else path[:1]),
    )
