"""The alert history, and replays of the past."""

from datetime import date, datetime
from typing import Annotated

import msgspec
from msgspec import Meta, Struct
from werkzeug import Response

from banksman.core.alerting.alerts import Outcome
from banksman.core.errors import InputError
from banksman.core.geometry.position import Position
from banksman.core.validation import Name, Note
from banksman.server.messages import LevelName
from banksman.server.review import exports
from banksman.server.review.period import Days
from banksman.server.review.positions import Located
from banksman.server.review.replay import Replay, replay_alert, replay_site
from banksman.server.review.shown_alerts import ShownAlert, shown_alerts
from banksman.server.storage import alerts, near_misses
from banksman.server.storage.alerts import AlertFilter, Place, Play, Review, Sort, StoredAlert
from banksman.server.storage.sites import Site
from banksman.server.storage.users import User
from banksman.server.web.access import Access
from banksman.server.web.paging import Id, Moment, Page, Paging
from banksman.server.web.routing import Routes
from banksman.server.web.services import db, services

routes = Routes()

_ByAge = tuple[Moment, Name]
_ByMeasure = tuple[Moment, Name, float | None]


class AlertQuery(Paging, kw_only=True):
    """Days are the site's. `level` is the highest that was heard; `sounded` leaves out buffer.

    Sorted by `closest` or `fastest`, alerts with no such measure come last.
    """

    first_day: date | None = None
    last_day: date | None = None
    device_id: Id | None = None
    hazard_id: Id | None = None
    level: LevelName | None = None
    outcome: Outcome | None = None
    sounded: bool = False
    near_miss: bool = False
    sort: Sort = "newest"

    def wanted(self, site: Site) -> AlertFilter:
        wanted = msgspec.convert(self, AlertFilter, from_attributes=True)
        period = Days(first_day=self.first_day, last_day=self.last_day).period(site.zone)
        wanted.start = period.start if self.first_day else wanted.start
        wanted.end = period.end if self.last_day else wanted.end
        return wanted

    def find(self, site: Site) -> Page[StoredAlert]:
        # The two shapes differ, so a cursor of the newest is refused by the other sorts.
        shape, length = (_ByAge, 2) if self.sort == "newest" else (_ByMeasure, 3)
        position = self.position(shape)
        after = Place(*position) if position else None
        found = alerts.find_alerts(db(), site.id, self.wanted(site), after, self.limit + 1)
        return self.page(found, lambda alert: alerts.place_of(alert, self.sort)[:length])


class Judgement(Struct):
    review: Review | None


class ReplayQuery(Struct):
    """`at` is the middle of the replay. With no offset, it is in the site's time zone."""

    at: datetime
    seconds: Annotated[float, Meta(ge=10, le=240)] = 60.0


class NewNearMiss(Position, kw_only=True):
    happened_at: datetime
    note: Note


class ShownNearMiss(Located):
    id: int
    site_id: int
    happened_at: datetime
    note: str
    logged_by: str


@routes.add("GET", "/sites/<id:site_id>/alerts", Access.VIEWER)
def list_alerts(site: Site, query: AlertQuery) -> Page[ShownAlert]:
    """List a site's alerts with their events: the newest, closest or fastest first."""
    page = query.find(site)
    return Page(shown_alerts(site.crs, alerts.with_events(db(), page.items)), page.next)


@routes.add("GET", "/sites/<id:site_id>/alerts.csv", Access.VIEWER)
def export_alerts_as_csv(site: Site, query: AlertQuery) -> Response:
    """Download every alert that matches, with times in the site's zone."""
    rows = exports.alerts_as_csv(services().database, site, query.wanted(site))
    return Response(
        rows,
        mimetype="text/csv",
        headers={"Content-Disposition": "attachment; filename=alerts.csv"},
    )


@routes.add("GET", "/sites/<id:site_id>/alerts.geojson", Access.VIEWER)
def export_alerts_as_geojson(site: Site, query: AlertQuery) -> Response:
    """Download every alert that matches, as points."""
    features = exports.alerts_as_geojson(services().database, site, query.wanted(site))
    attachment = {"Content-Disposition": "attachment; filename=alerts.geojson"}
    return Response(features, mimetype="application/geo+json", headers=attachment)


@routes.add("GET", "/alerts/<key:alert_id>", Access.VIEWER)
def get_alert(site: Site, alert_id: str) -> ShownAlert:
    """Read an alert, with the forecast and model behind each change of level."""
    return shown_alerts(site.crs, [alerts.get_alert(db(), alert_id)])[0]


@routes.add("GET", "/alerts/<key:alert_id>/plays", Access.VIEWER)
def list_plays(alert_id: str) -> Page[Play]:
    """List the phones that confirmed sounding an alert."""
    return Page(alerts.plays_of(db(), alert_id))


@routes.add("GET", "/alerts/<key:alert_id>/replay", Access.VIEWER)
def get_alert_replay(site: Site, alert_id: str) -> Replay:
    """The half minute around an alert. It outlives the site's other tracks."""
    return replay_alert(db(), site, alerts.get_alert(db(), alert_id))


@routes.add("PUT", "/alerts/<key:alert_id>/review", Access.SUPERVISOR)
def review_alert(alert_id: str, body: Judgement) -> Judgement:
    """Mark an alert real or false."""
    alerts.review_alert(db(), alert_id, body.review)
    return body


@routes.add("GET", "/sites/<id:site_id>/replay", Access.SUPERVISOR)
def get_site_replay(site: Site, query: ReplayQuery) -> Replay:
    """Any past time, with the hazards and each device's coverage as they then stood."""
    return replay_site(db(), site, _in_zone(query.at, site, "at"), query.seconds)


@routes.add("POST", "/sites/<id:site_id>/near-misses", Access.SUPERVISOR, 201)
def log_near_miss(user: User, site: Site, body: NewNearMiss) -> ShownNearMiss:
    """Log a near miss. The two minutes on each side of it are then kept from pruning."""
    x, y = body.in_site_crs(site.frame())
    what = {"happened_at": _in_zone(body.happened_at, site, "happened_at"), "note": body.note}
    logged = near_misses.log_near_miss(
        db(), site_id=site.id, logged_by=user.username, x=x, y=y, **what
    )
    return ShownNearMiss.of(site.crs, logged)


@routes.add("GET", "/sites/<id:site_id>/near-misses", Access.VIEWER)
def list_near_misses(site: Site) -> Page[ShownNearMiss]:
    """List the logged near misses, newest first."""
    logged = near_misses.list_near_misses(db(), site.id)
    return Page([ShownNearMiss.of(site.crs, each) for each in logged])


@routes.add("DELETE", "/near-misses/<id:near_miss_id>", Access.ADMINISTRATOR, 204)
def delete_near_miss(near_miss_id: int) -> None:
    """Delete a near miss, which lets its tracks expire."""
    near_misses.delete_near_miss(db(), near_miss_id)


def _in_zone(moment: datetime, site: Site, name: str) -> datetime:
    if not 2000 <= moment.year <= 2200:
        raise InputError(f"{name}: must be between the years 2000 and 2200")
    return moment if moment.tzinfo else moment.replace(tzinfo=site.zone)
