"""The live loop: one task that serves every site it can lease."""

import logging
import math
import secrets
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import sqlalchemy as sa

from banksman.core.tracking.fixes import LIVE_FOR_S
from banksman.server.storage import exchange, late, leases, outbox
from banksman.server.storage.database import UNAVAILABLE, Database
from banksman.server.storage.sites import record_site_event
from banksman.server.worker.site_runner import SiteRunner

_log = logging.getLogger(__name__)

_POLL_BUSY_S = 0.003
_POLL_IDLE_S = 0.02
_TICK_EVERY_S = 0.15
_RETRY_AFTER_S = 0.25
_BROKEN_SITE_RETRY_S = 1.0
# Fixes that have waited longer are history, and must not keep fresh ones waiting.
_STALE_AFTER_S = 10.0
_OUTAGE_AFTER_S = 2.0
_HAND_OVER_EVERY_S = 1.0


def _record_outage(connection: sa.Connection, site_id: int, since_s: float, until_s: float) -> None:
    """One event for the site. What was received up to `until_s` is evaluated later, as history."""
    now_s = time.time()
    if record_site_event(connection, site_id, "outage", since_s, now_s):
        summary = f"Warnings were off for {now_s - since_s:.0f} s"
        outbox.announce(connection, site_id, "outage", {"summary": summary})
    if since_s < until_s:
        # A fix is taken a little before it is received.
        span = late.LateSpan(site_id, None, since_s - LIVE_FOR_S, until_s, now_s)
        late.queue_spans(connection, [span])


class LiveLoop:
    def __init__(self, database: Database, stop: threading.Event) -> None:
        self._database = database
        self._stop = stop
        self._owner = secrets.token_hex(8)
        self._runners: dict[int, SiteRunner] = {}
        self._retry_s: dict[int, float] = {}
        self._tick_due_s = self._busy_s = self._hand_over_s = 0.0

    def run(self) -> None:
        while not self._stop.is_set():
            try:
                self._stop.wait(self.turn())
            except UNAVAILABLE as error:
                _log.warning("The database is unavailable: %s", getattr(error, "orig", error))
                self._stop.wait(_RETRY_AFTER_S)
        with suppress(*UNAVAILABLE):
            self.close()

    def turn(self) -> float:
        """Do what is waiting, and say how long to rest."""
        with self._database.reading() as connection:
            batches = exchange.read_batches(connection, self._owner)
        by_site = defaultdict(list)
        for batch in batches:
            by_site[batch.site_id].append(batch)
        for site_id, own in by_site.items():
            if site_id in self._runners:
                self._evaluate(site_id, own)
        now_s = time.monotonic()
        if now_s >= self._tick_due_s:
            self._tick_due_s = now_s + _TICK_EVERY_S
            self._tick()
        if batches:
            self._busy_s = now_s
        return _POLL_BUSY_S if now_s - self._busy_s < 2 else _POLL_IDLE_S

    def close(self) -> None:
        for site_id, runner in list(self._runners.items()):
            with self._guarding(site_id):
                runner.finish()
        with self._database.writing() as connection:
            leases.release(connection, self._owner)
            leases.withdraw(connection, self._owner)

    def _evaluate(self, site_id: int, batches: list[exchange.Batch]) -> None:
        if time.time() - batches[0].received_s > _STALE_AFTER_S:
            del self._runners[site_id]
            return
        with self._guarding(site_id, batches):
            self._runners[site_id].evaluate(batches)

    def _tick(self) -> None:
        with self._database.writing() as connection:
            leases.announce(connection, self._owner)
            held = leases.renew(connection, [runner.lease for runner in self._runners.values()])
            leases.release(connection, self._owner, keeping=held)
            exchange.expire_verdicts(connection)
            free = leases.free_sites(connection)
            statuses = leases.site_statuses(connection)
            share = math.ceil(len(statuses) / max(leases.live_worker_count(connection), 1))
        self._runners = {site: runner for site, runner in self._runners.items() if site in held}
        for site_id, runner in list(self._runners.items()):
            with self._guarding(site_id):
                runner.follow(statuses[site_id].version)
                runner.tick()
        if len(self._runners) > share:
            self._hand_over(max(self._runners))
        for site_id in free:
            # Beyond our share, only what the others have left untended.
            if len(self._runners) >= share and statuses[site_id].since_tick_s < _OUTAGE_AFTER_S / 2:
                continue
            if time.monotonic() >= self._retry_s.get(site_id, 0.0):
                with self._guarding(site_id):
                    self._take_over(site_id)
                # Loading many sites must not cost those already loaded their leases.
                if time.monotonic() > self._tick_due_s + _TICK_EVERY_S:
                    break

    def _hand_over(self, site_id: int) -> None:
        if time.monotonic() < self._hand_over_s:
            return
        self._hand_over_s = time.monotonic() + _HAND_OVER_EVERY_S
        with self._guarding(site_id):
            self._runners.pop(site_id).finish()
            with self._database.writing() as connection:
                leases.release(connection, self._owner, keeping=self._runners)

    def _take_over(self, site_id: int) -> None:
        with self._database.writing() as connection:
            claimed = leases.claim(connection, self._owner, site_id)
            if claimed is None:
                return
            lease, untended_s = claimed
            since_s = time.time() - untended_s if untended_s > _OUTAGE_AFTER_S else math.inf
            stale_s = time.time() - _STALE_AFTER_S / 2
            # With what is dropped, so that no failure can lose the one and keep the other.
            dropped_from_s = exchange.drop_batches_before(connection, site_id, stale_s)
            if dropped_from_s < math.inf:
                _record_outage(connection, site_id, min(since_s, dropped_from_s), stale_s + 1)
        runner = SiteRunner(self._database, lease)
        with self._database.writing() as connection:
            leases.hold(connection, lease)
            if since_s < math.inf:
                _record_outage(
                    connection, site_id, since_s, stale_s if dropped_from_s == math.inf else 0.0
                )
        self._runners[site_id] = runner

    @contextmanager
    def _guarding(
        self, site_id: int, batches: list[exchange.Batch] | None = None
    ) -> Iterator[None]:
        """A site that fails is dropped, to be rebuilt from the database. The others go on."""
        try:
            yield
        except UNAVAILABLE:
            self._runners.pop(site_id, None)
            raise
        except leases.LeaseLostError:
            self._runners.pop(site_id, None)
        except Exception:
            _log.exception("Site %d failed", site_id)
            runner = self._runners.pop(site_id, None)
            if runner and batches:
                # Their phones are told that they went unevaluated.
                with suppress(leases.LeaseLostError), self._database.writing() as connection:
                    leases.hold(connection, runner.lease)
                    exchange.answer_batches(connection, {batch.id: {} for batch in batches})
                    _record_outage(connection, site_id, batches[0].received_s, time.time())
            else:
                self._retry_s[site_id] = time.monotonic() + _BROKEN_SITE_RETRY_S
