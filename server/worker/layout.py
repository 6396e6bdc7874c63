"""A site as the engine takes it, read from the database."""

import math
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Self

import numpy as np
import shapely
import sqlalchemy as sa

from banksman.core.geometry.arrays import Floats
from banksman.core.geometry.frame import SiteFrame
from banksman.core.geometry.geojson import in_metres
from banksman.core.recording import Recording
from banksman.core.site.hazards import Hazard
from banksman.core.site.rules import Ride, SiteRules
from banksman.core.tracking.fixes import Kind
from banksman.core.tracking.forecaster import Forecaster
from banksman.ml.forecasters.catalogue import by_name, from_bytes
from banksman.server.storage import areas, devices, fixes, hazards
from banksman.server.storage.devices import DeviceState
from banksman.server.storage.models import model_content
from banksman.server.storage.sites import Site, get_site

# GPS error must not put someone at the fence off the site.
_BOUNDARY_MARGIN_M = 30.0
# Wherever the boundary is drawn, the way to a hazard is on the site.
_AROUND_HAZARDS_M = 150.0

forecaster_named = cache(by_name)


def site_forecaster(connection: sa.Connection, site: Site) -> Forecaster:
    if site.uses_own_model:
        return from_bytes(model_content(connection, site.id, site.model_version)).placed(
            site.frame()
        )
    return forecaster_named(site.model)


@dataclass
class Layout:
    site: Site
    frame: SiteFrame
    devices: dict[int, DeviceState]
    hazards: dict[int, Hazard]
    hazard_versions: dict[int, int]
    rules: SiteRules
    operated: dict[int, int]  # by worker, the machine
    kinds: dict[int, Kind] = field(init=False)
    categories: dict[int, str] = field(init=False)
    paused_until_s: dict[int, float] = field(init=False)

    def __post_init__(self) -> None:
        self.kinds = {each.id: each.kind for each in self.devices.values()}
        self.paused_until_s = {each.id: each.paused_until_s for each in self.devices.values()}
        self.categories = {each.id: each.category for each in self.devices.values()}

    @classmethod
    def load(
        cls,
        connection: sa.Connection,
        site_id: int,
        earlier: Self | None = None,
        at: datetime | None = None,
    ) -> Self:
        """Shapes that `earlier` has are reused. `at` asks for the hazards of that time."""
        site = get_site(connection, site_id)
        frame = earlier.frame if earlier else site.frame()
        stored = (
            hazards.hazards_at(connection, site_id, at)
            if at
            else hazards.list_hazards(connection, site_id)
        )
        versions = {each.id: each.version for each in stored}
        known = {}
        if earlier and earlier.site.timezone == site.timezone:
            known = {
                k: v
                for k, v in earlier.hazards.items()
                if earlier.hazard_versions[k] == versions.get(k)
            }
        placed = {
            each.id: known.get(each.id)
            or each.spec.to_hazard(each.id, frame, each.carrier_id, site.zone)
            for each in stored
        }
        states = {
            each.id: each
            for each in devices.list_devices(connection, site_id, retired_too=bool(at))
        }
        rides = devices.list_rides(connection, site_id)
        rules = SiteRules(
            _boundary(site, frame, placed),
            [
                spec.to_area(key, frame)
                for key, spec in areas.list_areas(connection, site_id).items()
            ],
            {ride.worker_id: Ride(ride.machine_id, ride.left_s or math.inf) for ride in rides},
            hazards.list_permits(connection, site_id),
            {each.id: each.parked_since_s for each in states.values() if each.parked_since_s},
            {each.id: each.signed_off_s for each in states.values() if each.kind == "worker"},
            {each.id for each in states.values() if each.gateway_id},
        )
        operated = {
            r.worker_id: r.machine_id for r in rides if r.role == "operator" and r.left_s is None
        }
        return cls(
            site,
            frame,
            states,
            placed,
            (earlier.hazard_versions if earlier else {}) | versions,
            rules,
            operated,
        )

    def recording(self, rows: Floats) -> Recording:
        """Stored fixes, as if each had arrived at once."""
        rows = rows[np.argsort(rows[:, fixes.TIME], kind="stable")]
        measured = rows[:, [fixes.TIME, *fixes.AS_TRACK]]
        names = [""] * (max(self.kinds, default=0) + 1)
        senders = rows[:, fixes.DEVICE].astype(int)
        return Recording(
            self.frame,
            names,
            self.kinds,
            senders,
            measured,
            list(self.hazards.values()),
            self.rules,
        )


def _boundary(site: Site, frame: SiteFrame, placed: dict[int, Hazard]) -> shapely.Geometry:
    if site.boundary is None:
        return shapely.Point(0, 0).buffer(site.radius_m + _AROUND_HAZARDS_M)
    drawn = in_metres(site.boundary, frame).buffer(_BOUNDARY_MARGIN_M)
    outside = [h for h in placed.values() if h.carrier is None and not drawn.contains(h.core)]
    return shapely.union_all(
        [drawn, *(h.core.buffer(h.radius_m + _AROUND_HAZARDS_M) for h in outside)]
    )
