"""History as files, written a piece at a time so that any size can be sent."""

import csv
import io
from collections.abc import Iterable, Iterator
from datetime import datetime
from operator import attrgetter
from typing import Any

import msgspec

from banksman.core.tracking.fixes import SIGNAL_COLUMNS
from banksman.formats.csv_output import as_text
from banksman.server.review.positions import titled
from banksman.server.review.shown_alerts import shown_alerts
from banksman.server.storage import actions, alerts, attendance, devices, fixes
from banksman.server.storage.alerts import AlertFilter, StoredAlert
from banksman.server.storage.database import Database
from banksman.server.storage.sites import Site

_AT_ONCE = 500
_COLUMNS = [
    "id",
    "started_at",
    "ended_at",
    "device",
    "hazard",
    "level",
    "heard_level",
    "exemption",
    "outcome",
    "is_late",
    "review",
    "y",
    "x",
    "closest_m",
    "closing_mps",
    "is_uncertain",
    "is_near_miss",
]
_FIX_COLUMNS = [fixes.RECEIVED, *fixes.MEASURED, fixes.DEVICE_TIME, *fixes.SIGNALS]
_cells_of = attrgetter(*_COLUMNS)
_encode = msgspec.json.encode


def alerts_as_csv(database: Database, site: Site, wanted: AlertFilter) -> Iterator[str]:
    # Without the byte-order mark, Excel garbles accented names.
    yield "\N{BYTE ORDER MARK}" + ",".join(titled(_COLUMNS, site.crs)) + "\r\n"
    for page in _pages(database, site.id, wanted):
        text = io.StringIO()
        rows = (_row(alert, site).values() for alert in page)
        csv.writer(text).writerows(
            [as_text(c) if isinstance(c, str) else c for c in row] for row in rows
        )
        yield text.getvalue()


def alerts_as_geojson(database: Database, site: Site, wanted: AlertFilter) -> Iterator[bytes]:
    def feature(alert: StoredAlert) -> dict[str, Any]:
        point = {"type": "Point", "coordinates": [alert.x, alert.y]}
        return {"type": "Feature", "geometry": point, "properties": _row(alert, site)}

    yield b'{"type":"FeatureCollection","features":'
    yield from _json_list(list(map(feature, page)) for page in _pages(database, site.id, wanted))
    yield b"}"


def tracks_as_csv(database: Database, site: Site, start_s: float, end_s: float) -> Iterator[str]:
    columns = ["track", "kind", "t", "y", "x", "accuracy", "speed", "bearing", *SIGNAL_COLUMNS]
    yield ",".join(titled(columns, site.crs)) + "\n"
    with database.reading() as connection:
        for device in devices.list_devices(connection, site.id, retired_too=True):
            line = f"{device.id},{device.kind},%.3f,%.8f,%.8f,%g,%g,%g,%g,%g,%g\n"
            for hour in fixes.walk_fixes(connection, device.id, start_s, end_s):
                rows = hour[:, fixes.AS_TRACK].tolist()
                yield "".join(line % tuple(row) for row in rows).replace("nan", "")


def device_as_json(database: Database, site: Site, device_id: int) -> Iterator[bytes]:
    """All that is held about one device. Times that are numbers are Unix seconds."""
    with database.reading() as connection:
        device = msgspec.convert(
            devices.get_device(connection, device_id), devices.Device, from_attributes=True
        )
        record = {
            "device": msgspec.structs.replace(
                device, name=devices.real_name(connection, device_id)
            ),
            "risk_factor_m": devices.risk_factor_of(connection, device_id).mu_m,
            "shifts": attendance.shifts_of(connection, device_id),
            "actions": actions.actions_of(connection, device_id),
            "coverage": attendance.coverage_between(connection, [device_id], 0.0, 1e10),
            "fix_columns": titled((fixes.COLUMNS[each] for each in _FIX_COLUMNS), site.crs),
        }
        yield _encode(record)[:-1] + b',"fixes":'
        hours = fixes.walk_fixes(connection, device_id, 0.0, 1e10)
        yield from _json_list(rows[:, _FIX_COLUMNS].tolist() for rows in hours)
        yield b',"alerts":'
        pages = _pages(database, site.id, AlertFilter(device_id=device_id))
        yield from _json_list(
            shown_alerts(site.crs, alerts.with_events(connection, page)) for page in pages
        )
    yield b"}"


def _pages(database: Database, site_id: int, wanted: AlertFilter) -> Iterator[list[StoredAlert]]:
    after = None
    while True:
        with database.reading() as connection:
            page = alerts.find_alerts(connection, site_id, wanted, after, _AT_ONCE)
        if not page:
            return
        after = alerts.place_of(page[-1], wanted.sort)
        yield page


def _row(alert: StoredAlert, site: Site) -> dict[str, Any]:
    values = zip(titled(_COLUMNS, site.crs), _cells_of(alert), strict=True)
    return {
        k: v.astimezone(site.zone).isoformat(timespec="seconds") if isinstance(v, datetime) else v
        for k, v in values
    }


def _json_list(pieces: Iterable[list[Any]]) -> Iterator[bytes]:
    separator = b""
    yield b"["
    for piece in filter(None, pieces):
        yield separator + _encode(piece)[1:-1]
        separator = b","
    yield b"]"
