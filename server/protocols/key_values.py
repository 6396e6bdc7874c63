"""Apps that send one fix as a query string or a form: Traccar Client, OsmAnd and GPSLogger."""

import math
import time
from collections.abc import Mapping
from typing import Any

from banksman.core.tracking.fixes import SIGNAL_COLUMNS
from banksman.server.ingest.parsing import Upload

MPS_PER_KNOT = 1852 / 3600


def parse_key_values(app: str, given: Mapping[str, str], mps_per_speed_unit: float = 1.0) -> Upload:
    """A request with no position is a heartbeat. Keys that we do not know are passed over."""

    def first(*names: str) -> str | None:
        return next((given[name] for name in names if given.get(name)), None)

    upload = Upload(app, is_sos=given.get("alarm") == "sos")
    lat, _, lon = given.get("location", "").partition(",")
    position = {"lat": first("lat") or lat, "lon": first("lon") or lon}
    if not any(position.values()):
        return upload
    speed, bearing = number(first("speed", "spd")), number(first("bearing", "heading", "dir"))
    if not speed and not bearing:
        speed = bearing = None  # these apps send zeros for what they do not know
    # An offset's unescaped plus sign arrives as a space.
    stamp = (first("time", "timestamp") or str(time.time())).strip()
    measured = {
        "t": stamp.replace(" ", "+") if "T" in stamp else stamp,
        "accuracy": number(first("accuracy", "acc")),
        "speed": speed and speed * mps_per_speed_unit,
        "bearing": bearing,
        "battery_percent": number(first("batt")),
    }
    signals = {name: given[name] for name in SIGNAL_COLUMNS if name in given}
    upload.add(position | measured | signals)
    return upload


def number(given: Any, scale: float = 1.0) -> float | None:
    """A garbled detail must not cost its fix."""
    try:
        value = float(given) * scale
    except (TypeError, ValueError, OverflowError):
        return None
    return value if math.isfinite(value) else None


def member(given: Any, *path: str) -> Any:
    """A value deep in JSON, or None if the way to it is not there."""
    for name in path:
        given = given.get(name) if isinstance(given, dict) else None
    return given
