"""A database that release 0.1.0 wrote, at schema 0001, and that release's replies about it.

Site 1, YARD, is on the map at 52 N, 5 E. Site 2, HALL, is a floor. Both keep tracks for one day.
WALKER and TAG each crossed a hazard two days before, of which only the alert and its clip are left,
and an hour before, which is a packed block. The last minute's fixes are rows.

The times are fixed, so a running service would soon end the pause and prune the tracks.
"""

import base64
import json
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from unittest.mock import patch

import sqlalchemy as sa
from alembic import command

from banksman.server.storage import tokens
from banksman.server.storage.database import Database
from banksman.server.storage.migrate import alembic_config
from banksman.server.web.app import create_app

_FOLDER = Path(__file__).parents[1] / "fixtures" / "release_0_1_0"

# When the replies were given: a minute after the last fix.
ASKED_S = 1_799_077_525
YARD, HALL = 1, 2
# OPERATOR is aboard DUMPER, which has no tracker. FORMER_OPERATOR has left ROLLER parked.
WALKER, PERMITTED, OPERATOR, FORMER_OPERATOR, PAUSED, GONE_HOME, DUMPER, ROLLER = range(1, 9)
# The tracks of the hall's gateway.
TAG, FORKLIFT = 9, 10
# PIT has two versions. PERMITTED may enter TRENCH. WALKER is in PIT, and TAG in ROBOT_CELL.
PIT, TRENCH, PRESS, ROBOT_CELL, DUMPER_ZONE, ROLLER_ZONE, FORKLIFT_ZONE = range(1, 8)

_POINT = "ST_MakePoint(lon, lat)"
_GEOMETRIES = {
    "hazard_versions": "ST_GeomFromGeoJSON(geometry)",
    "alerts": _POINT,
    "alert_events": _POINT,
}


def released_rows():
    """By table, parents first. Times are ISO 8601, and bytes are Base64."""
    tables = {}
    for table, row in _read("rows.jsonl"):
        tables.setdefault(table, []).append(row)
    return tables


def released_replies():
    """Each has `method`, `path`, `reply`, and the `device_id` that asked, unless an admin did."""
    return _read("replies.jsonl")


def load_released(settings, postgis=True):
    """Fill an empty database, and leave it at schema 0001."""
    database = Database(settings)
    with database.migrating() as connection:
        command.upgrade(alembic_config(connection), "0001")
        tables = sa.MetaData()
        tables.reflect(connection)
        for name, rows in released_rows().items():
            table = tables.tables[name]
            for row in rows:
                values = {key: _decoded(value, table.c[key].type) for key, value in row.items()}
                connection.execute(table.insert().values(values))
            if database.is_postgresql and table.autoincrement_column is not None:
                serial = table.autoincrement_column
                sequence = sa.func.pg_get_serial_sequence(name, serial.name)
                connection.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))
        if database.is_postgresql and postgis:
            _add_released_geometry(connection)
    database.engine.dispose()


@contextmanager
def asking(database):
    """Gives `ask(path, method, device_id)`, which calls the API at ASKED_S. No job runs."""
    app = create_app(database.settings)
    services = app.extensions["banksman"]

    def ask(path, method="GET", device_id=None):
        with database.writing() as connection:
            token = tokens.issue_token(connection, **{"device_id": device_id} if device_id else {})
        with patch("time.time", return_value=ASKED_S):
            response = app.test_client().open(
                f"/api/v1/{path}",
                method=method,
                headers={"Authorization": f"Bearer {token}"},
                json=None if method == "GET" else {},
            )
            return response.json if response.is_json else response.text

    try:
        yield ask
    finally:
        services.batcher.stop()
        services.database.engine.dispose()


def _read(name):
    return list(map(json.loads, (_FOLDER / name).read_text().splitlines()))


def _decoded(value, kind):
    if value is None:
        return sa.null()  # a JSON column would take None for JSON's null
    if isinstance(kind, sa.DateTime):
        return datetime.fromisoformat(value)
    return base64.b64decode(value) if kind.python_type is bytes else value


def _add_released_geometry(connection):
    connection.exec_driver_sql("CREATE EXTENSION postgis")
    for table, shape in _GEOMETRIES.items():
        connection.exec_driver_sql(
            f"ALTER TABLE {table} ADD COLUMN geom geometry(Geometry, 4326) "
            f"GENERATED ALWAYS AS (ST_SetSRID({shape}, 4326)) STORED; "
            f"CREATE INDEX ON {table} USING gist (geom)"
        )
