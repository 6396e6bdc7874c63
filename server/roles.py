"""The four kinds of process that make up the service."""

import atexit
import gc
import logging
import os
import resource
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from banksman.server.logs import log_as_service
from banksman.server.settings import WEB_THREADS, Settings

ROLE_NAMES = ["web", "live", "jobs", "beat"]
_FINISH_WITHIN_S = 4.0


def run_role(role: str, settings: Settings) -> None:
    log_as_service(settings.log_format)
    # Each phone keeps a connection open, and the usual limit is a thousand.
    with suppress(ValueError):
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    if role == "web":
        _run_web(settings)
    else:
        _run_celery(role, settings)


def _run_web(settings: Settings) -> None:
    from granian import Granian
    from granian.constants import HTTPModes, Interfaces, SSLProtocols
    from granian.log import LogLevels

    Granian(
        "banksman",
        address=settings.host,
        port=settings.port,
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,
        workers=settings.web_processes,
        blocking_threads=WEB_THREADS,
        backlog=8192,
        backpressure=16384,
        ssl_cert=Path(settings.certificate) if settings.certificate else None,
        ssl_key=Path(settings.key) if settings.key else None,
        ssl_protocol_min=SSLProtocols.tls12,
        log_level=LogLevels.error,
        workers_kill_timeout=2,
    ).serve(target_loader=partial(_load_app, settings), wrap_loader=False)


def _load_app(settings: Settings) -> Callable[..., Any]:
    from banksman.server.web.app import create_app

    log_as_service(settings.log_format)
    app = create_app(settings)
    # Granian has answered its requests by then. Its idle threads can panic if Python finalises.
    atexit.register(os._exit, 0)
    gc.freeze()
    return app


def _run_celery(role: str, settings: Settings) -> None:
    from celery import signals
    from celery.exceptions import SecurityWarning

    from banksman.server.worker.tasks import JOBS, LIVE_QUEUE, LIVE_TASK, create_celery

    app = create_celery(settings)
    # With a receiver on this signal, Celery leaves our logging alone.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    logging.getLogger("celery").setLevel(logging.WARNING)
    # Its warning about root is for pickled messages, and ours are JSON.
    warnings.simplefilter("ignore", SecurityWarning)
    if role == "beat":
        app.Beat(scheduler="celery.beat:Scheduler", quiet=True).run()
        return
    first_offer = threading.Thread(target=app.tasks[LIVE_TASK].apply, daemon=True)
    if role != LIVE_QUEUE:
        os.nice(15)
    else:
        # Offered to itself at once, so that warnings resume even while the broker is down.
        first_offer.start()
    # A thread for each task, and one more to turn surplus offers away.
    worker = app.Worker(
        queues=[role],
        pool="threads",
        concurrency=2 if role == LIVE_QUEUE else len(JOBS) + 1,
        quiet=True,
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
    )
    worker.start()
    if first_offer.is_alive():
        first_offer.join(_FINISH_WITHIN_S)
    sys.exit(worker.exitcode)
