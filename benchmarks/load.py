"""Latency under load, beside the plain build: python -m benchmarks.load [CASE...]

A case is STORE:PHONES, with :backlog, :frozen, :patient, :soak or :two-webs after it if wanted.
The store is sqlite, postgresql or plain. Each starts its own servers, on this machine.
"""

import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil

from banksman.core.site.hazard_spec import to_feature
from benchmarks.crowd import Crowd
from benchmarks.open_loop import Load
from benchmarks.plain_build.launch import plain_build
from tests.support.programs import Postgres, Redis
from tests.support.stack import Site, Stack

WARM_UP_S, MEASURED_S, SOAK_S = 5, 15, 1200
BACKLOG_PER_S = 20_000
USUAL_CASES = [
    *(f"plain:{phones}" for phones in (300, 350)),
    *(
        f"{store}:{phones}"
        for store in ("sqlite", "postgresql")
        for phones in (1000, 2000, 2500, 3000)
    ),
    "postgresql:1000:backlog",
    "postgresql:2000:frozen",
    "postgresql:5000:patient",
]


def servers(resources, store):
    if store == "sqlite":
        return {}
    postgres, redis = Postgres(durable=True), Redis()
    resources.callback(postgres.remove)
    resources.callback(redis.crash)
    return {"database_url": postgres.new_database(), "broker_url": redis.url}


def furnish(stack, crowd):
    site = Site(stack.admin)
    for spec in crowd.hazards:
        site.admin.post(f"{site.path}/hazards", to_feature(spec))
    return [site.phone(f"{kind} {number}", kind).token for number, kind in enumerate(crowd.kinds)]


def memory_mb(stack):
    """Proportional set size, so that shared libraries count once."""
    serve = psutil.Process(stack.process.pid)
    return (
        sum(each.memory_full_info().pss for each in [serve, *serve.children(recursive=True)]) / 1e6
    )


def run_case(store, phones, mode=""):
    crowd, note = Crowd(int(phones), WARM_UP_S + (SOAK_S if mode == "soak" else MEASURED_S)), ""
    with ExitStack() as resources:
        urls = servers(resources, store)
        if store == "plain":
            port, tokens = resources.enter_context(plain_build(**urls))(crowd)
            time.sleep(4)  # for its Celery worker to start
            load = Load(port, tokens, crowd).run()
        else:
            stack = Stack(
                Path(resources.enter_context(tempfile.TemporaryDirectory())),
                **urls,
                web_processes=2 if mode == "two-webs" else 1,
            )
            resources.callback(stack.stop)
            load, samples = (
                Load(stack.settings.port, furnish(stack, crowd), crowd, mode == "patient"),
                [],
            )
            if mode == "frozen":
                stack.child("live").suspend()
                resources.callback(stack.child("live").resume)
            for at_s in range(120, SOAK_S + 1, 120) if mode == "soak" else ():
                threading.Timer(at_s, lambda: samples.append(round(memory_mb(stack)))).start()
            load.run(BACKLOG_PER_S if mode == "backlog" else 0)
            note = f"{samples or round(memory_mb(stack))} MB"
    if mode == "backlog":
        note += f", backlog {load.backlog_fixes / (WARM_UP_S + MEASURED_S):,.0f} fixes/s"
    of = "stored_s" if mode == "frozen" else "verdict_s"
    cells = [f"{load.percentile_ms(share, WARM_UP_S, of):.0f}" for share in (0.5, 0.99)]
    return *cells, f"{np.isinf(getattr(load, of)[WARM_UP_S:]).mean():.1%}", note


if __name__ == "__main__":
    print("| Case | Median ms | p99 ms | Never answered | Notes |\n| --- | --- | --- | --- | --- |")
    for case in sys.argv[1:] or USUAL_CASES:
        print(f"| {case} | {' | '.join(run_case(*case.split(':')))} |", flush=True)
