"""Runs one leased site: evaluates its inbox, and writes what follows in one transaction."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import sqlalchemy as sa

from banksman.core.monitor import Output
from banksman.core.tracking.fixes import Fix
from banksman.server.storage import exchange, leases
from banksman.server.storage.database import Database
from banksman.server.storage.fixes import store_fixes
from banksman.server.worker.alert_rows import store_events
from banksman.server.worker.device_watch import DeviceWatch
from banksman.server.worker.duty import Duty
from banksman.server.worker.replies import check_path, verdict_for
from banksman.server.worker.score_keeper import ScoreKeeper
from banksman.server.worker.site_engine import SiteEngine

# A fix is stamped a little before it reaches the inbox, so the engine's clock stays behind.
_TICK_LAG_S = 1.0
_SNAPSHOT_EVERY_S = 0.4
_SNAPSHOT_S_PER_DEVICE = 0.0008
_CHORES_EVERY_S = 1.0


class SiteRunner:
    """After any error, its state is ahead of the database: throw it away and make another."""

    def __init__(self, database: Database, lease: leases.Lease) -> None:
        self.lease = lease
        self._database = database
        self._chores_s = 0.0
        self._start()

    def evaluate(self, batches: Sequence[exchange.Batch]) -> None:
        self.follow(max(batch.site_version for batch in batches))
        posts = {batch.id: batch.post() for batch in batches}
        arrived = sorted(
            (fix for post in posts.values() for fix in post.fixes), key=lambda f: f.received_s
        )
        reports, lent = self._site.reports(arrived)
        output = self._step(reports, arrived[-1].received_s)
        now_s = time.time()
        answers = {
            batch_id: {
                device: verdict_for(self._site, device, now_s)
                for device in {f.device_id for f in post.fixes}
            }
            for batch_id, post in posts.items()
        }
        for batch_id, post in posts.items():
            for plan in post.plans:
                verdict = answers[batch_id][plan.device_id]
                check = check_path(self._site, plan, self._duty.shifts, now_s)
                verdict.path_checks = {plan.key: check, **(verdict.path_checks or {})}
        with self._writing(output) as connection:
            exchange.answer_batches(connection, answers)
            store_fixes(connection, [(fix, fix.time_s) for fix in lent if fix.time_s])
        self._watch.observe(
            (note for post in posts.values() for note in post.notes), reports, output.statuses
        )
        self._scores.observe(output)

    def follow(self, site_version: int) -> None:
        if site_version <= self._site.layout.site.version:
            return
        with self._database.reading() as connection:
            reloaded = self._site.reload(connection)
        if reloaded:
            self._duty.follow(self._site.layout, time.time())
            self._watch.is_settled = False
        else:
            self.finish()
            self._start()

    def tick(self) -> None:
        """Notice silence, and write what can wait a moment."""
        now_s, layout = time.time(), self._site.layout
        output = self._step([], now_s - _TICK_LAG_S)
        self._scores.observe(output)
        every_s = max(_SNAPSHOT_EVERY_S, _SNAPSHOT_S_PER_DEVICE * len(layout.kinds))
        is_showing = not self._watch.is_settled and now_s >= self._watch.taken_s + every_s
        # Never both in one tick: fixes are waiting meanwhile.
        is_scoring = not is_showing and now_s >= self._chores_s + _CHORES_EVERY_S
        if is_scoring:
            self._chores_s = now_s
            self._scores.settle()
            self._duty.tick(layout, now_s)
        is_scoring &= self._scores.has_news
        if output.events or self._duty.has_news or is_showing or is_scoring:
            with self._writing(output) as connection:
                if is_showing:
                    self._watch.save(connection, self._site, self._duty.shifts, now_s)
                if is_scoring:
                    self._scores.save(connection)

    def finish(self) -> None:
        """Write all that is still only in memory."""
        self._scores.finish()
        with self._writing(self._step([], self._site.engine.now_s)) as connection:
            self._watch.save(connection, self._site, self._duty.shifts, time.time())
            self._scores.save(connection)

    def _start(self) -> None:
        now_s = time.time()
        with self._database.reading() as connection:
            seen = exchange.load_snapshot(connection, self.lease.site_id)
            self._site = SiteEngine(connection, self.lease.site_id)
            self._site.restore(connection, seen, now_s)
            self._duty = Duty(connection, self._site.layout, seen, now_s)
        self._watch = DeviceWatch(seen, now_s)
        self._scores = ScoreKeeper(self._site)

    def _step(self, reports: Sequence[Fix], now_s: float) -> Output:
        output = self._site.engine.step(reports, now_s)
        self._duty.observe(self._site.layout, reports, output)
        return output

    @contextmanager
    def _writing(self, output: Output) -> Iterator[sa.Connection]:
        with self._database.writing() as connection:
            leases.hold(connection, self.lease)
            store_events(connection, self._site.layout, output.events)
            if self._duty.has_news:
                self._duty.save(connection, self._site.layout)
            yield connection
