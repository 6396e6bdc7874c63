"""The manager's report. It counts places and hazards, never people."""

import math
from collections import Counter
from datetime import date

import sqlalchemy as sa
from msgspec import Struct

from banksman.server.review.period import Period
from banksman.server.review.positions import Located
from banksman.server.storage import attendance, hazards
from banksman.server.storage.alerts import IS_NEAR_MISS
from banksman.server.storage.schema import alerts, incidents
from banksman.server.storage.sites import Site

_CELL_M = 10.0
_FLOOR_CELL_M = 1.0
_METRES_PER_DEGREE = 111_320.0
_MOST_CELLS = 2000
# Adding zero keeps SQLite from the hazard's index, which would make it read every row.
_BY_HAZARD = alerts.c.hazard_id + sa.literal_column("0"), alerts.c.hazard_id


class Totals(Struct):
    """An entry here is an alert that reached danger. Exempt alerts are left out.

    `near_misses` are the entries that were serious, not those that were logged by hand.
    """

    first_day: date
    last_day: date
    on_roster: int
    attended: int
    hours: attendance.Hours
    warnings_on_share: float | None
    entries: int
    entries_per_1000_h: float | None
    near_misses: int
    warnings_without_entry: int
    incidents: int
    unacknowledged: int


class HazardCounts(Struct):
    """A warning without entry was either false or heeded."""

    hazard_id: int
    name: str
    sounded: int
    entries: int
    near_misses: int
    without_entry: int


class Cell(Located):
    entries: int


class Summary(Struct):
    timezone: str
    period: Totals
    period_before: Totals
    noisiest_hazards: list[HazardCounts]
    worst_places: list[Cell]
    cell_m: float


def summarise(connection: sa.Connection, site: Site, period: Period) -> Summary:
    totals, by_hazard = _count(connection, site, period)
    names = hazards.latest_names(connection, site.id)
    ranked = [
        HazardCounts(
            hazard_id=key,
            name=names[key],
            sounded=counts["entered"] + counts["no_entry"] + counts["other"],
            entries=counts["entered"],
            near_misses=counts["near_miss"],
            without_entry=counts["no_entry"],
        )
        for key, counts in by_hazard.items()
    ]
    ranked.sort(key=lambda each: (-each.without_entry, -each.sounded, each.hazard_id))
    before, _ = _count(connection, site, period.before())
    cell_m = _FLOOR_CELL_M if site.is_floor else _CELL_M
    cells = _cells(connection, site, period, cell_m)
    return Summary(site.timezone, totals, before, ranked, cells, cell_m)


def _during(site: Site, period: Period) -> sa.ColumnElement[bool]:
    started = (alerts.c.started_at >= period.start) & (alerts.c.started_at < period.end)
    return (alerts.c.site_id == site.id) & started


def _at_level(site: Site, period: Period, level: str) -> sa.ColumnElement[bool]:
    return _during(site, period) & (alerts.c.heard_level == level)


def _count(
    connection: sa.Connection, site: Site, period: Period
) -> tuple[Totals, dict[int, Counter[str]]]:
    by_hazard: dict[int, Counter[str]] = {}
    for level in ("warning", "danger"):
        query = sa.select(
            alerts.c.hazard_id,
            sa.func.count(),
            sa.func.count().filter(alerts.c.outcome == "no_entry"),
        )
        query = query.where(_at_level(site, period, level)).group_by(*_BY_HAZARD)
        for hazard, count, without_entry in connection.execute(query):
            outcomes = (
                {"entered": count}
                if level == "danger"
                else {"no_entry": without_entry, "other": count - without_entry}
            )
            by_hazard.setdefault(hazard, Counter()).update(outcomes)
    serious = sa.select(alerts.c.hazard_id, sa.func.count()).where(
        _during(site, period), IS_NEAR_MISS
    )
    for hazard, count in connection.execute(serious.group_by(*_BY_HAZARD)):
        by_hazard.setdefault(hazard, Counter())["near_miss"] = count
    entries, near_misses, without_entry = (
        sum(each[key] for each in by_hazard.values())
        for key in ("entered", "near_miss", "no_entry")
    )
    hours = attendance.hours_between(connection, site.id, *period.span_s)
    raised = sa.select(
        sa.func.count(), sa.func.count().filter(incidents.c.acknowledged_at.is_(None))
    ).where(
        incidents.c.site_id == site.id,
        incidents.c.started_at >= period.start,
        incidents.c.started_at < period.end,
    )
    totals = Totals(
        period.first_day,
        period.last_day,
        *attendance.roster_between(connection, site.id, period.start, period.end),
        hours,
        round(hours.warnings_on_h / hours.on_shift_h, 4) if hours.on_shift_h else None,
        entries,
        round(1000 * entries / hours.tracked_h, 1) if hours.tracked_h else None,
        near_misses,
        without_entry,
        *connection.execute(raised).one(),
    )
    return totals, by_hazard


def _cells(connection: sa.Connection, site: Site, period: Period, cell_m: float) -> list[Cell]:
    rows_per_unit = (1.0 if site.is_floor else _METRES_PER_DEGREE) / cell_m
    columns_per_unit = rows_per_unit * math.cos(math.radians(site.lat or 0.0))
    row, column = (
        sa.func.round(alerts.c.y * rows_per_unit),
        sa.func.round(alerts.c.x * columns_per_unit),
    )
    query = sa.select(row.label("r"), column.label("c"), sa.func.count().label("entries"))
    query = (
        query.where(_at_level(site, period, "danger"))
        .group_by("r", "c")
        .order_by(sa.desc("entries"))
    )
    cells = connection.execute(query.limit(_MOST_CELLS))
    return [
        Cell.at(
            site.crs, round(c / columns_per_unit, 7), round(r / rows_per_unit, 7), entries=count
        )
        for r, c, count in cells
    ]
