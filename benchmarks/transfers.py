"""Imports, exports and backups, small and large, in seconds: python -m benchmarks.transfers"""

import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from banksman.core.times import utc_text
from benchmarks.common import print_table
from tests.support.stack import BANKSMAN, Site, Stack, clean_environment, lon_lat

SIZES = [(10, 1000), (5000, 500_000)]  # hazards or names, and fixes


def seconds(work):
    started_s = time.perf_counter()
    outcome = work()
    assert getattr(outcome, "ok", True), outcome.text
    return f"{time.perf_counter() - started_s:.2f}"


def measure(folder, stack, rows, fixes):
    site, rng = Site(stack.admin), np.random.default_rng(0)
    get, post = (partial(stack.admin.send, method) for method in ("GET", "POST"))
    spots = lon_lat(*rng.uniform(-2000, 2000, (rows, 2)) @ [1, 1j])
    hazards = "name,lon,lat\n" + "".join(
        f"h{n},{lon},{lat}\n" for n, (lon, lat) in enumerate(spots)
    )
    names = "name\n" + "".join(f"w{n}\n" for n in range(rows))
    phone, first_s = site.phone("walker"), time.time() - fixes - 600
    walk = [(first_s + n, 52.03 + n % 1000 / 1e5, 5.0) for n in range(fixes)]
    for start in range(0, fixes, 10_000):
        phone.post(
            "fixes", [{"t": t, "lat": y, "lon": x} for t, y, x in walk[start : start + 10_000]]
        )
    points = (f'<trkpt lat="{y}" lon="{x}"><time>{utc_text(t)}</time></trkpt>' for t, y, x in walk)
    (folder / "walk.gpx").write_text(
        f"<gpx><trk><trkseg>{chr(10).join(points)}</trkseg></trk></gpx>"
    )
    restore = [*BANKSMAN, "restore", folder / "backup", "--data-dir", folder / "restored"]

    carded = list(range(phone.id, phone.id + min(rows, 200)))

    def export_tracks():
        (folder / "walk.csv").write_bytes(post(f"{site.path}/tracks/export", {}).content)

    steps = {
        "Import hazards": lambda: post(f"{site.path}/hazards/import", data=hazards),
        "List hazards": lambda: get(f"{site.path}/hazards"),
        "Import names": lambda: post(f"{site.path}/devices/import", data=names),
        "QR cards, 200 at most": lambda: post(f"{site.path}/enrolment", {"device_ids": carded}),
        "People page": lambda: get(f"/{site.path}/people"),
        "Export a worker": lambda: post(f"devices/{phone.id}/export"),
        "Export tracks": export_tracks,
        "`inspect` CSV": lambda: stack.command("inspect", folder / "walk.csv"),
        "`inspect` GPX": lambda: stack.command("inspect", folder / "walk.gpx"),
        "`backup`": lambda: stack.command("backup", "--output", folder / "backup"),
        "`restore`": lambda: subprocess.check_output(restore, env=clean_environment()),
        "`--help`": lambda: stack.command("--help"),
    }
    return {name: seconds(work) for name, work in steps.items()}


if __name__ == "__main__":
    columns = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as name:
            stack = Stack(Path(name))
            try:
                # Late fixes would be evaluated meanwhile, on the other core.
                stack.child("jobs").suspend()
                columns.append(measure(Path(name), stack, *size))
            finally:
                stack.stop()
    header = ["", *(f"{rows:,} rows, {fixes:,} fixes" for rows, fixes in SIZES)]
    print_table(header, [[name, *(each[name] for each in columns)] for name in columns[0]])
