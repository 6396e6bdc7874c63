"""Sites."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any
from zoneinfo import ZoneInfo

import msgspec
import sqlalchemy as sa
from msgspec import Meta, Struct

from banksman.core.errors import InputError, blaming
from banksman.core.geometry.frame import LOCAL, WGS84, Crs, SiteFrame, frame_of
from banksman.core.geometry.geojson import Geometry, checked_geometry, reach_m, require_within
from banksman.core.site.hazard_spec import HazardSpec
from banksman.core.times import time_zone, utc_moment
from banksman.core.validation import Latitude, Longitude, Name, Note
from banksman.ml.forecasters.catalogue import FLOOR_MODEL_NAMES, MODEL_NAMES, default_model
from banksman.server.storage.database import DatabaseTime
from banksman.server.storage.rows import all_as, one_as
from banksman.server.storage.schema import learning, leases, site_events, sites


def model_names(on_floor: bool) -> list[str]:
    return [*FLOOR_MODEL_NAMES, *MODEL_NAMES] if on_floor else MODEL_NAMES


class SiteOptions(Struct, kw_only=True):
    """What can be changed once a site exists."""

    name: Name
    timezone: str = "UTC"
    radius_m: Annotated[float, Meta(ge=10, le=50_000)] = 5000.0
    # Until one is drawn, the boundary is a circle of `radius_m`.
    boundary: Geometry | None = None
    model: str = ""  # the default for a site of its kind
    learns_routes: bool = True
    trial: bool = False
    pseudonyms: bool = False
    track_days: Annotated[int, Meta(ge=1, le=3650)] = 30
    alert_days: Annotated[int, Meta(ge=1, le=3650)] = 365
    lost_after_s: Annotated[int, Meta(ge=5, le=3600)] = 120
    escalate_after_s: Annotated[int, Meta(ge=1, le=3600)] = 120
    longest_shift_h: Annotated[float, Meta(ge=1, le=48)] = 14.0
    tile_url: Annotated[
        str, Meta(pattern=r"\A(https://([{]s[}]\.)?[A-Za-z0-9.:-]+/[!-~]{1,400})?\Z")
    ] = ""
    tile_credit: Note = ""


class NewSite(SiteOptions, kw_only=True):
    """With neither `lat` nor `lon` it is a floor, on which all positions are x and y in metres.

    `crs` follows from that if it is left out.
    """

    crs: Crs | None = None
    lat: Latitude | None = None
    lon: Longitude | None = None

    def __post_init__(self) -> None:
        frame = self.frame()
        self.crs = frame.crs
        self.model = self.model or default_model(frame.is_floor)
        try:
            time_zone(self.timezone)
        except ValueError as error:
            raise ValueError(f"timezone: {error}") from error
        if self.model not in (names := model_names(frame.is_floor)):
            raise ValueError(f"model: must be one of {', '.join(names)}")
        if self.alert_days < self.track_days:
            raise ValueError("alert_days: must be at least track_days")
        if self.boundary is not None:
            with blaming("boundary"):
                self.boundary = checked_geometry(self.boundary, frame.is_floor)
                if "Polygon" not in self.boundary["type"]:
                    raise InputError("must be a polygon")
                require_within(self.boundary, frame, self.radius_m)

    @property
    def boundary_reach_m(self) -> float:
        return reach_m(self.boundary, self.frame()) if self.boundary else self.radius_m

    def frame(self) -> SiteFrame:
        implied: Crs = LOCAL if self.lat is None and self.lon is None else WGS84
        return frame_of(self.crs or implied, self.lat, self.lon)


class Site(SiteOptions, kw_only=True):
    """`crs` is the coordinate system of its positions: WGS84 degrees, or a floor's own metres."""

    id: int
    crs: Crs
    lat: float | None
    lon: float | None
    version: int
    model_version: int
    model_kind: str
    created_at: datetime

    @property
    def is_floor(self) -> bool:
        return self.crs == LOCAL

    @property
    def default_model(self) -> str:
        return default_model(self.is_floor)

    @property
    def uses_own_model(self) -> bool:
        return self.model == self.default_model and self.model_version > 0

    @property
    def model_name(self) -> str:
        """As events and scores name it."""
        return f"{self.model_kind}-{self.model_version}" if self.uses_own_model else self.model

    @property
    def scored_as(self) -> str:
        """A trial's scores are kept apart: nobody heard the warnings, so none was heeded."""
        return f"{self.model_name} (trial)" if self.trial else self.model_name

    @property
    def zone(self) -> ZoneInfo:
        return time_zone(self.timezone)

    def frame(self) -> SiteFrame:
        return frame_of(self.crs, self.lat, self.lon)


