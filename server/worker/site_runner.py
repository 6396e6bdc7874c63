"""Drives one leased site's monitor: gives it the inbox, and writes what follows in one go."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import sqlalchemy as sa

from banksman.core.inputs import Action, Input, SenderNote, SiteChange, in_order
from banksman.core.monitor import Output
from banksman.server.messages import TRACKING_ONLY_APPS, Post, ReceivedFix, Verdict
from banksman.server.storage import actions, attendance, exchange, incidents, leases
from banksman.server.storage.database import Database
from banksman.server.storage.fixes import projected
from banksman.server.storage.lent_fixes import store_lent
from banksman.server.storage.snapshots import save_snapshot
from banksman.server.worker.alert_rows import store_events
from banksman.server.worker.device_watch import DeviceWatch
from banksman.server.worker.layout import Layout
from banksman.server.worker.replies import check_path, verdict_for
from banksman.server.worker.score_keeper import ScoreKeeper
from banksman.server.worker.take_over import restored_monitor

# A fix is stamped a little before it reaches the inbox, so the monitor's clock stays behind.
_TICK_LAG_S = 1.0
_SHOW_EVERY_S = 0.4
_SHOW_S_PER_DEVICE = 0.0008
_CHORES_EVERY_S = 1.0
_SNAPSHOT_EVERY_S = 5.0


class SiteRunner:
    """After any error, its state is ahead of the database: throw it away and make another."""

    def __init__(self, database: Database, lease: leases.Lease) -> None:
        self.lease = lease
        self._database = database
        self._chores_s = 0.0
        self._start()

    def _start(self) -> None:
        now_s = time.time()
        with self._database.frozen() as connection:
            self._layout = Layout.load(connection, self.lease.site_id)
            self._monitor, self._last_action_id = restored_monitor(connection, self._layout, now_s)
            self._watch = DeviceWatch(exchange.load_views(connection, self.lease.site_id), now_s)
        self._scores = ScoreKeeper(self._monitor)
        self._change: SiteChange | None = None
        self._actions: list[Action] = []
        self._save_due_s = now_s

    def evaluate(self, batches: Sequence[exchange.Batch]) -> None:
        self.follow(max(batch.site_version for batch in batches))
        posts = {batch.id: batch.post() for batch in batches}
        arrived = sorted(
            (fix for post in posts.values() for fix in post.fixes), key=lambda f: f.received_s
        )
        fixes = projected(np.array(arrived, float), self._layout.frame)
        notes = [note for post in posts.values() for note in post.notes]
        senders = [
            SenderNote(
                device=note.device_id,
                received_s=arrived[0].received_s,
                can_warn=note.app not in TRACKING_ONLY_APPS,
                may_be_delayed=note.may_be_delayed,
            )
            for note in notes
        ]
        output = self._step([*senders, *fixes], arrived[-1].received_s)
        now_s = time.time()
        answers = {batch_id: self._answer(post, now_s) for batch_id, post in posts.items()}
        with self._writing(output, arrived) as connection:
            exchange.answer_batches(connection, answers)
        self._watch.observe(notes, fixes, output.statuses)
        self._scores.observe(output, self._layout)

    def follow(self, site_version: int) -> None:
        """Take up new actions, and changed devices, hazards and rules, at the next step."""
        before = self._layout
        if site_version <= before.site.version:
            return
        with self._database.frozen() as connection:
            layout = Layout.load(connection, before.site.id, before)
            taken = actions.actions_after(connection, before.site.id, self._last_action_id)
        if layout.site.scored_as != before.site.scored_as:
            self.finish()
            self._start()
            return
        self._layout = layout
        now_s = self._monitor.now_s
        if layout.as_change(now_s) != before.as_change(now_s):
            self._change = layout.as_change(now_s)
        self._actions += [each for each in taken if each.cause is None]
        self._last_action_id = max((each.id for each in taken), default=self._last_action_id)
        self._watch.is_settled = False

    def tick(self) -> None:
        """Notice silence, and write what can wait a moment."""
        now_s = time.time()
        output = self._step([], now_s - _TICK_LAG_S)
        self._scores.observe(output, self._layout)
        every_s = max(_SHOW_EVERY_S, _SHOW_S_PER_DEVICE * len(self._layout.devices))
        is_showing = not self._watch.is_settled and now_s >= self._watch.taken_s + every_s
        # Only one of these in a tick: fixes are waiting meanwhile.
        is_scoring = not is_showing and now_s >= self._chores_s + _CHORES_EVERY_S
        is_saving = not (is_showing or is_scoring) and now_s >= self._save_due_s
        if is_scoring:
            self._chores_s = now_s
            self._scores.settle()
        is_scoring &= self._scores.has_news
        if output.has_news or is_showing or is_scoring or is_saving:
            with self._writing(output) as connection:
                if is_showing:
                    self._watch.save(connection, self._monitor, self._layout, now_s)
                if is_scoring:
                    self._scores.save(connection, self._layout)
                if is_saving:
                    self._save(connection)

    def finish(self) -> None:
        """Write all that is still only in memory."""
        self._scores.finish()
        with self._writing(self._step([], self._monitor.now_s)) as connection:
            self._watch.save(connection, self._monitor, self._layout, time.time())
            self._scores.save(connection, self._layout)
            self._save(connection)

    def _step(self, inputs: list[Input], now_s: float) -> Output:
        if self._actions:
            inputs, self._actions = in_order(self._actions, inputs), []
        if self._change:
            inputs, self._change = [self._change, *inputs], None
        if inputs:
            self._save_due_s = min(self._save_due_s, time.time() + _SNAPSHOT_EVERY_S)
        return self._monitor.step(inputs, now_s)

    def _answer(self, post: Post, now_s: float) -> dict[int, Verdict]:
        """A device that was retired a moment ago gets no verdict."""
        monitor, layout = self._monitor, self._layout
        senders = {fix.device_id for fix in post.fixes} & monitor.devices.keys()
        verdicts = {device: verdict_for(monitor, layout, device, now_s) for device in senders}
        for plan in post.plans:
            if verdict := verdicts.get(plan.device_id):
                check = check_path(monitor, plan, now_s)
                verdict.path_checks = {plan.key: check, **(verdict.path_checks or {})}
        return verdicts

    def _save(self, connection: sa.Connection) -> None:
        snapshot = self._monitor.snapshot()
        save_snapshot(connection, self.lease.site_id, snapshot, self._last_action_id)
        self._save_due_s = math.inf

    @contextmanager
    def _writing(
        self, output: Output, arrived: Sequence[ReceivedFix] = ()
    ) -> Iterator[sa.Connection]:
        site_id = self.lease.site_id
        with self._database.writing() as connection:
            leases.hold(connection, self.lease)
            actions.record_conclusions(connection, site_id, output.concluded, self._last_action_id)
            store_events(connection, self._layout, output.events)
            store_lent(connection, output.lent, arrived)
            attendance.save_shift_events(connection, site_id, output.shift_events)
            changed = output.incidents
            # The monitor learns of an acknowledgement when it next has a change for that record.
            while signed := incidents.save_incidents(connection, site_id, changed):
                changed = self._monitor.step(signed, self._monitor.now_s).incidents
            yield connection
