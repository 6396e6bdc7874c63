"""How close and how fast: from a monitor's events to the history, the reports and the replies."""

import csv
import time

import msgspec
import pytest
from playwright.sync_api import expect

from banksman.core.alerting.alerts import Closest, Event, Evidence
from banksman.core.alerting.policy import Level
from banksman.core.site.hazard_spec import HazardSpec
from banksman.server.ingest.parsing import Upload
from banksman.server.protocols.owntracks import OwnTracksReplies
from banksman.server.storage import alerts, devices, schema, sites
from banksman.server.storage.database import Database
from banksman.server.worker.alert_rows import store_events
from banksman.server.worker.layout import Layout
from banksman.server.worker.replies import verdict_for
from banksman.server.worker.take_over import restored_monitor

FIELDS = ["closest_m", "closing_mps", "is_uncertain", "is_near_miss"]
# Oldest first. An alert with None is from before these were recorded.
APPROACHES = {
    "old": (Level.DANGER, None, False),
    "deep": (Level.DANGER, Closest(-3.004, 1.4), True),
    "edge": (Level.DANGER, Closest(-0.5, 0.2, is_uncertain=True), False),
    "fast": (Level.WARNING, Closest(2.0, 6.0), False),
    "twin": (Level.WARNING, Closest(2.0, 6.0), False),
    "unmeasured": (Level.WARNING, Closest(), False),
}


def approach(device, hazard, start_s, level, closest, is_near_miss):
    """Its three events: it opens, comes closer at the same level, and ends."""
    opened = Event(
        alert_id=f"{device}-{hazard.id}-{round(start_s * 1000)}",
        device=device,
        hazard=hazard,
        time_s=start_s,
        before=Level.CLEAR,
        level=level,
        heard_before=Level.CLEAR,
        heard=level,
        heard_peak=level,
        mute=None,
        is_new_peak=True,
        outcome=None,
        evidence=Evidence(forecast=[0j], clearance_m=-0.1, probability=1.0),
        ending=None,
        seen_s=start_s,
        closest=Closest(),
        is_near_miss=False,
        is_reported=False,
    )
    closer = opened._replace(time_s=start_s + 1, before=level, heard_before=level)
    closer = closer._replace(is_new_peak=False, closest=closest, is_near_miss=is_near_miss)
    outcome = "entered" if level is Level.DANGER else "no_entry"
    ended = closer._replace(time_s=start_s + 2, level=Level.CLEAR, heard=Level.CLEAR)
    return [opened, closer, ended._replace(outcome=outcome)]


@pytest.fixture
def history(stack, site):
    """The ids of the alerts, by the names of their devices."""
    hazard_id, ids = site.circle()["id"], {}
    phones = {name: site.phone(name).id for name in APPROACHES}
    with Database(stack.settings).writing() as connection:
        layout, start_s = Layout.load(connection, site.id), time.time() - 60
        for number, (name, (level, closest, is_near_miss)) in enumerate(APPROACHES.items()):
            who = phones[name], layout.hazards[hazard_id]
            events = approach(*who, start_s + number, level, closest or Closest(), is_near_miss)
            store_events(connection, layout, events)
            ids[name] = events[0].alert_id
        old = schema.alerts.update().filter_by(id=ids["old"])
        connection.execute(old.values(dict.fromkeys(FIELDS)))
    return ids


def test_severity_is_listed_exported_and_counted(site, history):
    listed = {each["device"]: [each[name] for name in FIELDS] for each in site.alerts()}
    assert listed["deep"] == [-3.0, 1.4, False, True]
    assert listed["edge"] == [-0.5, 0.2, True, False]
    assert listed["unmeasured"] == [None, None, False, False]
    assert listed["old"] == [None] * 4
    assert [each["device"] for each in site.alerts(near_miss=True)] == ["deep", "old"]
    first = site.admin.get(f"{site.path}/alerts", near_miss=True, sort="fastest", limit=1)
    rest = site.alerts(near_miss=True, sort="fastest", cursor=first["next"])
    assert [each["device"] for each in first["items"] + rest] == ["deep", "old"]

    table = site.admin.send("GET", f"{site.path}/alerts.csv?sort=closest").text
    header, first, *rest = csv.reader(table.splitlines())
    assert (header[-4:], first[-4:], len(rest)) == (FIELDS, ["-3.0", "1.4", "False", "True"], 5)
    summary = site.admin.get(f"{site.path}/summary")
    [pit] = summary["noisiest_hazards"]
    assert (summary["period"]["entries"], summary["period"]["near_misses"]) == (3, 2)
    assert (pit["sounded"], pit["entries"], pit["near_misses"]) == (6, 3, 2)


