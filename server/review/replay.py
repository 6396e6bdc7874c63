"""A stretch of a site's past, as it then stood."""

import math
from datetime import datetime
from typing import Any

import numpy as np
import sqlalchemy as sa
from msgspec import Struct

from banksman.core.times import utc_moment
from banksman.core.tracking.fixes import Kind
from banksman.server.review.features import hazard_feature
from banksman.server.review.shown_alerts import ShownAlert, shown_alerts
from banksman.server.storage import alerts, attendance, devices, fixes, hazards
from banksman.server.storage.alerts import StoredAlert
from banksman.server.storage.sites import Site

ALERT_REPLAY_S = 30.0
_MOST_ALERTS = 300


class PastDevice(Struct):
    """`fixes` are [time, lon or x, lat or y, accuracy, facing in degrees or null].

    `coverage` is [since, state, reason].
    """

    id: int
    name: str
    kind: Kind
    fixes: list[list[float | None]]
    coverage: list[tuple[float, str, str | None]]


class Replay(Struct):
    """Times are Unix seconds."""

    start_s: float
    end_s: float
    devices: list[PastDevice]
    hazards: list[dict[str, Any]]
    alerts: list[ShownAlert]


def replay_site(connection: sa.Connection, site: Site, at: datetime, seconds: float) -> Replay:
    start_s, end_s = at.timestamp() - seconds / 2, at.timestamp() + seconds / 2
    during = alerts.alerts_during(connection, site.id, utc_moment(start_s), utc_moment(end_s))
    during.sort(key=lambda alert: alert.level == "buffer")
    return _replay(
        connection, site, at, seconds, alerts.with_events(connection, during[:_MOST_ALERTS])
    )


def replay_alert(connection: sa.Connection, site: Site, alert: StoredAlert) -> Replay:
    parties = {alert.device_id, alert.machine_id}
    clip = alerts.clip_of(connection, alert.id)
    return _replay(connection, site, alert.peak_at, ALERT_REPLAY_S, [alert], parties, clip)


def _replay(
    connection: sa.Connection,
    site: Site,
    at: datetime,
    seconds: float,
    shown: list[StoredAlert],
    only: set[int | None] | None = None,
    clip: bytes | None = None,
) -> Replay:
    start_s, end_s = at.timestamp() - seconds / 2, at.timestamp() + seconds / 2
    past = {
        each.id: PastDevice(each.id, each.name, each.kind, [], [])
        for each in devices.list_devices(connection, site.id, retired_too=True)
        if (only is None or each.id in only)
        and (each.retired_at is None or each.retired_at.timestamp() > start_s)
    }
    rows = fixes.unpack(clip) if clip else fixes.fixes_between(connection, past, start_s, end_s)
    points = np.nan_to_num(rows[:, [fixes.TIME, fixes.X, fixes.Y, fixes.ACCURACY]]).round(7)
    for (device, facing_deg), point in zip(
        rows[:, [fixes.DEVICE, fixes.FACING]].tolist(), points.tolist(), strict=True
    ):
        past[int(device)].fixes.append([*point, None if math.isnan(facing_deg) else facing_deg])
    for change in attendance.coverage_between(connection, past, start_s, end_s):
        past[change.device_id].coverage.append((change.since_s, change.coverage, change.reason))
    frame = site.frame()
    features = [hazard_feature(each, frame) for each in hazards.hazards_at(connection, site.id, at)]
    present = [each for each in past.values() if each.fixes or each.coverage]
    return Replay(start_s, end_s, present, features, shown_alerts(site.crs, shown))
