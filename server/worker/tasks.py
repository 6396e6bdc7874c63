"""The Celery application. The broker carries only task messages, so losing it loses no data."""

import gc
import logging
import pkgutil
import sqlite3
import threading
from collections.abc import Callable
from contextlib import closing
from functools import cache, partial
from typing import NamedTuple

from celery import Celery, signals

from banksman.server.settings import Settings
from banksman.server.storage.database import UNAVAILABLE, Database
from banksman.server.storage.late import waiting_spans
from banksman.server.storage.learning import is_learning_due

_log = logging.getLogger(__name__)

LIVE_QUEUE, JOBS_QUEUE = "live", "jobs"
LIVE_TASK = "banksman.evaluate_live"
_OFFER_EVERY_S = 2.0
_BROKER_FILE = "broker.sqlite"


class Job(NamedTuple):
    """The database says what is due, so a lost message only delays the work by one round."""

    function: str
    every_s: float
    # Asked first, so that an idle server never loads the job's libraries.
    is_due: Callable[..., object] | None = None


JOBS = [
    Job("notifications:deliver_outbox", 1),
    Job("notifications:escalate_overdue", 2),
    Job("notifications:report_lost_gateways", 2),
    Job("late_fixes:evaluate_late_fixes", 3, partial(waiting_spans, limit=1)),
    Job("retention:end_passes", 5),
    Job("erasure:erase_due_workers", 5),
    Job("learning:learn_due_sites", 5, is_learning_due),
    Job("retention:pack_fixes", 60),
    Job("disk:read_disk", 60),
    Job("retention:prune", 1800),
]


def create_celery(settings: Settings) -> Celery:
    broker_url = settings.broker_url or f"sqla+sqlite:///{settings.data_file(_BROKER_FILE)}"
    app = Celery("banksman", broker=broker_url)
    app.conf.update(
        task_ignore_result=True,
        task_default_queue=JOBS_QUEUE,
        task_routes={LIVE_TASK: {"queue": LIVE_QUEUE}},
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        worker_enable_remote_control=False,
        beat_schedule={},
    )
    stop, database = threading.Event(), cache(lambda: Database(settings))
    signals.worker_shutting_down.connect(lambda **_: stop.set(), weak=False)
    _repeat(app, LIVE_TASK, _OFFER_EVERY_S, lambda: _run_live(database(), stop))
    _repeat(app, "banksman.tidy_broker", 60, lambda: _tidy_broker(settings))
    for job in JOBS:
        _repeat(
            app,
            f"banksman.{job.function.partition(':')[2]}",
            job.every_s,
            partial(_run_job, job, database),
        )
    return app


def prepare_broker(settings: Settings) -> None:
    """Processes that start together would race each other to create the SQL broker's tables."""
    if not settings.broker_url:
        with create_celery(settings).connection_for_write() as connection:
            for queue in (LIVE_QUEUE, JOBS_QUEUE):
                connection.default_channel.queue_declare(queue)


def _repeat(app: Celery, name: str, every_s: float, work: Callable[[], None]) -> None:
    """Offers expire, and one that comes while the last still runs returns at once."""
    running = threading.Lock()

    @app.task(name=name, shared=False)
    def task() -> None:
        if running.acquire(blocking=False):
            try:
                work()
            except UNAVAILABLE as error:
                _log.warning(
                    "%s: the database is unavailable: %s", name, getattr(error, "orig", error)
                )
            finally:
                running.release()

    app.conf.beat_schedule[name] = {
        "task": name,
        "schedule": every_s,
        "options": {"expires": 10 + every_s},
    }


def _run_job(job: Job, database: Callable[[], Database]) -> None:
    if job.is_due:
        with database().reading() as connection:
            if not job.is_due(connection):
                return
    pkgutil.resolve_name(f"banksman.server.jobs.{job.function}")(database())


def _run_live(database: Database, stop: threading.Event) -> None:
    # Beat and the jobs worker share this module, and have no use for the engine's imports.
    from banksman.server.worker.live import LiveLoop

    gc.freeze()
    LiveLoop(database, stop).run()


def _tidy_broker(settings: Settings) -> None:
    """Kombu's SQL transport never deletes a message that it has delivered."""
    if not settings.broker_url:
        with closing(sqlite3.connect(settings.data_file(_BROKER_FILE))) as broker, broker:
            broker.execute("DELETE FROM kombu_message WHERE NOT visible")
