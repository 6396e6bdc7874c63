"""Packs, prunes and erases history, in transactions short enough not to hold up a fix."""

import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sa

from banksman.core.times import utc_moment
from banksman.server.storage import devices, fixes, schema
from banksman.server.storage.database import Database
from banksman.server.storage.near_misses import list_near_misses
from banksman.server.storage.sites import Site, bump_site_version, list_sites

CLIP_S = 15.0
HELD_AROUND_NEAR_MISS_S = 120.0
_PACK_AFTER_S = 120.0
_ROWS_AT_ONCE = 100
# The engine must have let go of a device before its rows go.
_ERASE_AFTER = timedelta(seconds=4)
_DAY_S = 86_400


def pack_fixes(database: Database) -> None:
    while True:
        with database.reading() as connection:
            blocks = fixes.oldest_unpacked(connection, time.time() - _PACK_AFTER_S)
        for device_id, start_s in blocks:
            _briefly(database, fixes.pack_block, device_id, start_s)
        if not blocks:
            return


def end_passes_and_erase(database: Database) -> None:
    table = schema.devices
    with database.reading() as connection:
        expired = devices.expired_passes(connection)
        is_due = table.c.awaits_erasure & (table.c.retired_at < datetime.now(UTC) - _ERASE_AFTER)
        erased = connection.scalars(sa.select(table.c.id).where(is_due)).all()
    for device_id, site_id in expired:
        with database.writing() as connection:
            bump_site_version(connection, site_id)
            devices.retire_device(connection, device_id)
    for device_id in erased:
        for rows in (schema.fixes, schema.fix_blocks, schema.coverage_changes, schema.alerts):
            _delete(database, rows, rows.c.device_id == device_id)
        _delete(database, table, table.c.id == device_id)


def prune(database: Database) -> None:
    with database.reading() as connection:
        sites = list_sites(connection)
    for site in sites:
        _prune_site(database, site)
    for table in (schema.tokens, schema.codes):
        _delete(database, table, table.c.expires_at < datetime.now(UTC))


def _prune_site(database: Database, site: Site) -> None:
    tracks_from_s, alerts_from_s = (
        time.time() - days * _DAY_S for days in (site.track_days, site.alert_days)
    )
    with database.reading() as connection:
        held_s = [each.happened_at.timestamp() for each in list_near_misses(connection, site.id)]
        device_ids = [
            each.id for each in devices.list_devices(connection, site.id, retired_too=True)
        ]
    alerts, old = schema.alerts, utc_moment(alerts_from_s)
    near = [(at_s - HELD_AROUND_NEAR_MISS_S, at_s + HELD_AROUND_NEAR_MISS_S) for at_s in held_s]
    unheld = [
        (alerts.c.ended_at < utc_moment(start_s)) | (alerts.c.started_at > utc_moment(end_s))
        for start_s, end_s in near
    ]
    _delete(
        database,
        alerts,
        sa.and_(
            alerts.c.site_id == site.id, alerts.c.started_at < old, alerts.c.ended_at < old, *unheld
        ),
    )
    for table in (schema.incidents, schema.shifts):
        _delete(database, table, (table.c.site_id == site.id) & (table.c.started_at < old))
    _clip_alerts(database, site, tracks_from_s)

    blocks, log = schema.fix_blocks, schema.coverage_changes
    for device_id in device_ids:
        unheld = [
            (blocks.c.start_s + fixes.BLOCK_S < start_s) | (blocks.c.start_s > end_s)
            for start_s, end_s in near
        ]
        is_old = blocks.c.start_s <= int(tracks_from_s) - fixes.BLOCK_S
        _delete(database, blocks, sa.and_(blocks.c.device_id == device_id, is_old, *unheld))
        # The state at a near miss was set some time in the shift before it.
        unlogged = [~log.c.since_s.between(start_s - _DAY_S, end_s) for start_s, end_s in near]
        _delete(
            database,
            log,
            sa.and_(log.c.device_id == device_id, log.c.since_s < alerts_from_s, *unlogged),
        )


def _clip_alerts(database: Database, site: Site, before_s: float) -> None:
    """Save the replay of each alert whose tracks are about to go."""
    alerts, clips = schema.alerts, schema.alert_clips
    query = (
        sa.select(
            alerts.c.id,
            alerts.c.peak_at,
            alerts.c.device_id,
            schema.hazards.c.carrier_id,
            alerts.c.started_at,
        )
        .join_from(alerts, schema.hazards)
        .where(alerts.c.site_id == site.id, alerts.c.started_at < utc_moment(before_s + CLIP_S))
        .where(~sa.exists().where(clips.c.alert_id == alerts.c.id), alerts.c.ended_at.is_not(None))
        .order_by(alerts.c.started_at)
        .limit(_ROWS_AT_ONCE)
    )
    since = utc_moment(0)
    while True:
        rows = []
        with database.reading() as connection:
            found = connection.execute(query.where(alerts.c.started_at >= since)).all()
            for alert_id, peak_at, *parties, started_at in found:
                since = started_at
                at_s = peak_at.timestamp()
                clip = fixes.fixes_between(
                    connection, list(filter(None, parties)), at_s - CLIP_S, at_s + CLIP_S
                )
                rows.append({"alert_id": alert_id, "packed": fixes.pack(clip)})
        if not rows:
            return
        _briefly(database, sa.Connection.execute, clips.insert(), rows)


def _delete(database: Database, table: sa.Table, which: sa.ColumnElement[bool]) -> None:
    key = table.primary_key.columns
    while True:
        with database.reading() as connection:
            found = connection.execute(sa.select(*key).where(which).limit(_ROWS_AT_ONCE)).all()
        if not found:
            return
        one = table.delete().where(
            *(column == sa.bindparam(f"key_{column.name}") for column in key)
        )
        keys = [{f"key_{name}": value for name, value in row._mapping.items()} for row in found]
        _briefly(database, sa.Connection.execute, one, keys)


def _briefly(database: Database, work: Callable[..., object], *arguments: Any) -> None:
    """Rest twice as long as the work took, so that waiting writers get their turn."""
    started_s = time.monotonic()
    with database.writing() as connection:
        work(connection, *arguments)
    time.sleep(2 * (time.monotonic() - started_s))
