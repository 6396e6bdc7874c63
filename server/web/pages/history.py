"""The pages of history, replays and reports."""

from datetime import UTC, datetime, timedelta
from itertools import groupby

from flask import request
from werkzeug import Response

from banksman.server.review.period import Days
from banksman.server.storage import alerts, areas, devices, hazards, near_misses
from banksman.server.storage.sites import Site, list_site_events
from banksman.server.web.access import Access
from banksman.server.web.api import reports
from banksman.server.web.api.alerts import AlertQuery
from banksman.server.web.api.incidents import IncidentQuery
from banksman.server.web.api.models import list_models
from banksman.server.web.pages.charts import radar_charts
from banksman.server.web.pages.rendering import page
from banksman.server.web.routing import Routes
from banksman.server.web.services import db

routes = Routes(prefix="")


@routes.add("GET", "/sites/<id:site_id>/history", Access.VIEWER)
def history_page(site: Site, query: AlertQuery) -> Response:
    filters = {name: value for name, value in request.args.items() if value and name != "cursor"}
    return page(
        "history.html",
        alerts=query.find(site),
        filters=filters,
        devices=devices.list_names(db(), site.id),
        hazards=hazards.latest_names(db(), site.id),
    )


@routes.add("GET", "/sites/<id:site_id>/incidents", Access.VIEWER)
def incidents_page(site: Site, query: IncidentQuery) -> Response:
    return page(
        "incidents.html",
        incidents=query.find(site.id),
        outages=list_site_events(db(), site.id, None, 20),
    )


@routes.add("GET", "/alerts/<key:alert_id>", Access.VIEWER)
def alert_page(alert_id: str) -> Response:
    alert = alerts.get_alert(db(), alert_id)
    cause = next((event for event in alert.events if event.level != "buffer"), alert.events[0])
    loud = (event for event in alert.events if event.level in ("warning", "danger"))
    # An event may only record a closer approach.
    runs = groupby(alert.events, lambda event: (event.level, event.exemption))
    return page(
        "alert.html",
        alert=alert,
        cause=cause,
        changes=[next(run) for _, run in runs],
        mute_changes=[next(run) for _, run in groupby(loud, lambda event: event.exemption)],
        plays=alerts.plays_of(db(), alert_id),
    )


@routes.add("GET", "/sites/<id:site_id>/replay", Access.SUPERVISOR)
def replay_page(site: Site) -> Response:
    lately = (datetime.now(UTC) - timedelta(minutes=1)).astimezone(site.zone)
    at = request.args.get("at") or f"{lately:%Y-%m-%dT%H:%M:%S}"
    return page("replay.html", at=at, near_misses=near_misses.list_near_misses(db(), site.id))


@routes.add("GET", "/sites/<id:site_id>/reports", Access.VIEWER)
def summary_page(site: Site, query: Days) -> Response:
    period = query.period(site.zone)
    logged = [
        each
        for each in near_misses.list_near_misses(db(), site.id)
        if period.start <= each.happened_at < period.end
    ]
    summary = reports.get_summary(site, query)
    cells = [
        (each.y, each.x, each.entries) if site.is_floor else (each.lat, each.lon, each.entries)
        for each in summary.worst_places
    ]
    return page("summary.html", period=period, summary=summary, cells=cells, near_misses=logged)


@routes.add("GET", "/sites/<id:site_id>/reports/technical", Access.VIEWER)
def technical_page(site: Site, query: Days) -> Response:
    period = query.period(site.zone)
    scores = reports.get_scores(site.id, reports.ScoreQuery(start=period.start, end=period.end))
    return page("technical.html", period=period, scores=scores, models=list_models(site))


@routes.add("GET", "/sites/<id:site_id>/reports/risk", Access.VIEWER)
def risk_page(site: Site, query: Days) -> Response:
    ranking = reports.get_risk_ranking(site, query).items
    intersections = {
        key: spec.name
        for key, spec in areas.list_areas(db(), site.id).items()
        if spec.kind == "intersection"
    }
    return page(
        "risk.html",
        period=query.period(site.zone),
        ranking=ranking,
        has_intersections=bool(intersections),
        radars=radar_charts(ranking, intersections),
    )
