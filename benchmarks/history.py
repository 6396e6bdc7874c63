"""Page times, with a million alerts and ten million fixes: python -m benchmarks.history STORE"""

import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import sqlalchemy as sa

from banksman.core.times import utc_moment
from banksman.ml.evaluation.scoring.ledger import Key
from banksman.ml.evaluation.scoring.tally import Tally
from banksman.server.storage import fixes, schema
from banksman.server.storage.database import Database
from banksman.server.storage.scores import add_scores
from benchmarks.common import print_table
from benchmarks.crowd import FRAME, HAZARDS, Crowd
from benchmarks.load import furnish, servers
from tests.support.stack import Stack

ALERTS, FIXES, DEVICES, DAYS = 1_000_000, 10_000_000, 500, 28


def fill_alerts(connection, now_s):
    """Seven in ten stay at buffer, two are warnings, and one is an entry."""
    rng = np.random.default_rng(0)
    for part in np.split(np.sort(now_s - rng.uniform(0, DAYS * 86_400, ALERTS)), 50):
        levels = rng.choice(["buffer", "warning", "danger"], len(part), p=[0.7, 0.2, 0.1]).tolist()
        lon, lat = FRAME.unproject(rng.uniform(-600, 600, (len(part), 2)) @ [1, 1j])
        ids = rng.integers(1, [DEVICES, HAZARDS], (len(part), 2)).tolist()
        rows = [
            {
                "id": f"{device}-{hazard}-{at_s * 1e6:.0f}",
                "site_id": 1,
                "device_id": device,
                "hazard_id": hazard,
            }
            | {
                "hazard_version": 1,
                "level": level,
                "heard_level": level,
                "is_late": False,
                "y": y,
                "x": x,
            }
            | dict.fromkeys(["started_at", "peak_at", "ended_at"], utc_moment(at_s))
            | {"outcome": "entered" if level == "danger" else "no_entry"}
            for at_s, level, (device, hazard), y, x in zip(
                part.tolist(), levels, ids, lat.tolist(), lon.tolist(), strict=True
            )
        ]
        connection.execute(schema.alerts.insert(), rows)
    details = dict.fromkeys(["distance_m", "probability", "margin_m"], 0.5) | {
        "model": "mixture",
        "forecast": [],
    }
    copied = schema.alerts.c["id", "peak_at", "level", "x", "y"]
    constants = [
        sa.literal(value, schema.alert_events.c[name].type) for name, value in details.items()
    ]
    names = ["alert_id", "happened_at", "level", "x", "y", *details]
    connection.execute(
        schema.alert_events.insert().from_select(names, sa.select(*copied, *constants))
    )
    return rows[-1]["id"]


def fill_fixes(connection, crowd, now_s):
    """Returns the bytes that a packed fix takes."""
    rng, start_s = (
        np.random.default_rng(0),
        (now_s - FIXES // DEVICES) // fixes.BLOCK_S * fixes.BLOCK_S,
    )
    for device, positions in enumerate(crowd.positions, 1):
        lon, lat = np.round(FRAME.unproject(positions), 7)
        time_s = start_s + np.arange(fixes.BLOCK_S) + 0.123
        details = rng.uniform([3, 0, 0], [8, 2, 360], (len(lat), 3)).round(1)
        rows = np.column_stack(
            [
                np.full(len(lat), device),
                time_s + rng.random(len(lat)),
                time_s,
                lon,
                lat,
                details,
                np.full((len(lat), len(fixes.SIGNALS)), np.nan),
                time_s,
            ]
        )
        packed = []
        for block_s in range(0, FIXES // DEVICES, fixes.BLOCK_S):
            shifted = rows + block_s * np.isin(
                range(rows.shape[1]), [fixes.RECEIVED, fixes.TIME, fixes.DEVICE_TIME]
            )
            packed.append(
                {
                    "device_id": device,
                    "start_s": int(start_s) + block_s,
                    "packed": fixes.pack(shifted),
                }
            )
        connection.execute(schema.fix_blocks.insert(), packed)
    return len(packed[0]["packed"]) / fixes.BLOCK_S


def fill_scores(connection, now_s):
    tally = Tally(10)
    tally.counts += 1
    for hour in (int(now_s // 3600) - 24 * day - h for day in range(DAYS) for h in range(10)):
        add_scores(
            connection,
            1,
            "mixture",
            1.0,
            {Key(hour, hazard, -1): tally for hazard in range(1, HAZARDS + 1)},
        )


def timed(client, path):
    started_s = time.perf_counter()
    client.send("GET", path).raise_for_status()
    return f"{time.perf_counter() - started_s:.2f}"


if __name__ == "__main__":
    with ExitStack() as resources:
        urls, crowd, now_s = (
            servers(resources, sys.argv[1]),
            Crowd(DEVICES, fixes.BLOCK_S),
            time.time(),
        )
        stack = Stack(Path(resources.enter_context(tempfile.TemporaryDirectory())), **urls)
        resources.callback(stack.stop)
        furnish(stack, crowd)
        stack.stop()
        with Database(stack.settings).migrating() as connection:
            alert_id, size = fill_alerts(connection, now_s), fill_fixes(connection, crowd, now_s)
            fill_scores(connection, now_s)
            if urls:  # as autovacuum soon would
                connection.exec_driver_sql("ANALYZE")
        stack.start()
        month = f"first_day={utc_moment(now_s - DAYS * 86_400):%Y-%m-%d}"
        history = [
            "",
            "sounded=true",
            "level=danger",
            "outcome=unknown",
            "device_id=7&hazard_id=9",
            "level=danger&outcome=no_entry",
        ]
        pages = [
            "",
            "/people",
            "/incidents",
            "/settings",
            *(f"/history?{each}" for each in history),
        ]
        pages += [
            f"/reports{each}?{days}" for each in ("", "/technical", "/risk") for days in ("", month)
        ]
        paths = [f"/sites/1{page}" for page in pages] + [f"/alerts/{alert_id}", "/devices/7"]
        paths += [
            f"alerts/{alert_id}/replay",
            f"sites/1/replay?at={utc_moment(now_s - 3600):%Y-%m-%dT%H:%M:%SZ}&seconds=120",
        ]
        paths += [
            "sites/1/live",
            "sites/1/hazards",
            "sites/1/alerts?limit=1000",
            "devices/7/fixes?limit=1000",
        ]
        print_table(["Page", "Seconds"], [[path, timed(stack.admin, path)] for path in paths])
        print(f"A packed fix takes {size:.1f} bytes.")
