"""Packs and prunes history, and ends day passes."""

import math
import time
from datetime import UTC, datetime

import sqlalchemy as sa

from banksman.core.times import utc_moment
from banksman.server.jobs.pacing import ROWS_AT_ONCE, briefly, delete_briefly
from banksman.server.storage import actions, devices, fixes, schema
from banksman.server.storage.database import Database
from banksman.server.storage.near_misses import list_near_misses
from banksman.server.storage.sites import Site, bump_site_version, list_sites

CLIP_S = 15.0
HELD_AROUND_NEAR_MISS_S = 120.0
_PACK_AFTER_S = 120.0
_DAY_S = 86_400


def pack_fixes(database: Database) -> None:
    while True:
        with database.reading() as connection:
            blocks = fixes.oldest_unpacked(connection, time.time() - _PACK_AFTER_S)
        for device_id, start_s in blocks:
            briefly(database, fixes.pack_block, device_id, start_s)
        if not blocks:
            return


def end_passes(database: Database) -> None:
    with database.reading() as connection:
        expired = devices.expired_passes(connection)
    for device_id, site_id in expired:
        with database.writing() as connection:
            bump_site_version(connection, site_id)
            devices.retire_device(connection, device_id)


def prune(database: Database) -> None:
    with database.reading() as connection:
        sites = list_sites(connection)
    for site in sites:
        _prune_site(database, site)
    for table in (schema.tokens, schema.codes):
        delete_briefly(database, table, table.c.expires_at < datetime.now(UTC))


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
    delete_briefly(
        database,
        alerts,
        sa.and_(
            alerts.c.site_id == site.id, alerts.c.started_at < old, alerts.c.ended_at < old, *unheld
        ),
    )
    for table in (schema.incidents, schema.shifts):
        delete_briefly(database, table, (table.c.site_id == site.id) & (table.c.started_at < old))
    _prune_rules(database, site.id, device_ids, alerts_from_s)
    _clip_alerts(database, site, tracks_from_s)

    blocks, log = schema.fix_blocks, schema.coverage_changes
    for device_id in device_ids:
        unheld = [
            (blocks.c.start_s + fixes.BLOCK_S < start_s) | (blocks.c.start_s > end_s)
            for start_s, end_s in near
        ]
        is_old = blocks.c.start_s <= int(tracks_from_s) - fixes.BLOCK_S
        delete_briefly(database, blocks, sa.and_(blocks.c.device_id == device_id, is_old, *unheld))
        # The state at a near miss was set some time in the shift before it.
        unlogged = [~log.c.since_s.between(start_s - _DAY_S, end_s) for start_s, end_s in near]
        delete_briefly(
            database,
            log,
            sa.and_(log.c.device_id == device_id, log.c.since_s < alerts_from_s, *unlogged),
        )


def _prune_rules(database: Database, site_id: int, device_ids: list[int], before_s: float) -> None:
    """A device's last action of each kind stays, since it may still be in force."""
    log, areas, permits = schema.actions, schema.past_areas, schema.past_permits
    is_superseded = log.c.id.not_in(actions.last_of_each_kind(site_id, math.inf))
    for table, which in [
        (log, (log.c.site_id == site_id) & (log.c.received_s < before_s) & is_superseded),
        (areas, (areas.c.site_id == site_id) & (areas.c.until_s < before_s)),
        (permits, permits.c.device_id.in_(device_ids) & (permits.c.until_s < before_s)),
    ]:
        delete_briefly(database, table, which)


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
        .limit(ROWS_AT_ONCE)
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
        briefly(database, sa.Connection.execute, clips.insert(), rows)
