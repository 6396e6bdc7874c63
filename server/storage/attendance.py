"""Shifts, each device's coverage over time, and the hours that they add up to."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from msgspec import Struct

from banksman.core.operations.shifts import ShiftEvent
from banksman.core.times import utc_moment
from banksman.server.storage.database import add_to_rows, replace_rows
from banksman.server.storage.rows import all_as
from banksman.server.storage.schema import coverage_changes, devices, shifts, tracking

QUARTER_S = 900


class Shift(Struct):
    device_id: int
    started_at: datetime
    ended_at: datetime | None
    ended_by: str | None


class CoverageChange(Struct):
    device_id: int
    since_s: float
    coverage: str
    reason: str | None


class Hours(Struct):
    """Workers' time. Tracked time includes trials, and apps that cannot warn."""

    on_shift_h: float
    tracked_h: float
    warnings_on_h: float


def quarter_of(time_s: float) -> int:
    return int(time_s // QUARTER_S * QUARTER_S)


def save_shift_events(
    connection: sa.Connection, site_id: int, events: Iterable[ShiftEvent]
) -> None:
    marks = (each for each in events if each.change not in ("lost", "found", "located"))
    for are_starts, run in groupby(marks, lambda each: each.change == "started"):
        if are_starts:
            started = [
                {"site_id": site_id, "device_id": device, "started_at": utc_moment(time_s)}
                for device, time_s, _ in run
            ]
            connection.execute(shifts.insert(), started)
            continue
        for device, time_s, change in run:
            is_open = (shifts.c.device_id == device) & shifts.c.ended_at.is_(None)
            connection.execute(
                shifts.update().where(is_open).values(ended_at=utc_moment(time_s), ended_by=change)
            )


def open_shifts(connection: sa.Connection, site_id: int) -> list[Shift]:
    query = shifts.select().where(shifts.c.site_id == site_id, shifts.c.ended_at.is_(None))
    return all_as(connection.execute(query), Shift)


def shifts_of(connection: sa.Connection, device_id: int) -> list[Shift]:
    query = (
        shifts.select().where(shifts.c.device_id == device_id).order_by(shifts.c.started_at.desc())
    )
    return all_as(connection.execute(query), Shift)


def save_coverage(connection: sa.Connection, changes: list[dict[str, Any]]) -> None:
    replace_rows(connection, coverage_changes, changes)


def coverage_between(
    connection: sa.Connection, device_ids: Collection[int], start_s: float, end_s: float
) -> list[CoverageChange]:
    """The state at the start, and each change from then on."""
    log, earlier = coverage_changes, coverage_changes.alias()
    standing_s = (
        sa.select(sa.func.max(earlier.c.since_s))
        .where(earlier.c.device_id == devices.c.id, earlier.c.since_s <= start_s)
        .correlate(devices)
        .scalar_subquery()
    )
    within = (log.c.since_s >= sa.func.coalesce(standing_s, start_s)) & (log.c.since_s < end_s)
    query = sa.select(log).join_from(devices, log, (log.c.device_id == devices.c.id) & within)
    return all_as(
        connection.execute(query.where(devices.c.id.in_(device_ids)).order_by(log.c.since_s)),
        CoverageChange,
    )


def add_tracking(
    connection: sa.Connection, site_id: int, time_s: float, seconds: Mapping[str, float]
) -> None:
    add_to_rows(
        connection, tracking, [{"site_id": site_id, "quarter_s": quarter_of(time_s), **seconds}]
    )


def hours_between(connection: sa.Connection, site_id: int, start_s: float, end_s: float) -> Hours:
    sums = (
        sa.func.coalesce(sa.func.sum(each), 0.0)
        for each in tracking.c["on_shift_s", "tracked_s", "warnings_on_s"]
    )
    query = sa.select(*sums).where(
        tracking.c.site_id == site_id,
        tracking.c.quarter_s >= quarter_of(start_s),
        tracking.c.quarter_s < end_s,
    )
    return Hours(*(round(seconds / 3600, 3) for seconds in connection.execute(query).one()))


def roster_between(
    connection: sa.Connection, site_id: int, start: datetime, end: datetime
) -> tuple[int, int]:
    """How many workers were on the roster, and how many of them were on a shift at all."""
    attended = sa.exists().where(
        shifts.c.device_id == devices.c.id,
        shifts.c.started_at < end,
        shifts.c.ended_at.is_(None) | (shifts.c.ended_at > start),
    )
    query = sa.select(sa.func.count(), sa.func.count().filter(attended)).where(
        devices.c.site_id == site_id,
        devices.c.kind == "worker",
        devices.c.gateway_id.is_(None),
        devices.c.created_at < end,
        devices.c.retired_at.is_(None) | (devices.c.retired_at > start),
    )
    return connection.execute(query).one()
