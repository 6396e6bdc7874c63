"""Geometry columns for users' own SQL. Banksman itself never reads them.

Triggers fill them, so the code that writes rows is the same with and without PostGIS. A generated
column could not look up the site's coordinate system.
"""

import logging
from typing import NamedTuple

import sqlalchemy as sa

from banksman.core.geometry.frame import LOCAL, WGS84

_log = logging.getLogger(__name__)

# A row has one or the other, so a floor's metres are never taken for degrees.
MAP_COLUMN = "geom"
FLOOR_COLUMN = "floor_geom"


class _Source(NamedTuple):
    """SQL, in which NEW is the row."""

    columns: str
    shape: str
    site_id: str


_POINT = "ST_MakePoint(NEW.x, NEW.y)"
_SOURCES = {
    "hazard_versions": _Source(
        "geometry",
        "ST_GeomFromGeoJSON(NEW.geometry)",
        "SELECT site_id FROM hazards WHERE id = NEW.hazard_id",
    ),
    "alerts": _Source("x, y", _POINT, "NEW.site_id"),
    "alert_events": _Source("x, y", _POINT, "SELECT site_id FROM alerts WHERE id = NEW.alert_id"),
}


def add_geometry_columns(connection: sa.Connection) -> None:
    """Apart from the migrations, so that PostGIS can be installed at any time."""
    if not _enable_postgis(connection):
        return
    for table, source in _SOURCES.items():
        present = set(connection.exec_driver_sql(f"SELECT * FROM {table} LIMIT 0").keys())
        missing = {
            column: srid
            for column, srid in [(MAP_COLUMN, 4326), (FLOOR_COLUMN, 0)]
            if column not in present
        }
        if missing:
            _add_columns(connection, table, source, missing)


def _enable_postgis(connection: sa.Connection) -> bool:
    try:
        with connection.begin_nested():
            connection.exec_driver_sql("CREATE EXTENSION IF NOT EXISTS postgis")
    except sa.exc.DBAPIError as error:
        _log.info("Going on without PostGIS: %s", str(error.orig).splitlines()[0])
        return False
    return True


def _add_columns(
    connection: sa.Connection, table: str, source: _Source, srids: dict[str, int]
) -> None:
    run = connection.exec_driver_sql
    crs = f"(SELECT crs FROM sites WHERE id = ({source.site_id}))"
    for column, srid in srids.items():
        run(f"ALTER TABLE {table} ADD COLUMN {column} geometry(Geometry, {srid})")
    # The trigger names the geometry columns, so that it goes with them if PostGIS is dropped.
    run(f"""
        CREATE OR REPLACE FUNCTION locate_{table}() RETURNS trigger
        LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
        DECLARE
            site_crs text := {crs};
            shape geometry := {source.shape};
        BEGIN
            NEW.{MAP_COLUMN} := CASE site_crs WHEN '{WGS84}' THEN ST_SetSRID(shape, 4326) END;
            NEW.{FLOOR_COLUMN} := CASE site_crs WHEN '{LOCAL}' THEN ST_SetSRID(shape, 0) END;
            RETURN NEW;
        END $$;
        CREATE TRIGGER locate
        BEFORE INSERT OR UPDATE OF {source.columns}, {MAP_COLUMN}, {FLOOR_COLUMN} ON {table}
        FOR EACH ROW EXECUTE FUNCTION locate_{table}()
    """)
    # Touching a row fills both columns. Map sites' rows are left alone if they have theirs.
    which = "" if MAP_COLUMN in srids else f"WHERE {crs} = '{LOCAL}'"
    run(f"UPDATE {table} AS NEW SET {FLOOR_COLUMN} = NULL {which}")
    for column in srids:
        run(f"CREATE INDEX ON {table} USING gist ({column})")
