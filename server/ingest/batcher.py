"""Gathers the requests of one web process into transactions, and brings back their verdicts."""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import sqlalchemy as sa
from prometheus_client import Counter, Histogram

from banksman.server.ingest.directory import Directory
from banksman.server.messages import Note, PlannedPath, Post, ReceivedFix, Verdict
from banksman.server.settings import WEB_THREADS
from banksman.server.storage import exchange
from banksman.server.storage.alerts import last_known_alerts
from banksman.server.storage.database import UNAVAILABLE, Database
from banksman.server.storage.fixes import Stamped, store_fixes
from banksman.server.storage.late import LateSpan, queue_spans

_log = logging.getLogger(__name__)

# While the engine is slow, the rest stay free to store fixes and serve the console.
_MOST_WAITING = WEB_THREADS - 64
_BATCH_EVERY_S = 0.015
_POLL_EVERY_S = 0.004
_REFRESH_EVERY_S = 0.2
_VERDICT_WITHIN_S = 0.5
_KEEPING_UP_S = 0.2
_STORED_WITHIN_S = 6.0

_VERDICT_SECONDS = Histogram("banksman_verdict_seconds", "From a fix's arrival to its verdict")
_UNEVALUATED_REQUESTS = Counter(
    "banksman_unevaluated_requests", "Stored, but answered without a verdict"
)


class NotStoredError(Exception):
    """The fixes may not have reached the disk, so the device must send them again."""


class Submission(NamedTuple):
    for_engine: list[ReceivedFix]
    history: list[Stamped]
    notes: list[Note]
    late_spans: list[LateSpan]
    plans: list[PlannedPath]


@dataclass
class _Batch:
    """One site's share of a transaction."""

    site_id: int
    id: int = field(default_factory=lambda: secrets.randbits(63))
    submissions: list[Submission] = field(default_factory=list)
    deadline_s: float = 0.0
    verdicts: dict[int, Verdict] | None = None
    is_done: bool = False
    # Each waiter lets the next through. Waking all at once leaves them fighting for the GIL.
    _turnstile: threading.Lock = field(default_factory=threading.Lock)

    def __post_init__(self) -> None:
        self._turnstile.acquire()

    def wait(self) -> None:
        if self._turnstile.acquire(timeout=_STORED_WITHIN_S):
            self._turnstile.release()

    def post(self) -> Post:
        fixes = [fix for each in self.submissions for fix in each.for_engine]
        notes = [note for each in self.submissions for note in each.notes]
        return Post(fixes, notes, [plan for each in self.submissions for plan in each.plans])

    def finish(self, verdicts: dict[int, Verdict] | None) -> None:
        if not self.is_done:
            self.verdicts, self.is_done = verdicts, True
            self._turnstile.release()


class Batcher:
    def __init__(self, database: Database, directory: Directory) -> None:
        self._database = database
        self._directory = directory
        self._lock = threading.Lock()
        self._filling: dict[int, _Batch] = {}
        self._waiting: dict[int, _Batch] = {}
        self._has_fixes = threading.Event()
        self._has_waiters = threading.Event()
        self._refresh_due_s = 0.0
        self._stopping = False

    def start(self) -> None:
        self._collect()
        for work in (self._write, self._collect):
            threading.Thread(target=self._repeat, args=[work], daemon=True).start()

    def stop(self) -> None:
        self._stopping = True

    def submit(self, site_id: int, submission: Submission) -> dict[int, Verdict]:
        """Returns once the fixes are stored and, if the engine is quick enough, evaluated.

        A device that has no verdict went unevaluated.
        """
        with self._lock:
            batch = self._filling.get(site_id)
            if batch is None:
                batch = self._filling[site_id] = _Batch(site_id)
                self._has_fixes.set()
            batch.submissions.append(submission)
        batch.wait()
        if batch.verdicts is None:
            raise NotStoredError
        device_id, received_s = submission.for_engine[0][:2]
        if batch.verdicts.get(device_id, UNEVALUATED).evaluated:
            _VERDICT_SECONDS.observe(time.time() - received_s)
        else:
            _UNEVALUATED_REQUESTS.inc()
        return batch.verdicts

    def _repeat(self, work: Callable[[], None]) -> None:
        while not self._stopping:
            try:
                work()
            except UNAVAILABLE as error:
                _log.warning("The database is unavailable: %s", getattr(error, "orig", error))
                time.sleep(_REFRESH_EVERY_S)
            except Exception:
                _log.exception("A batch failed")

    def _write(self) -> None:
        if not self._has_fixes.wait(1.0):
            return
        started_s = time.monotonic()
        with self._lock:
            batches, self._filling = list(self._filling.values()), {}
            self._has_fixes.clear()
        submissions = [each for batch in batches for each in batch.submissions]
        try:
            with self._database.writing() as connection:
                store_fixes(connection, (fix for each in submissions for fix in each.history))
                queue_spans(connection, [span for each in submissions for span in each.late_spans])
                exchange.post_batches(connection, {b.id: (b.site_id, b.post()) for b in batches})
        except Exception:
            for batch in batches:
                batch.finish(None)
            raise
        with self._lock:
            waiting = sum(len(batch.submissions) for batch in self._waiting.values())
            slow_s = time.monotonic() + _VERDICT_WITHIN_S - _KEEPING_UP_S
            is_keeping_up = all(each.deadline_s > slow_s for each in self._waiting.values())
            for batch in batches:
                waiting += len(batch.submissions)
                has_room = is_keeping_up or waiting <= _MOST_WAITING
                if has_room and self._directory.is_ticking(batch.site_id):
                    batch.deadline_s = time.monotonic() + _VERDICT_WITHIN_S
                self._waiting[batch.id] = batch
            self._has_waiters.set()
        time.sleep(max(0.0, started_s + _BATCH_EVERY_S - time.monotonic()))

    def _collect(self) -> None:
        self._has_waiters.wait(max(0.0, self._refresh_due_s - time.monotonic()))
        time.sleep(_POLL_EVERY_S)
        with self._lock:
            batches = list(self._waiting.values())
        try:
            with self._database.reading() as connection:
                if time.monotonic() >= self._refresh_due_s:
                    self._refresh_due_s = time.monotonic() + _REFRESH_EVERY_S
                    self._directory.refresh(connection)
                self._answer(connection, batches)
        except Exception:
            # They are stored, so they are acknowledged, with nothing to say about them.
            for batch in batches:
                batch.finish({})
            raise
        finally:
            with self._lock:
                self._waiting = {k: b for k, b in self._waiting.items() if not b.is_done}
                if not self._waiting:
                    self._has_waiters.clear()

    def _answer(self, connection: sa.Connection, batches: list[_Batch]) -> None:
        verdicts = exchange.read_verdicts(connection, [b.id for b in batches]) if batches else {}
        for batch in batches:
            if verdicts.get(batch.id):
                batch.finish(verdicts[batch.id])
            elif batch.id in verdicts or time.monotonic() > batch.deadline_s:
                devices = {fix.device_id for each in batch.submissions for fix in each.for_engine}
                known = last_known_alerts(connection, batch.site_id, devices)
                batch.finish(
                    {device: Verdict.unevaluated(alerts) for device, alerts in known.items()}
                )


UNEVALUATED = Verdict.unevaluated([])
