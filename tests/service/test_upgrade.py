"""Data that release 0.1.0 wrote, under this one."""

import re
import subprocess
from unittest.mock import patch

import pytest
import sqlalchemy as sa

from banksman.core.device import is_parked
from banksman.server.settings import Settings
from banksman.server.storage import schema
from banksman.server.storage.database import Database
from banksman.server.storage.migrate import migrated
from banksman.server.worker.layout import Layout
from banksman.server.worker.take_over import restored_monitor
from tests.support import released
from tests.support.released import HALL, YARD, asking, load_released
from tests.support.scenes import Reply, fix
from tests.support.stack import BANKSMAN, clean_environment

RENAMED = {"rides": "actions", "snapshots": "device_views"}
NEW_FIELDS = {"actions", "crs", "facing_deg", "left_at", "muted", "ride_ended", "sensor"}
NEW_FIELDS |= {"facing", "reversing", "ignition"}
NEW_FIELDS |= {"closest_m", "closing_mps", "is_uncertain", "is_near_miss", "near_misses"}


@pytest.fixture
def settings(request, store, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if store == "postgresql" else ""
    return Settings(data_dir=str(tmp_path), database_url=url)


@pytest.fixture
def postgis_settings(postgres, tmp_path):
    return Settings(data_dir=str(tmp_path), database_url=postgres.new_database())


def without_new_columns(table):
    """They come last, and are empty in old rows."""
    header, ending, rows = re.split(r"(\r?\n)", table, maxsplit=1)
    titles = header.split(",")
    count = len(NEW_FIELDS.intersection(titles))
    return ",".join(titles[:-count]) + ending + rows.replace("," * count + ending, ending)


def without_new_places(holder):
    """A fix that is a list has its new values last: a replay's one, or an export's three."""
    count = 3 if "fix_columns" in holder else 1
    assert all(fix[-count:] == [None] * count for fix in holder["fixes"])
    shortened = {"fixes": [fix[:-count] for fix in holder["fixes"]]}
    if "fix_columns" in holder:
        shortened["fix_columns"] = holder["fix_columns"][:-count]
    return holder | shortened


def without_new_fields(reply):
    if isinstance(reply, dict):
        reply = without_new_places(reply) if "fixes" in reply else reply
        return {
            key: without_new_fields(each) for key, each in reply.items() if key not in NEW_FIELDS
        }
    return list(map(without_new_fields, reply)) if isinstance(reply, list) else reply


def assert_reads_back_whole(database):
    with database.reading() as connection:
        for name, rows in released.released_rows().items():
            count = sa.select(sa.func.count()).select_from(
                schema.metadata.tables[RENAMED.get(name, name)]
            )
            if name == "rides":
                count = count.where(schema.actions.c.kind.in_(["board", "leave"]))
            assert connection.scalar(count) == len(rows), name
    with asking(database) as ask:
        for each in released.released_replies():
            reply = ask(each["path"], each["method"], each["device_id"])
            reply = without_new_columns(reply) if isinstance(reply, str) else reply
            assert without_new_fields(reply) == each["reply"], each["path"]


def assert_each_row_is_in_its_own_coordinate_system(database):
    """The hall's robot cell is at x 5, y 52: as degrees, that would be in the yard."""
    tables = {
        "alerts": "alerts t",
        "alert_events": "alert_events t JOIN alerts a ON a.id = alert_id",
        "hazard_versions": "hazard_versions t JOIN hazards h ON h.id = hazard_id",
    }
    with database.reading() as connection:
        run = connection.exec_driver_sql
        for name, joined in tables.items():
            shaped = "WHERE geometry IS NOT NULL" if name == "hazard_versions" else ""
            srids = f"SELECT site_id, ST_SRID(t.geom), ST_SRID(t.floor_geom) FROM {joined} {shaped}"
            assert set(run(srids)) == {(YARD, 4326, None), (HALL, None, 0)}, name
            indexes = f"SELECT count(*) FROM pg_indexes WHERE indexname LIKE '{name}%%geom_idx'"
            assert run(indexes).scalar() == 2
        near = "ST_DWithin(geom::geography, ST_Point(5, 52)::geography, 50)"
        assert set(run(f"SELECT device_id FROM alerts WHERE {near}")) == {(released.WALKER,)}
        inside = """
            SELECT a.device_id, h.hazard_id, ST_X(a.floor_geom), ST_Area(h.floor_geom)
            FROM alerts a JOIN hazard_versions h ON ST_Contains(h.floor_geom, a.floor_geom)
        """
        assert run(inside).all() == [(released.TAG, released.ROBOT_CELL, 5, 4)]


def test_a_released_database_gives_the_released_replies(settings):
    load_released(settings)
    with migrated(settings) as database:
        assert_reads_back_whole(database)


def test_a_monitor_carries_on_from_a_released_database(settings):
    load_released(settings)
    now_s = released.ASKED_S
    with (
        patch("time.time", return_value=now_s),
        migrated(settings) as database,
        database.frozen() as connection,
    ):
        yard, hall = (Layout.load(connection, site) for site in (YARD, HALL))
        monitor, _ = restored_monitor(connection, yard, now_s)
    assert (yard.site.crs, hall.site.crs) == ("EPSG:4326", "local")
    assert {each.grade for each in yard.profiles.values()} == {"phone"}
    assert {each.grade for each in hall.profiles.values()} == {"precise"}
    assert yard.rules.permits == {(released.PERMITTED, released.TRENCH)}

    def after_a_fix(device, position):
        monitor.step([fix(device, monitor.now_s + 1, position)], monitor.now_s + 1)
        return Reply.of(monitor.state(device, monitor.now_s), 0)

    assert Reply.of(monitor.state(released.WALKER, now_s), 0).alarms == {"Pit": "danger"}
    [in_the_pit] = monitor.devices[released.WALKER].alerts.values()
    assert in_the_pit.is_near_miss  # supervisors were asked then, and must not be again
    assert after_a_fix(released.PAUSED, 0).reason == "paused"
    dumper, roller = (monitor.devices[each] for each in (released.DUMPER, released.ROLLER))
    assert after_a_fix(released.OPERATOR, dumper.fix.position).mutes == [("riding", None)]
    assert after_a_fix(released.PERMITTED, roller.fix.position).alarms == {"Roller": "danger"}
    assert (is_parked(roller), is_parked(dumper)) == (True, False)
    assert monitor.devices[released.GONE_HOME].shift is None


def test_a_released_backup_is_restored(store, settings, tmp_path):
    backup = tmp_path / "backup"
    load_released(Settings(data_dir=str(tmp_path), database_url=f"sqlite:///{backup}"))
    environment = clean_environment() | settings.as_environment()
    subprocess.run([*BANKSMAN, "restore", backup], env=environment, check=True)
    with migrated(settings) as database:
        assert_reads_back_whole(database)
        if store == "postgresql":
            assert_each_row_is_in_its_own_coordinate_system(database)


@pytest.mark.parametrize("had_postgis", [True, False])
def test_a_floor_is_not_labelled_as_degrees(postgis_settings, had_postgis):
    load_released(postgis_settings, had_postgis)
    with migrated(postgis_settings) as database:
        assert_each_row_is_in_its_own_coordinate_system(database)


def test_no_table_is_rewritten_and_a_users_view_survives(postgis_settings):
    load_released(postgis_settings)
    files = "SELECT relname, relfilenode FROM pg_class WHERE relkind = 'r'"
    before = Database(postgis_settings)
    with before.writing() as connection:
        run = connection.exec_driver_sql
        run(f"CREATE VIEW mine AS SELECT id, lat, lon, geom FROM alerts WHERE site_id = {YARD}")
        expected = (
            {each for each in run(files) if each[0] not in RENAMED},
            set(run("SELECT * FROM mine")),
        )
    before.engine.dispose()
    with migrated(postgis_settings) as database, database.reading() as connection:
        run = connection.exec_driver_sql
        assert set(run(files)) >= expected[0]
        assert set(run("SELECT * FROM mine")) == expected[1]


def test_postgis_can_be_dropped_and_installed_again(postgis_settings):
    load_released(postgis_settings)
    move = schema.alerts.update().filter_by(device_id=released.OPERATOR).values(x=6.0)
    with migrated(postgis_settings) as database, database.writing() as connection:
        connection.exec_driver_sql("DROP EXTENSION postgis CASCADE")
        assert connection.execute(move).rowcount == 1
    with migrated(postgis_settings) as database:
        assert_each_row_is_in_its_own_coordinate_system(database)
        with database.writing() as connection:
            moved = move.values(x=7.0).returning(sa.literal_column("ST_X(geom)"))
            assert connection.scalar(moved) == 7
