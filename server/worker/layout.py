"""A site as its monitor takes it, read from the database."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np
import shapely
import sqlalchemy as sa

from banksman.core.geometry.arrays import Floats
from banksman.core.geometry.frame import SiteFrame
from banksman.core.geometry.geojson import in_metres
from banksman.core.inputs import SiteChange
from banksman.core.recording import Recording
from banksman.core.site.devices import DeviceProfile
from banksman.core.site.hazards import Hazard
from banksman.core.site.rules import Area, SiteRules
from banksman.core.times import utc_moment
from banksman.core.tracking.fixes import Kind
from banksman.core.tracking.forecaster import Forecaster
from banksman.ml.forecasters.catalogue import by_name, from_bytes
from banksman.server.storage import areas, devices, fixes, hazards, permits
from banksman.server.storage.areas import AreaVersion
from banksman.server.storage.devices import DeviceRecord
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


@dataclass(kw_only=True)
class Layout:
    site: Site
    frame: SiteFrame
    devices: dict[int, DeviceRecord]
    hazards: dict[int, Hazard]
    areas: dict[AreaVersion, Area]
    rules: SiteRules

    @classmethod
    def load(
        cls,
        connection: sa.Connection,
        site_id: int,
        earlier: Self | None = None,
        at_s: float | None = None,
    ) -> Self:
        """Shapes that `earlier` has are reused. `at_s` asks for the rules of that time."""
        site = get_site(connection, site_id)
        frame = earlier.frame if earlier else site.frame()
        stored = (
            hazards.list_hazards(connection, site_id)
            if at_s is None
            else hazards.hazards_at(connection, site_id, utc_moment(at_s))
        )
        is_alike = earlier and earlier.site.timezone == site.timezone
        known = (
            {(h.id, h.version): h for h in earlier.hazards.values()} if earlier and is_alike else {}
        )
        placed = {
            each.id: known.get((each.id, each.version))
            or each.spec.to_hazard(each.id, frame, each.carrier_id, site.zone, each.version)
            for each in stored
        }
        marked = {
            version: (earlier and earlier.areas.get(version)) or spec.to_area(version.id, frame)
            for version, spec in areas.areas_at(connection, site_id, at_s).items()
        }
        listed = devices.list_devices(connection, site_id, retired_too=at_s is not None)
        rules = SiteRules(
            site_id=site_id,
            boundary=_boundary(site, frame, placed),
            areas=list(marked.values()),
            permits=permits.list_permits(connection, site_id, at_s),
            is_trial=site.trial,
            lost_after_s=site.lost_after_s,
            longest_shift_s=3600 * site.longest_shift_h,
        )
        return cls(
            site=site,
            frame=frame,
            devices={each.id: each for each in listed},
            hazards=placed,
            areas=marked,
            rules=rules,
        )

    @cached_property
    def profiles(self) -> dict[int, DeviceProfile]:
        return {
            each.id: DeviceProfile(each.kind, each.sensor, each.gateway_id is not None)
            for each in self.devices.values()
        }

    @cached_property
    def kinds(self) -> dict[int, Kind]:
        return {each.id: each.kind for each in self.devices.values()}

    @cached_property
    def categories(self) -> dict[int, str]:
        return {each.id: each.category for each in self.devices.values()}

    @cached_property
    def machine_ids(self) -> list[int]:
        return [each.id for each in self.devices.values() if each.kind == "machine"]

    def as_change(self, time_s: float) -> SiteChange:
        return SiteChange(
            received_s=time_s,
            rules=self.rules,
            hazards=list(self.hazards.values()),
            devices=self.profiles,
        )

    def recording(self, rows: Floats) -> Recording:
        """Stored fixes, as if each had arrived at once."""
        rows = rows[np.argsort(rows[:, fixes.TIME], kind="stable")]
        return Recording(
            frame=self.frame,
            names=[""] * (max(self.devices, default=0) + 1),
            profiles=self.profiles,
            devices=rows[:, fixes.DEVICE].astype(int),
            fixes=rows[:, [fixes.TIME, *fixes.AS_TRACK]],
            hazards=list(self.hazards.values()),
            rules=self.rules,
        )


def _boundary(site: Site, frame: SiteFrame, placed: dict[int, Hazard]) -> shapely.Geometry:
    if site.boundary is None:
        return shapely.Point(0, 0).buffer(site.radius_m + _AROUND_HAZARDS_M)
    drawn = in_metres(site.boundary, frame).buffer(_BOUNDARY_MARGIN_M)
    outside = [h for h in placed.values() if h.carrier is None and not drawn.contains(h.core)]
    return shapely.union_all(
        [drawn, *(h.core.buffer(h.radius_m + _AROUND_HAZARDS_M) for h in outside)]
    )
