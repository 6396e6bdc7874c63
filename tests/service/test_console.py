import csv
import re

from playwright.sync_api import expect

from tests.support.floors import seen
from tests.support.programs import wait_for
from tests.support.stack import Client, Gateway, Phone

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