class SiteEvent(Struct):
    id: int
    kind: str
    started_at: datetime
    ended_at: datetime


def create_site(connection: sa.Connection, new: NewSite) -> Site:
    values = msgspec.structs.asdict(new) | {"reach_m": new.boundary_reach_m}
    result = connection.execute(sites.insert().values(values).returning(sites))
    site = one_as(result, Site, "new site")
    # Counted as ticking from the start, so that its first fix waits for a worker to take it up.
    connection.execute(leases.insert().values(site_id=site.id, ticked_s=DatabaseTime()))
    connection.execute(learning.insert().values(site_id=site.id, due_s=DatabaseTime() + 3600))
    return site


def get_site(connection: sa.Connection, site_id: int, lock: bool = False) -> Site:
    query = sites.select().where(sites.c.id == site_id)
    result = connection.execute(query.with_for_update(key_share=True) if lock else query)
    return one_as(result, Site, f"site {site_id}")


def list_sites(connection: sa.Connection) -> list[Site]:
    return all_as(connection.execute(sites.select().order_by(sites.c.id)), Site)


def update_site(connection: sa.Connection, site_id: int, **values: Any) -> None:
    connection.execute(
        sites.update().where(sites.c.id == site_id).values(version=sites.c.version + 1, **values)
    )


def bump_site_version(connection: sa.Connection, site_id: int) -> None:
    """Make every process reload the site. Its row stays locked until the transaction ends."""
    update_site(connection, site_id)


def extend_reach(connection: sa.Connection, site: Site, specs: Iterable[HazardSpec]) -> None:
    """Wherever the boundary is drawn, the tracks around a hazard are kept."""
    frame = site.frame()
    reaches_m = (reach_m(s.geometry, frame) + (s.radius_m or 0.0) for s in specs if s.geometry)
    needed_m = max(reaches_m, default=0.0)
    too_short = (sites.c.id == site.id) & (sites.c.reach_m < needed_m)
    connection.execute(sites.update().where(too_short).values(reach_m=needed_m))


def record_site_event(
    connection: sa.Connection, site_id: int, kind: str, started_s: float, ended_s: float
) -> bool:
    """False if it only prolongs one of its kind that was still going on when it started."""
    started_at, ended_at = utc_moment(started_s), utc_moment(ended_s)
    same = site_events.update().filter_by(site_id=site_id, kind=kind)
    prolonged = same.where(site_events.c.ended_at >= started_at).values(ended_at=ended_at)
    if connection.execute(prolonged).rowcount:
        return False
    span = {"started_at": started_at, "ended_at": ended_at}
    connection.execute(site_events.insert().values(site_id=site_id, kind=kind, **span))
    return True


def list_site_events(
    connection: sa.Connection, site_id: int, before_id: int | None, limit: int
) -> list[SiteEvent]:
    query = site_events.select().where(site_events.c.site_id == site_id)
    if before_id is not None:
        query = query.where(site_events.c.id < before_id)
    return all_as(
        connection.execute(query.order_by(site_events.c.id.desc()).limit(limit)), SiteEvent
    )
