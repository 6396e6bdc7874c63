"""Sites."""

import zoneinfo
from datetime import datetime
from functools import cache
from typing import Annotated, Any

import msgspec
import sqlalchemy as sa
from msgspec import Meta, Struct

from banksman.ml.forecasters.catalogue import DEFAULT_MODEL, MODEL_NAMES
from banksman.ml.frame import SiteFrame
from banksman.ml.times import utc_moment
from banksman.ml.validation import Latitude, Longitude, Name
from banksman.server.storage.database import DatabaseTime
from banksman.server.storage.rows import all_as, one_as
from banksman.server.storage.schema import learning, leases, site_events, sites


class SiteOptions(Struct, kw_only=True):
    """What can be changed once a site exists."""

    name: Name
    timezone: str = "UTC"
    radius_m: Annotated[float, Meta(ge=10, le=50_000)] = 5000.0
    model: str = DEFAULT_MODEL
    learns_routes: bool = True


class NewSite(SiteOptions, kw_only=True):
    lat: Latitude
    lon: Longitude

    def __post_init__(self) -> None:
        if self.timezone not in _time_zones():
            raise ValueError("timezone: not a known time zone, such as Europe/Amsterdam")
        if self.model not in MODEL_NAMES:
            raise ValueError(f"model: must be one of {', '.join(MODEL_NAMES)}")


class Site(SiteOptions, kw_only=True):
    id: int
    lat: float
    lon: float
    version: int
    model_version: int
    created_at: datetime

    @property
    def uses_own_model(self) -> bool:
        return self.model == DEFAULT_MODEL and self.model_version > 0

    @property
    def model_name(self) -> str:
        """As events and scores name it."""
        return f"routes-{self.model_version}" if self.uses_own_model else self.model

    def frame(self) -> SiteFrame:
        return SiteFrame(self.lat, self.lon)


class SiteEvent(Struct):
    id: int
    kind: str
    started_at: datetime
    ended_at: datetime


@cache
def _time_zones() -> set[str]:
    return zoneinfo.available_timezones()


def create_site(connection: sa.Connection, new: NewSite) -> Site:
    result = connection.execute(sites.insert().values(msgspec.structs.asdict(new)).returning(sites))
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


def change_site(connection: sa.Connection, site_id: int, **values: Any) -> None:
    """Raise the site's version, so that every process reloads it. The row stays locked."""
    connection.execute(
        sites.update().where(sites.c.id == site_id).values(version=sites.c.version + 1, **values)
    )


def record_site_event(
    connection: sa.Connection, site_id: int, kind: str, started_s: float, ended_s: float
) -> None:
    span = {"started_at": utc_moment(started_s), "ended_at": utc_moment(ended_s)}
    connection.execute(site_events.insert().values(site_id=site_id, kind=kind, **span))


def list_site_events(
    connection: sa.Connection, site_id: int, before_id: int | None, limit: int
) -> list[SiteEvent]:
    query = site_events.select().where(site_events.c.site_id == site_id)
    if before_id is not None:
        query = query.where(site_events.c.id < before_id)
    return all_as(
        connection.execute(query.order_by(site_events.c.id.desc()).limit(limit)), SiteEvent
    )
