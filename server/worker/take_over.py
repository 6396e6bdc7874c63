"""Builds a site's monitor from the database, carrying on where the last one stopped."""

from collections.abc import Sequence
from datetime import timedelta

import numpy as np
import sqlalchemy as sa

from banksman.core.alerting.alerts import Alert, Closest, Evidence
from banksman.core.alerting.policy import Level
from banksman.core.inputs import Action
from banksman.core.monitor import SiteMonitor
from banksman.core.site.hazards import Hazard
from banksman.core.snapshot import Records, Snapshot
from banksman.core.times import utc_moment
from banksman.core.tracking.fixes import Fix
from banksman.server.storage import actions, alerts, attendance, devices, exchange, fixes
from banksman.server.storage.incidents import waiting_since
from banksman.server.storage.lent_fixes import are_lent
from banksman.server.storage.snapshots import load_snapshot
from banksman.server.worker.layout import Layout, site_forecaster

# Enough for a good forecast, and little enough to read back within a second.
_TRACK_S = 13.0
_CAUGHT_UP_IN_FULL_S = 20.0
_INCIDENTS_FOLLOWED_FOR = timedelta(days=2)


def restored_monitor(
    connection: sa.Connection, layout: Layout, now_s: float
) -> tuple[SiteMonitor, int]:
    """With the id of the last action that it has taken. The connection must be a frozen one."""
    site_id = layout.site.id
    forecaster = site_forecaster(connection, layout.site)
    monitor = SiteMonitor(forecaster, layout.profiles, list(layout.hazards.values()), layout.rules)
    snapshot, last_id = load_snapshot(connection, site_id)
    taken = actions.actions_after(connection, site_id, last_id)
    history: list[Fix | Action] = [*taken, *_fixes(connection, layout, snapshot, taken, now_s)]
    history.sort(key=lambda each: each.received_s)
    records = _records(connection, layout, forecaster.step_s, now_s)
    monitor.restore(snapshot, records, history, now_s)
    return monitor, max((each.id for each in taken), default=last_id)


def _fixes(
    connection: sa.Connection,
    layout: Layout,
    snapshot: Snapshot | None,
    taken: Sequence[Action],
    now_s: float,
) -> list[Fix]:
    saved_s = snapshot.now_s if snapshot else 0.0
    since_s = min(max(saved_s, now_s - _CAUGHT_UP_IN_FULL_S), now_s - _TRACK_S)
    parts = [fixes.fixes_between(connection, layout.devices, since_s, now_s + 60)]
    if saved_s < since_s:
        # A machine stays a hazard wherever it, or the phone that it followed, went meanwhile.
        riders = {each.id for each in (snapshot.devices if snapshot else ()) if each.ride}
        riders |= {each.device for each in taken if each.kind == "board"}
        ends = [(each, since_s) for each in (*layout.machine_ids, *riders)]
        ends += [(a.device, min(a.received_s, since_s)) for a in taken if a.device in riders]
        parts += (fixes.last_fixes(connection, d, saved_s, end_s, _TRACK_S) for d, end_s in ends)
    rows = fixes.in_order(np.concatenate(parts))
    is_waiting = rows[:, fixes.RECEIVED] >= exchange.oldest_waiting_s(connection, layout.site.id)
    return fixes.projected(rows[~is_waiting & ~are_lent(rows, layout.machine_ids)], layout.frame)


def _records(connection: sa.Connection, layout: Layout, step_s: float, now_s: float) -> Records:
    site_id = layout.site.id
    open_alerts = alerts.with_events(connection, alerts.open_alerts(connection, site_id))
    waiting = waiting_since(connection, site_id, utc_moment(now_s) - _INCIDENTS_FOLLOWED_FOR)
    return Records(
        alerts=[_reopened(each, layout) for each in open_alerts],
        incidents=[each.reopened() for each in waiting if each.device_ids and each.kind != "sos"],
        shifts_started_s={
            shift.device_id: shift.started_at.timestamp()
            for shift in attendance.open_shifts(connection, site_id)
        },
        risk_factors_m={
            device: each.mu_m
            for device, each in devices.load_risk_factors(connection, site_id).items()
            if each.step_s == step_s
        },
    )


def _reopened(stored: alerts.StoredAlert, layout: Layout) -> Alert:
    event = stored.events[-1]
    evidence = Evidence(
        forecast=[complex(layout.frame.project(event.x, event.y))],
        clearance_m=event.distance_m,
        probability=event.probability,
    )
    silenced = [each.exemption for each in stored.events if each.level != "buffer"]
    return Alert(
        device=stored.device_id,
        hazard=layout.hazards.get(stored.hazard_id) or Hazard(stored.hazard_id, stored.hazard),
        started_s=stored.started_at.timestamp(),
        evidence=evidence,
        level=Level[event.level.upper()],
        peak=Level[stored.level.upper()],
        heard_peak=Level[stored.heard_level.upper()],
        closest=Closest()
        if stored.closest_m is None
        else Closest(stored.closest_m, stored.closing_mps or 0.0, bool(stored.is_uncertain)),
        is_near_miss=stored.counts_as_near_miss,
        mute=event.exemption,
        silenced_by=next(filter(None, reversed(silenced)), None),
    )
