"""The Celery application. The broker carries only task messages, so losing it loses no data."""

import gc
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache

from celery import Celery, signals

from banksman.server.settings import Settings
from banksman.server.storage.database import Database
from banksman.server.storage.learning import is_learning_due

LIVE_QUEUE, JOBS_QUEUE = "live", "jobs"
LIVE_TASK = "banksman.evaluate_live"
_OFFER_EVERY_S = 2.0
_BROKER_FILE = "broker.sqlite"


def create_celery(settings: Settings) -> Celery:
    broker_url = settings.broker_url or f"sqla+sqlite:///{settings.data_file(_BROKER_FILE)}"
    app = Celery("banksman", broker=broker_url)
    app.conf.update(
        task_ignore_result=True,
        task_default_queue=JOBS_QUEUE,
        task_routes={LIVE_TASK: {"queue": LIVE_QUEUE}},
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        beat_schedule={
            # Offers expire, so a broker that was down does not deliver a flood of them.
            "offer-live": {
                "task": LIVE_TASK,
                "schedule": _OFFER_EVERY_S,
                "options": {"expires": 5 * _OFFER_EVERY_S},
            },
            "learn": {"task": "banksman.learn", "schedule": 5.0, "options": {"expires": 5}},
            "tidy-broker": {"task": "banksman.tidy_broker", "schedule": 300.0},
        },
    )
    stop, running, learning = threading.Event(), threading.Lock(), threading.Lock()
    database = cache(lambda: Database(settings))

    @app.task(name=LIVE_TASK, shared=False)
    def evaluate_live() -> None:
        """Runs until the worker shuts down. While it does, a second offer returns at once."""
        with _alone(running) as is_alone:
            if is_alone:
                _run_live(database(), stop)

    @app.task(name="banksman.learn", shared=False)
    def learn() -> None:
        """The database says which sites are due, so a lost message loses no request."""
        with _alone(learning) as is_alone:
            if is_alone:
                _run_learning(database())

    @app.task(name="banksman.tidy_broker", shared=False)
    def tidy_broker() -> None:
        """Kombu's SQL transport never deletes a message that it has delivered."""
        if not settings.broker_url:
            with closing(sqlite3.connect(settings.data_file(_BROKER_FILE))) as broker, broker:
                broker.execute("DELETE FROM kombu_message WHERE NOT visible")

    signals.worker_shutting_down.connect(lambda **_: stop.set(), weak=False)
    return app


def prepare_broker(settings: Settings) -> None:
    """Processes that start together would race each other to create the SQL broker's tables."""
    if not settings.broker_url:
        with create_celery(settings).connection_for_write() as connection:
            for queue in (LIVE_QUEUE, JOBS_QUEUE):
                connection.default_channel.queue_declare(queue)


@contextmanager
def _alone(lock: threading.Lock) -> Iterator[bool]:
    is_alone = lock.acquire(blocking=False)
    try:
        yield is_alone
    finally:
        if is_alone:
            lock.release()


def _run_learning(database: Database) -> None:
    with database.reading() as connection:
        if not is_learning_due(connection):
            return
    from banksman.server.worker.learning import learn_due_sites

    learn_due_sites(database)


def _run_live(database: Database, stop: threading.Event) -> None:
    # Beat and the jobs worker share this module, and have no use for the engine's imports.
    from banksman.server.worker.live import LiveLoop

    gc.freeze()
    LiveLoop(database, stop).run()
