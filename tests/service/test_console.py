import csv
import re

from playwright.sync_api import expect

from tests.support.floors import seen
from tests.support.programs import wait_for
from tests.support.stack import Client, Gateway, Phone, lon_lat

NAME = "=Ana <img src=x onerror=alert(1)>"


def test_from_first_run_to_an_acknowledged_alert_its_replay_and_its_export(page, own_stack):
    page.goto(wait_for(lambda: re.search(r"http\S+set-up\S+", own_stack.log.read_text()))[0])
    page.get_by_label("Name").fill("manager")
    page.get_by_label("Password").fill("a long password")
    page.get_by_role("button", name="Create").click()
    expect(page.get_by_text("There is no site yet")).to_be_visible()
    for label, value in [("Name", "Quarry"), ("Latitude", "52"), ("Longitude", "5")]:
        page.get_by_label(label, exact=True).fill(value)
    page.get_by_role("button", name="Create site").click()

    page.locator("body.ready").wait_for()
    page.get_by_role("button", name="Outline").click()
    box = page.locator("#map").bounding_box()
    for x, y in [(-30, -30), (30, -30), (30, 30), (-30, 30)]:
        page.mouse.click(box["x"] + box["width"] / 2 + x, box["y"] + box["height"] / 2 + y)
    page.locator("#shape").get_by_label("Name").fill("<b>Pit</b>")
    page.locator("#shape").get_by_role("button", name="Save").click()
    expect(page.locator("#shapes")).to_contain_text("<b>Pit</b>")

    page.get_by_role("link", name="Next: add people").click()
    page.get_by_label("Name", exact=True).fill(NAME)
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_role("link", name=NAME)).to_be_visible()
    page.get_by_role("link", name="Print QR cards").click()
    page.get_by_role("button", name="Make cards").click()
    code = page.locator("#cards input").input_value().rpartition("=")[2]
    phone = Phone(
        own_stack.url, {"id": 1, **Client(own_stack.url, None).post("enrol", {"code": code})}
    )

    page.get_by_role("link", name="Live").click()
    expect(page.locator("#status")).to_have_text("Live")
    phone.walk_to(-8, 2)
    expect(page.locator(".incident")).to_contain_text(f"Danger: {NAME} at <b>Pit</b>")
    expect(page.locator(".leaflet-tooltip", has_text=NAME)).to_be_visible()
    page.get_by_label("What was done").fill("Radioed her")
    page.get_by_role("button", name="Acknowledge").click()
    expect(page.locator(".incident")).to_have_count(0)
    page.context.set_offline(True)
    expect(page.locator("#status")).to_contain_text("out of date")
    page.context.set_offline(False)

    page.get_by_role("link", name="History").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    [row] = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert (row["device"], row["level"]) == (f"'{NAME}", "danger")
    page.locator("td.time a").click()
    expect(page.get_by_text("chance of being in it")).to_be_visible()
    expect(page.locator("#clock")).to_contain_text(":")
    paused_at = page.locator("#clock").text_content()
    page.get_by_role("button", name="Play").click()
    expect(page.locator("#clock")).not_to_have_text(paused_at)
    page.get_by_role("button", name="Mark real").click()
    expect(page.get_by_role("button", name="Mark real")).to_have_attribute("aria-pressed", "true")

    page.get_by_role("link", name="See everyone then").click()
    expect(page.locator("#clock")).to_contain_text(":")
    page.get_by_label("What happened").fill("A dumper came close")
    page.get_by_role("button", name="Log it").click()
    expect(page.locator(".list")).to_contain_text("A dumper came close")
    page.get_by_role("link", name="Reports").click()
    expect(page.get_by_text("Entries into hazard zones: 1")).to_be_visible()
    page.goto(f"{own_stack.url}/audit")
    expect(page.get_by_role("row", name="Acknowledge incident")).to_contain_text("manager")


