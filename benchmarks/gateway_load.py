"""One gateway posting tags at 25 Hz, ten times a second: python -m benchmarks.gateway_load

Each post is timed from when it was due. The networks are untrained, which costs them no less.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.common import print_table
from tests.support.floors import Floor, trained
from tests.support.stack import Stack

RATE_HZ, POSTS_PER_S, WARM_UP_S, MEASURED_S = 25, 10, 3, 10
CASES = [
    *(("smoothed-velocity", tags) for tags in (10, 100, 300)),
    *((model, 100) for model in ("lag-tree", "ea-dd", "trajgatformer-obstacle")),
]


def run_case(stack, model, tags):
    """The tags walk in rings across a 60 m hall with 20 hazards."""
    rng, floor = np.random.default_rng(0), Floor(stack.admin)
    centres = rng.uniform(0, 60, (tags + 20, 2)) @ [1, 1j]
    for centre in centres[tags:]:
        floor.circle(complex(centre), radius_m=1)
    if model != "smoothed-velocity":
        floor.admin.send("POST", f"{floor.path}/models", data=trained(model).to_file().to_bytes())
        floor.admin.post(f"{floor.path}/models/1/activate")
    gateway = floor.gateway()
    gateway.report(*({"track": n, "t": time.time() - 30, "x": 0, "y": 0} for n in range(tags)))
    took_s, sent, started_s = [], 0, time.time()
    for post in range(1, (WARM_UP_S + MEASURED_S) * POSTS_PER_S):
        due_s, until = started_s + post / POSTS_PER_S, post * RATE_HZ // POSTS_PER_S
        fixes = [
            {"track": tag, "t": started_s + step / RATE_HZ, "x": at.real, "y": at.imag}
            for step in range(sent, until)
            for tag, at in enumerate(
                (
                    centres[:tags] + 4 * np.exp(1j * (np.arange(tags) + 0.3 * step / RATE_HZ))
                ).tolist()
            )
        ]
        time.sleep(max(due_s - time.time(), 0))
        reply, sent = gateway.post("gateway/fixes", {"fixes": fixes}), until
        took_s.append(time.time() - due_s if reply["evaluated"] else np.inf)
    ranks = np.quantile(took_s[WARM_UP_S * POSTS_PER_S :], [0.5, 0.99], method="higher")
    return [model, tags, *(f"{1000 * each:.0f}" for each in ranks)]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        stack = Stack(Path(folder))
        try:
            rows = [run_case(stack, *case) for case in CASES]
        finally:
            stack.stop()
    print_table(["Forecaster", "Tags", "Median ms", "p99 ms"], rows)
