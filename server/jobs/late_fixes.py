"""Works out the alerts in history that the live monitor never saw. They ring no phone."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
import sqlalchemy as sa

from banksman.core.alerting.alerts import Event
from banksman.core.alerting.policy import Level
from banksman.core.geometry.arrays import Flags, Floats
from banksman.core.inputs import Action
from banksman.core.playback import monitor_for, play
from banksman.core.times import utc_moment
from banksman.core.tracking.fixes import LIVE_FOR_S, Fix
from banksman.ml.evaluation.scoring.episode_scorer import EpisodeScorer
from banksman.ml.evaluation.scoring.forecast_scorer import ForecastScorer
from banksman.ml.evaluation.scoring.ledger import Ledger
from banksman.server.storage import actions, alerts, attendance, fixes, late
from banksman.server.storage.database import Database
from banksman.server.storage.late import LateSpan
from banksman.server.storage.lent_fixes import store_lent
from banksman.server.storage.scores import HOUR_S, add_scores
from banksman.server.storage.sites import get_site
from banksman.server.worker.alert_rows import store_events
from banksman.server.worker.history import recording_since
from banksman.server.worker.layout import Layout, site_forecaster

# A backlog is left until it has stopped growing, so that one approach is not cut in two.
_QUIET_FOR_S = 3.0
_LONGEST_WAIT_S = 120.0
_SPANS_AT_ONCE = 5000
_JOIN_WITHIN_S = 60.0
_LEAD_IN_S = 15.0
_LEAD_OUT_S = 30.0
_PIECE_S = 1800.0


def evaluate_late_fixes(database: Database) -> None:
    with database.reading() as connection:
        waiting = late.waiting_spans(connection, _SPANS_AT_ONCE)
    by_sender: dict[tuple[int, int | None], dict[int, LateSpan]] = defaultdict(dict)
    for span_id, span in waiting.items():
        by_sender[span.site_id, span.device_id][span_id] = span
    layouts: dict[int, Layout] = {}
    for spans in by_sender.values():
        ages_s = [time.time() - span.received_s for span in spans.values()]
        if min(ages_s) < _QUIET_FOR_S and max(ages_s) < _LONGEST_WAIT_S:
            continue
        for ids, span in _joined(spans):
            for start_s in np.arange(span.start_s, span.end_s + 1e-3, _PIECE_S).tolist():
                piece = span._replace(
                    start_s=start_s, end_s=min(start_s + _PIECE_S, span.end_s + 1e-3)
                )
                _evaluate(database, piece, layouts)
            with database.writing() as connection:
                late.clear_spans(connection, ids)


def _joined(spans: dict[int, LateSpan]) -> Iterator[tuple[list[int], LateSpan]]:
    ids: list[int] = []
    whole = None
    for span_id, span in sorted(spans.items(), key=lambda item: item[1].start_s):
        if whole and span.start_s > whole.end_s + _JOIN_WITHIN_S:
            yield ids, whole
            ids, whole = [], None
        whole = whole or span
        whole = whole._replace(
            end_s=max(whole.end_s, span.end_s), received_s=min(whole.received_s, span.received_s)
        )
        ids.append(span_id)
    if whole:
        yield ids, whole


def _evaluate(database: Database, span: LateSpan, layouts: dict[int, Layout]) -> None:
    start_s, end_s, sender = span.start_s - _LEAD_IN_S, span.end_s + _LEAD_OUT_S, span.device_id
    with database.reading() as connection:
        layout = Layout.load(connection, span.site_id, layouts.get(span.site_id), span.start_s)
        layouts[span.site_id] = layout
        taken = actions.actions_bearing_on(connection, span.site_id, start_s, end_s)
        own, involved = _parties(layout, taken, sender)
        rows = fixes.fixes_between(connection, involved, start_s, end_s)
        is_new = _newly_late(rows, span)
        if not is_new.any():
            return
        # A machine stays a hazard however long ago it was last seen.
        standing = [fixes.last_fixes(connection, m, 0.0, start_s, 0.0) for m in layout.machine_ids]
        played = np.concatenate([*standing, rows])
        recording = recording_since(connection, layout, span.start_s, played, taken)
        forecaster = site_forecaster(connection, layout.site)
    monitor = monitor_for(forecaster, recording)
    ledger = Ledger(forecaster.horizon_steps, HOUR_S, by_device=False)
    first_s, last_s = rows[is_new, fixes.TIME][[0, -1]]
    ledger.counts_only = lambda device, time_s: (
        (time_s >= first_s) & (time_s <= last_s) & ((device == sender) | (sender is None))
    )
    scorers = ForecastScorer(ledger, forecaster), EpisodeScorer(ledger)
    events: list[Event] = []
    lent: list[tuple[int, Fix]] = []
    for output in play(monitor, recording):
        events += [e for e in output.events if not own.isdisjoint((e.device, e.hazard.carrier))]
        lent += output.lent
        for scorer in scorers:
            scorer.observe(output)
            scorer.settle(monitor.now_s)
    for scorer in scorers:
        scorer.finish(monitor.now_s)

    workers = [device for device, kind in layout.kinds.items() if kind == "worker"]
    tracked = rows[is_new & np.isin(rows[:, fixes.DEVICE], workers)]
    tracked_s = len(np.unique(tracked[:, [fixes.DEVICE, fixes.TIME]] // 1, axis=0))
    with database.writing() as connection:
        get_site(connection, span.site_id, lock=True)
        store_events(
            connection,
            layout,
            _not_yet_known(connection, span.site_id, events, first_s, last_s),
            is_late=True,
        )
        store_lent(connection, lent, map(fixes.as_received, rows[is_new].tolist()))
        add_scores(
            connection,
            span.site_id,
            f"{layout.site.model_name} (late)",
            forecaster.step_s,
            ledger.tallies,
        )
        seconds = {"on_shift_s": 0.0, "tracked_s": tracked_s, "warnings_on_s": 0.0}
        attendance.add_tracking(connection, span.site_id, first_s, seconds)


def _parties(
    layout: Layout, taken: Sequence[Action], sender: int | None
) -> tuple[set[int], set[int]]:
    """The devices whose alerts the sender's fixes bear on, and those whose fixes that takes."""
    if sender is None:
        return set(layout.devices), set(layout.devices)
    boardings = [each for each in taken if each.kind == "board"]
    own = {sender, *(each.machine for each in boardings if each.device == sender and each.machine)}
    if own.isdisjoint(layout.machine_ids):
        return own, {sender, *layout.machine_ids, *(each.device for each in boardings)}
    return own, set(layout.devices)