def test_a_floor_is_set_up_drawn_and_watched_in_metres(page, stack):
    page.goto(f"{stack.url}/sign-in#token={stack.admin.token}")
    page.get_by_label("Name", exact=True).fill("Hall")
    page.get_by_label("A factory floor").check()
    page.get_by_role("button", name="Create site").click()
    page.locator("body.ready").wait_for()
    page.get_by_role("button", name="Circle").click()
    box = page.locator("#map").bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2 + 113, box["y"] + box["height"] / 2)
    expect(page.locator(".grid-size")).to_contain_text(re.compile(r"x (4\.9|5\.0)\d, y -?0\.0"))
    page.locator("#shape").get_by_label("Name").fill("Press")
    page.locator("#shape").get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Next: add people").click()
    page.get_by_label("Gateway").fill("Tags")
    page.get_by_role("button", name="Add gateway").click()
    token = page.locator(".outcome").text_content().split()[-1]

    page.get_by_role("link", name="Live").click()
    expect(page.locator("#uncovered")).to_contain_text("Tags")
    Gateway(stack.url, {"id": 0, "token": token}).report(*seen("tag-7", 3.5, 1))
    expect(page.locator(".incident")).to_contain_text("Danger: tag-7 at Press")
    page.locator("#open-alerts a").click()
    page.get_by_role("link", name="See everyone then").click()
    expect(page.locator("#clock")).to_contain_text(":")
    page.get_by_label("What happened").fill("Too close")
    page.get_by_role("button", name="Log it").click()
    expect(page.locator(".list")).to_contain_text("Too close")


def sign_in(page, site):
    page.goto(f"{site.admin.url}/sign-in#token={site.admin.token}")
    page.locator("header").wait_for()


def test_a_mute_shows_on_live_and_in_the_alert_and_a_sensor_is_graded(page, site):
    permits, phone = f"hazards/{site.circle(name='<b>Pit</b>')['id']}/permits", site.phone(NAME)
    site.admin.call("PUT", permits, {"device_ids": [phone.id]})
    sign_in(page, site)
    page.goto(f"{site.admin.url}/{site.path}")
    phone.stand_at(0)
    expect(page.locator("#mutes li")).to_have_text(
        f"{NAME}Not warned of <b>Pit</b>: permitted in the zone"
    )
    page.get_by_role("link", name="People").click()
    expect(page.get_by_role("row", name="Muted: permitted")).not_to_contain_text("Warnings on")
    page.get_by_role("link", name="Live", exact=True).click()
    expect(page.locator("#mutes li")).to_have_count(1)
    site.admin.call("PUT", permits, {"device_ids": []})
    phone.stand_at(0)
    expect(page.locator("#mutes li")).to_have_count(0)

    page.locator("#open-alerts a").click()
    expect(page.locator("#mutes")).to_contain_text(
        re.compile(r"muted: permitted in the zone\.\s+From [\d:]+ it was\s+no longer muted")
    )
    expect(page.get_by_role("row", name="Muted: permitted in the zone")).to_have_count(1)

    page.goto(f"{site.admin.url}/devices/{phone.id}")
    page.get_by_label("Sensor").select_option("precise")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    expect(page.get_by_label("Sensor")).to_have_value("precise")

    incidents = f"{site.admin.url}/{site.path}/incidents"
    phone.stand_at(0)
    page.goto(incidents)
    expect(page.get_by_text("Still going on").first).to_be_visible()
    for incident in site.incidents():
        site.admin.post(f"incidents/{incident['id']}/acknowledge", {"note": "Radioed her"})
    page.goto(incidents)
    expect(page.get_by_role("row", name="Radioed her").first).not_to_contain_text("Still going on")


def test_live_folds_cabs_away_and_shows_second_zones_and_reasons(page, site):
    site.phone().stand_at(0)
    live = site.admin.get(f"{site.path}/live")
    worker = live["devices"][0] | {"on_shift": True, "path": lon_lat(0)}
    cab = {"reason": "riding", "hazard_id": None, "hazard": None, "role": "subject"}
    live["devices"] = [
        worker | {"id": n, "name": f"Driver {n}", "muted": [cab | {"machine": f"Dumper {n}"}]}
        for n in range(25)
    ]
    dumper = worker | {"id": 25, "name": NAME, "kind": "machine", "left_at": lon_lat(20)[0]}
    live["devices"].append(dumper | {"coverage": "not_tracked", "reason": "low_accuracy"})
    page.route("**/live", lambda route: route.fulfill(json=live))
    sign_in(page, site)
    page.goto(f"{site.admin.url}/{site.path}")
    expect(page.locator("#uncovered")).to_contain_text("Poor GPS: alarms are unreliable")
    expect(page.get_by_text("In Dumper 24")).to_be_hidden()
    page.get_by_text("25 in cabs: not warned on foot").click()
    expect(page.get_by_text("In Dumper 24")).to_be_visible()
    expect(page.locator(".left-at")).to_have_text(f"{NAME} may still be here")
    live["devices"][-1]["left_at"] = None
    expect(page.locator(".left-at")).to_have_count(0)
    expect(page.locator("#left")).to_be_hidden()
