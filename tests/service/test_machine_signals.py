"""Facing, reversing and ignition, from each way in to each way out."""

import asyncio
import csv
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy as np
import pytest

from banksman.core.monitor import SiteMonitor
from banksman.core.site.hazard_spec import HazardSpec
from banksman.core.tracking.fixes import Fix
from banksman.formats.tracks import read_tracks
from banksman.server.jobs.late_fixes import evaluate_late_fixes
from banksman.server.messages import Post, ReceivedFix
from banksman.server.storage import devices, exchange, fixes, late, leases, sites
from banksman.server.worker.layout import Layout
from banksman.server.worker.site_runner import SiteRunner
from banksman.server.worker.take_over import restored_monitor
from banksman.simulator.phones import play_against
from tests.support.floors import Floor
from tests.support.stack import Client, fix_at

TOLD = {"facing": 90.0, "reversing": True, "ignition": False}


def signals_of(admin, device_id):
    listed = admin.get(f"devices/{device_id}/fixes")["items"]
    return [{name: fix[name] for name in TOLD} for fix in listed]


@pytest.mark.parametrize("count", [1, 60], ids=["as rows", "packed"])
def test_signals_are_listed_replayed_and_exported(site, count):
    dumper, then_s = site.phone("Dumper", "machine"), time.time() - 100
    told = [fix_at(0, then_s + n / 10, **TOLD) for n in range(count)]
    dumper.post("fixes", [*told, fix_at(0, then_s + 7)])
    assert signals_of(site.admin, dumper.id) == [TOLD] * count + [dict.fromkeys(TOLD)]

    replay = site.admin.get(f"{site.path}/replay", at=datetime.fromtimestamp(then_s, UTC))
    assert [fix[4] for fix in replay["devices"][0]["fixes"]] == [90] * count + [None]
    header, *rows = csv.reader(
        site.admin.send("POST", f"{site.path}/tracks/export", {}).text.splitlines()
    )
    assert (header[-3:], rows[0][-3:], rows[-1][-3:]) == ([*TOLD], ["90", "1", "0"], [""] * 3)
    held = site.admin.post(f"devices/{dumper.id}/export")
    assert held["fix_columns"][-3:] == ["facing_deg", "reversing", "ignition"]
    assert held["fixes"][0][-3:] == [90, 1, 0]


def test_a_garbled_signal_costs_no_fix(site):
    dumper = site.phone("Dumper", "machine")
    reply = dumper.stand_at(0, facing="east", reversing={"gear": -1}, ignition="on")
    assert (reply["accepted"], reply["rejected"]) == (1, [])
    assert signals_of(site.admin, dumper.id) == [dict.fromkeys(TOLD) | {"ignition": True}]


def test_a_gateway_keeps_a_fix_with_a_garbled_signal(stack):
    floor = Floor(stack.admin)
    fix = {"track": "truck", "kind": "machine", "t": time.time(), "x": 1, "y": 2}
    assert floor.gateway().report(fix | TOLD | {"ignition": 7})["rejected"] == []
    [truck] = floor.admin.get(f"{floor.path}/devices")["items"]
    assert signals_of(floor.admin, truck["id"]) == [TOLD | {"ignition": None}]


def test_a_tracker_sends_signals_in_its_query(stack, site):
    dumper = site.phone("Dumper", "machine")
    query = "lat=52&lon=5&heading=270&facing=90&reversing=1&ignition=false"
    Client(stack.url, None).send("GET", f"/in/traccar/{dumper.token}?{query}")
    assert signals_of(site.admin, dumper.id) == [TOLD]


@pytest.mark.parametrize("position", ["lat,lon", "x,y"])
def test_simulated_phones_and_gateways_post_signals(stack, tmp_path, position):
    path = tmp_path / "dumper.csv"
    path.write_text(f"t,{position},facing,reversing,ignition\n0,52,5,90,1,0\n0.5,52,5,,,\n")
    tracks = read_tracks(path, "machine")
    playing = play_against(stack.url, stack.admin.token, "Yard", tracks, [], print)
    with ThreadPoolExecutor() as pool:  # the browser's event loop may have this thread
        played = pool.submit(asyncio.run, playing).result()
    [dumper] = stack.admin.get(f"sites/{played.site_id}/devices")["items"]
    assert signals_of(stack.admin, dumper["id"]) == [TOLD, dict.fromkeys(TOLD)]


@pytest.mark.parametrize("way", ["live", "late", "restarted"])
def test_signals_reach_the_monitor(database, monkeypatch, way):
    stepped, step, now_s = [], SiteMonitor.step, time.time()

    def noting(monitor, inputs, *rest, **options):
        stepped.extend(each for each in inputs if isinstance(each, Fix))
        return step(monitor, inputs, *rest, **options)

    monkeypatch.setattr(SiteMonitor, "step", noting)
    with database.writing() as connection:
        site = sites.create_site(connection, sites.NewSite(name="Yard", lat=52, lon=5)).id
        dumper, _ = devices.create_device(connection, site, "Dumper", HazardSpec(name="Dumper"))
        lease, _ = leases.claim(connection, "owner", site)
    runner = SiteRunner(database, lease)
    received_s, time_s = (now_s - 30, now_s - 60) if way == "late" else (now_s, now_s)
    fix = ReceivedFix(dumper, received_s, time_s, 5.0, 52.0, 1.0, 2.0, 270.0, *TOLD.values())
    with database.writing() as connection:
        fixes.store_fixes(connection, [(fix, time_s)])
        if way == "live":
            exchange.post_batches(connection, {1: (site, Post([fix]))})
        elif way == "late":
            late.queue_spans(connection, [late.LateSpan(site, dumper, time_s, time_s, received_s)])
        batches = exchange.read_batches(connection, "owner")
    if way == "live":
        runner.evaluate(batches)
    elif way == "late":
        evaluate_late_fixes(database)
    else:
        with database.frozen() as connection:
            monitor, _ = restored_monitor(connection, Layout.load(connection, site), now_s + 1)
        stepped.append(monitor.devices[dumper].fix)
    seen = stepped[-1]
    np.testing.assert_allclose(
        [seen.heading, seen.facing, seen.reversing, seen.ignition], [-1, 1, 1, 0], atol=1e-9
    )
