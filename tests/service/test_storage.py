import threading
import time
from unittest.mock import patch

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from banksman.core.site.hazard_spec import HazardSpec, parse_feature
from banksman.core.snapshot import DeviceSnapshot, Snapshot
from banksman.core.tracking.fixes import Fix
from banksman.server.jobs.late_fixes import evaluate_late_fixes
from banksman.server.messages import Post, ReceivedFix
from banksman.server.storage import alerts, devices, exchange, fixes, hazards, leases, schema, sites
from banksman.server.storage.database import Database
from banksman.server.storage.postgis import MAP_COLUMN
from banksman.server.storage.snapshots import save_snapshot
from banksman.server.worker.live import LiveLoop
from tests.support.programs import wait_for
from tests.support.stack import feature, lon_lat


def add_site(database):
    with database.writing() as connection:
        site = sites.create_site(connection, sites.NewSite(name="Yard", lat=52, lon=5))
        hazards.create_hazard(connection, site.id, parse_feature(feature("Pit", "Point", [5, 52])))
        return site.id, devices.create_device(connection, site.id, "w17")[0]


def post_fix_inside(database, batch_id, site_id, device_id):
    fix = ReceivedFix(device_id, time.time(), time.time(), 5.0, 52.0)
    with database.writing() as connection:
        exchange.post_batches(connection, {batch_id: (site_id, Post([fix]))})


def verdict(loop, database, batch_id):
    def answered():
        loop.turn()
        with database.reading() as connection:
            return exchange.read_verdicts(connection, [batch_id])

    return wait_for(answered)[batch_id]


@pytest.mark.filterwarnings("ignore:Did not recognize type")
def test_the_migrations_make_the_tables_that_the_code_expects(database):
    def ours(name, kind, _):
        return name != "spatial_ref_sys" and MAP_COLUMN not in (name or "").split("_")

    with database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": ours})
        assert compare_metadata(context, schema.metadata) == []


def test_hazards_and_alerts_answer_spatial_queries(store, stack, site):
    if store == "sqlite":
        pytest.skip("PostGIS is PostgreSQL's")
    site.admin.post(
        f"{site.path}/hazards", feature("Pit", "Polygon", [lon_lat(0, 20, 20 + 20j, 20j, 0)])
    )
    site.phone().stand_at(5 + 5j)
    query = """
        SELECT ST_Contains(h.geom, a.geom), round(ST_Area(h.geom::geography))
        FROM alerts a JOIN hazard_versions h
        ON (h.hazard_id, h.version) = (a.hazard_id, a.hazard_version)
        WHERE a.site_id = :site
    """
    with Database(stack.settings).reading() as connection:
        assert connection.execute(sa.text(query), {"site": site.id}).all() == [(True, 400)]


def test_a_worker_that_slept_through_its_lease_writes_nothing(database):
    site_id, device_id = add_site(database)
    sleeper, successor = (LiveLoop(database, threading.Event()) for _ in range(2))
    sleeper.turn()
    post_fix_inside(database, 1, site_id, device_id)
    with database.writing() as connection:
        [batch] = exchange.read_batches(connection, sleeper._owner)
        connection.execute(schema.leases.update().values(expires_s=0))
    assert verdict(successor, database, 1)[device_id].alerts[0].level == "danger"
    with pytest.raises(leases.LeaseLostError):
        sleeper._runners[site_id].evaluate([batch])
    with database.reading() as connection:
        [alert] = alerts.with_events(connection, alerts.open_alerts(connection, site_id))
    assert len(alert.events) == 1


def test_a_machine_last_seen_long_ago_is_still_a_hazard_after_a_takeover(database):
    site_id, worker_id = add_site(database)
    with database.writing() as connection:
        machine_id, _ = devices.create_device(
            connection, site_id, "Dumper", HazardSpec(name="Dumper")
        )
        yesterday_s = time.time() - 86_400
        parked = DeviceSnapshot(id=machine_id, fix=Fix(machine_id, yesterday_s, yesterday_s, 3j))
        save_snapshot(connection, site_id, Snapshot(now_s=yesterday_s, devices=[parked]), 0)
    post_fix_inside(database, 1, site_id, worker_id)
    heard = verdict(LiveLoop(database, threading.Event()), database, 1)[worker_id].alerts
    assert {(a.hazard, a.machine_silent) for a in heard} == {("Pit", False), ("Dumper", True)}


def test_a_poisonous_batch_or_broken_site_stops_nothing_else(database):
    poisoned, broken, sound = (add_site(database) for _ in range(3))
    with database.writing() as connection:
        sites.update_site(connection, broken[0], model="gone")
        row = {"batch_id": 1, "site_id": poisoned[0], "received_s": time.time(), "post": b"junk"}
        connection.execute(schema.inbox.insert().values(row))
    loop = LiveLoop(database, threading.Event())
    assert verdict(loop, database, 1) == {}
    for batch_id, (site_id, device_id) in enumerate([sound, poisoned], 2):
        post_fix_inside(database, batch_id, site_id, device_id)
        assert verdict(loop, database, batch_id)[device_id].alerts[0].level == "danger"


def test_fixes_that_a_slow_engine_drops_are_an_outage_and_are_evaluated_later(database):
    site_id, device_id = add_site(database)
    loop = LiveLoop(database, threading.Event())
    wait_for(lambda: loop.turn() and site_id in loop._runners)
    then_s = time.time() - 30
    with database.writing() as connection:
        for number in range(3):
            fix = ReceivedFix(device_id, then_s + number, then_s + number - 0.2, 5.0, 52.0)
            fixes.store_fixes(connection, [(fix, fix.time_s)])
            exchange.post_batches(connection, {number: (site_id, Post([fix]))})

    def outages():
        loop.turn()
        with database.reading() as connection:
            return sites.list_site_events(connection, site_id, None, 9)

    [outage] = wait_for(outages)
    assert outage.started_at.timestamp() == pytest.approx(then_s, abs=0.01)
    with patch("time.time", return_value=time.time() + 10):
        evaluate_late_fixes(database)
    with database.reading() as connection:
        [alert] = alerts.find_alerts(connection, site_id, alerts.AlertFilter(), None, 9)
    assert (alert.is_late, alert.level) == (True, "danger")
