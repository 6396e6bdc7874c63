"""How long warnings are off when a part is killed: python -m benchmarks.recovery

`serve` restarts its own children, so their times run from the kill. PostgreSQL's runs from
its return.
"""

import tempfile
import time
from pathlib import Path

from benchmarks.common import print_table
from tests.support.programs import Postgres, Redis
from tests.support.stack import Site, Stack, kill
from tests.support.traffic import Traffic

PHONES, ROUNDS = 20, 3


def seconds_until_warned(traffic):
    started_s = time.perf_counter()
    traffic.wait_until_warned()
    return time.perf_counter() - started_s


def measure(stack, postgres, redis):
    site, took_s = Site(stack.admin), {}
    site.circle()
    with Traffic([site.phone(f"w{number}") for number in range(PHONES)]) as traffic:
        for _ in range(ROUNDS):
            for role in ("web", "live", "jobs", "beat"):
                kill(stack.child(role))
                took_s.setdefault(role, []).append(seconds_until_warned(traffic))
                time.sleep(1.5)
            redis.crash()
            took_s.setdefault("Redis", []).append(seconds_until_warned(traffic))
            redis.start()
            postgres.crash()
            traffic.wait_until_warnings_are_off()
            postgres.start()
            took_s.setdefault("PostgreSQL", []).append(seconds_until_warned(traffic))
    traffic.check([site])
    return took_s


if __name__ == "__main__":
    postgres, redis = Postgres(durable=True), Redis()
    with tempfile.TemporaryDirectory() as folder:
        stack = Stack(Path(folder), database_url=postgres.new_database(), broker_url=redis.url)
        try:
            took_s = measure(stack, postgres, redis)
        finally:
            stack.stop()
            redis.crash()
            postgres.remove()
    print_table(["Killed", *took_s], [["Longest, s", *(f"{max(s):.1f}" for s in took_s.values())]])