def test_each_sort_pages_through_ties_and_alerts_with_no_measure(site, history):
    orders = {
        "newest": "unmeasured twin fast edge deep old",
        "closest": "deep edge fast twin unmeasured old",
        "fastest": "twin fast deep edge unmeasured old",
    }
    for sort, expected in orders.items():
        for limit in (1, 3, 4):
            found, cursor = [], ""
            while cursor is not None:
                page = site.admin.get(f"{site.path}/alerts", sort=sort, limit=limit, cursor=cursor)
                found, cursor = found + [each["device"] for each in page["items"]], page["next"]
            assert found == expected.split(), (sort, limit)
    newest = site.admin.get(f"{site.path}/alerts", limit=1)["next"]
    refusal = site.admin.send("GET", f"{site.path}/alerts?sort=closest&cursor={newest}")
    assert refusal.json()["field"] == "cursor"


def test_the_console_sorts_filters_and_says_who_was_asked(page, stack, site, history):
    page.set_extra_http_headers(dict(site.admin.headers))
    page.goto(f"{stack.url}/{site.path}/history")
    page.get_by_label("Sort by").select_option("closest")
    page.get_by_label("Near misses only").check()
    page.get_by_role("button", name="Filter").click()
    expect(page.locator("td.n")).to_have_text(["3.0 m inside", "1.4 m/s", "–", "–"])
    for name, sentences in {
        "deep": ["3.0 m inside, closing at up to 1.4 m/s", "supervisors were asked"],
        "edge": ["GPS cannot tell whether they were inside", "Supervisors were not asked"],
        "old": ["was not recorded", "supervisors were asked"],
    }.items():
        page.goto(f"{stack.url}/alerts/{history[name]}")
        for sentence in sentences:
            expect(page.locator("#severity")).to_contain_text(sentence)
        expect(page.locator("td .tag")).to_have_text(["Danger", "Ended"])


def restarted_during_an_alert(database, subject_hazard=None):
    """A monitor, its layout, a dumper, and the alert of someone in that dumper's way."""
    now_s = time.time()
    with database.writing() as connection:
        site = sites.create_site(connection, sites.NewSite(name="Yard", lat=52, lon=5)).id
        dumper, zone = devices.create_device(connection, site, "Dumper", HazardSpec(name="Dumper"))
        subject, _ = devices.create_device(connection, site, "Other", subject_hazard)
        layout, closest = Layout.load(connection, site), Closest(0.75, 2.5, is_uncertain=True)
        events = approach(subject, layout.hazards[zone], now_s - 2, Level.DANGER, closest, True)
        store_events(connection, layout, events[:2])
    with database.frozen() as connection:
        monitor, _ = restored_monitor(connection, layout, now_s)
    [alert] = monitor.devices[subject].alerts.values()
    return monitor, layout, dumper, alert


def test_a_restart_keeps_the_closest_approach(database):
    *_, alert = restarted_during_an_alert(database)
    assert (alert.closest, alert.is_near_miss) == (Closest(0.75, 2.5, is_uncertain=True), True)


@pytest.mark.parametrize(
    ("carried", "who", "kind"),
    [(None, "someone", "worker"), (HazardSpec(name="Roller"), "another machine", "machine")],
)
def test_both_sides_hear_at_once_that_a_machine_reverses(database, carried, who, kind):
    monitor, layout, dumper, alert = restarted_during_an_alert(database, carried)
    replies = OwnTracksReplies()

    def told(device):
        verdict = verdict_for(monitor, layout, device, monitor.now_s)
        return [each["desc"] for each in replies.reply(device, Upload("owntracks"), verdict)]

    assert told(dumper) == [f"DANGER: {who} near Dumper"]
    alert.evidence = msgspec.structs.replace(alert.evidence, is_behind=True)
    assert told(dumper) == [f"DANGER: {who} behind Dumper"]
    assert told(alert.device) == ["DANGER: Dumper reversing"]
    with database.reading() as connection:
        [stalled] = alerts.last_known_alerts(connection, layout.site.id, [dumper])[dumper]
    assert stalled.subject_kind == kind
