"""The page in Chromium, with emulated location."""

import json
import time
from pathlib import Path

from playwright.sync_api import expect

import banksman
from tests.support.programs import wait_for
from tests.support.stack import lon_lat

# Notes each tone that starts, and each fix that the browser gives the page.
EAVESDROP = """
window.tones = []; window.given = [];
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (at) { tones.push(this.frequency.value); start.call(this, at); };
const watch = navigator.geolocation.watchPosition.bind(navigator.geolocation);
navigator.geolocation.watchPosition = (take, ...rest) => watch((fix) => { given.push(fix.timestamp / 1000); take(fix); }, ...rest);
"""
WARNING_HZ, DANGER_HZ, LOST_HZ = 1400, 2800, 420


def stand_at(page, position):
    [[lon, lat]] = lon_lat(position)
    page.context.set_geolocation({"latitude": lat, "longitude": lon, "accuracy": 4})


def started(page, site, phone, position):
    page.set_viewport_size({"width": 390, "height": 760})
    page.add_init_script(EAVESDROP)
    page.context.grant_permissions(["geolocation"])
    stand_at(page, position)
    page.goto(site.admin.post(f"devices/{phone.id}/enrolment")["link"])
    expect(page.locator("#privacy")).to_contain_text("kept for 30 days")
    page.get_by_role("button", name="Start").click()
    # An emulated fix keeps the time at which it was set, which may be too long ago by now.
    wait_for(lambda: "Warnings on" in walk(page, [position]))


def heard(page):
    return set(page.evaluate("tones.splice(0)"))


def walk(page, positions):
    """Yields the headline after each second's step."""
    started_s = time.monotonic()
    for second, position in enumerate(positions, 1):
        stand_at(page, position)
        time.sleep(max(0.0, started_s + second - time.monotonic()))
        yield page.locator("h1").text_content()


def test_a_worker_enrols_is_warned_goes_offline_and_loses_no_fix(page, site):
    site.circle(name="Open <trench>")
    phone = site.phone()
    started(page, site, phone, -25)
    assert WARNING_HZ in heard(page)  # the test alarm

    steps = walk(page, [-25 + 1.5 * second for second in range(1, 13)])
    assert "Warning" in steps
    expect(page.locator("#detail")).to_have_text("Open <trench>")
    expect(page.locator("#where")).to_contain_text("to the east")
    assert WARNING_HZ in heard(page)
    assert "Danger" in steps
    assert DANGER_HZ in heard(page)
    plays = f"alerts/{site.alerts()[0]['id']}/plays"
    wait_for(
        lambda: [each["level"] for each in site.admin.get(plays)["items"]] == ["warning", "danger"]
    )
    assert "Warnings on" in walk(page, [-11 - 1.5 * second for second in range(12)])

    heard(page)
    page.context.set_offline(True)
    assert list(walk(page, [-30 - second for second in range(5)]))[-1] == "Warnings off"
    expect(page.locator("#detail")).to_have_text("No network")
    assert LOST_HZ in heard(page)
    page.context.set_offline(False)
    assert "Warnings on" in walk(page, [-36 - second for second in range(10)])
    given = set(page.evaluate("given"))
    wait_for(
        lambda: {fix["t"] for fix in site.admin.get(f"devices/{phone.id}/fixes")["items"]} == given
    )


def test_sos_pause_pocket_mode_machines_spanish_and_end_of_shift(page, site):
    phone, machine = site.phone(), site.phone("Dumper", "machine")
    started(page, site, phone, 0)
    page.get_by_role("button", name="Hold for SOS").click(delay=1200)
    expect(page.locator("#notice")).to_contain_text("SOS sent")
    site.admin.post(f"incidents/{site.incidents()[0]['id']}/acknowledge", {"note": "On my way"})
    expect(page.locator("#notice")).to_contain_text("has seen your SOS")

    page.get_by_role("button", name="Pause").click()
    expect(page.locator("#detail")).to_contain_text("Paused")
    heard(page)
    page.get_by_role("button", name="Resume").click()
    wait_for(lambda: LOST_HZ in heard(page))

    page.goto(site.admin.get(f"devices/{machine.id}/sticker")["link"])
    page.get_by_role("button", name="I am operating it").click()
    page.get_by_role("button", name="Get out of Dumper").click()
    expect(page.locator("#ride")).to_have_text("Get in a machine")

    page.get_by_role("button", name="Pocket mode").click()
    track = page.locator("#wake").bounding_box()
    left, right, y = (
        track["x"] + 5,
        track["x"] + track["width"] - 2,
        track["y"] + track["height"] / 2,
    )
    page.mouse.click(right, y)
    expect(page.locator("#pocket-cover")).to_be_visible()
    page.mouse.move(left, y)
    page.mouse.down()
    page.mouse.move(right, y, steps=12)
    page.mouse.up()

    page.get_by_role("button", name="Español").click()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Terminar turno").click()
    expect(page.locator("h1")).to_have_text("Sin avisos")
    wait_for(lambda: page.wait_for_timeout(100) or not site.live(phone)["on_shift"])


def test_both_languages_have_every_text():
    folder = Path(banksman.__file__).parent / "server/web/static/worker/texts"
    english, spanish = (json.loads((folder / f"{code}.json").read_text()) for code in ("en", "es"))
    assert list(english) == list(spanish)
