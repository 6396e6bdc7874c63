"""Starts and furnishes the plain build."""

import os
import subprocess
import sys
from contextlib import contextmanager, suppress

import requests

from benchmarks.crowd import FRAME
from tests.support.programs import free_port, wait_for
from tests.support.stack import Client

_MODULE = "benchmarks.plain_build.service"


@contextmanager
def plain_build(database_url, broker_url):
    """Yields a function that sets it up for a crowd, and returns its port and the tokens."""
    port = free_port()
    environment = os.environ | {
        "PLAIN_DATABASE_URL": database_url.replace("postgresql:", "postgresql+psycopg2:"),
        "PLAIN_BROKER_URL": broker_url,
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }
    commands = [
        [
            "granian",
            "--interface=wsgi",
            f"--port={port}",
            "--workers=2",
            "--blocking-threads=16",
            "--backpressure=4096",
            f"{_MODULE}:app",
        ],
        ["celery", f"--app={_MODULE}:celery", "worker", "--concurrency=2"],
    ]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    processes = [
        subprocess.Popen([sys.executable, "-m", *each], env=environment, **quiet)
        for each in commands
    ]

    def furnish(crowd):
        tokens = [f"token-{number}" for number in range(len(crowd.kinds))]
        hazards = [
            {
                "shape": h.core.wkb_hex,
                "radius_m": h.radius_m,
                "east_m": h.core.centroid.x,
                "north_m": h.core.centroid.y,
            }
            for h in (spec.to_hazard(0, FRAME) for spec in crowd.hazards)
        ]

        def is_set_up():
            with suppress(requests.ConnectionError):
                return (
                    Client(f"http://127.0.0.1:{port}", None)
                    .send("POST", "/set-up", {"tokens": tokens, "hazards": hazards})
                    .ok
                )

        wait_for(is_set_up)
        return port, tokens

    try:
        yield furnish
    finally:
        for process in processes:
            process.terminate()
        for process in processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(5)
            process.kill()