def _newly_late(rows: Floats, span: LateSpan) -> Flags:
    time_s, received_s = rows[:, fixes.TIME], rows[:, fixes.RECEIVED]
    within = (time_s >= span.start_s) & (time_s < span.end_s)
    if span.device_id is None:
        return within & (received_s - time_s <= LIVE_FOR_S)
    is_late = (received_s >= span.received_s) & (received_s - time_s > LIVE_FOR_S)
    return within & is_late & (rows[:, fixes.DEVICE] == span.device_id)


def _not_yet_known(
    connection: sa.Connection, site_id: int, events: list[Event], first_s: float, last_s: float
) -> list[Event]:
    """The alerts that peak in the span, unless one of that level already covers the moment."""
    known = defaultdict(list)
    for stored in alerts.alerts_during(
        connection, site_id, utc_moment(first_s - _LEAD_IN_S), utc_moment(last_s + _LEAD_OUT_S)
    ):
        known[stored.device_id, stored.hazard_id].append(stored)
    new: list[Event] = []
    for alert_id, group in groupby(
        sorted(events, key=lambda e: e.alert_id), key=lambda e: e.alert_id
    ):
        own = list(group)
        peak = [event for event in own if event.is_new_peak][-1]
        start, end = utc_moment(own[0].time_s), utc_moment(own[-1].time_s)
        is_known = any(
            each.id == alert_id
            or (
                Level[each.level.upper()] >= peak.level
                and each.started_at <= end
                and (each.ended_at or end) >= start
            )
            for each in known[peak.device, peak.hazard.id]
        )
        if first_s <= peak.time_s <= last_s and not is_known:
            new += own
    return new
