"""The page in Chromium, with emulated location."""

import json
import time
from pathlib import Path
from typing import get_args

from playwright.sync_api import expect

import banksman
from banksman.core.alerting.alerts import MuteReason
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
BACK_HZ, RIDE_ENDED_HZ = 980, 750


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


def code_of(site, machine):
    return site.admin.get(f"devices/{machine.id}/sticker")["link"].rpartition("=")[2]


def get_in(page, code):
    page.get_by_role("button", name="Get in a machine").click()
    page.get_by_label("The code on the machine").fill(code)
    page.get_by_role("button", name="I am operating it").click()


def mutes_along(page, positions):
    return (page.locator("#mutes").text_content() for _ in walk(page, positions))


def test_a_ride_is_refused_shown_doubted_renewed_and_taken_over(page, site):
    phone, relief = site.phone(), site.phone("Relief")
    dumper, crane = site.phone("Dumper <b>3</b>", "machine"), site.phone("Crane", "machine")
    started(page, site, phone, 0)
    crane.stand_at(300)
    stand_at(page, 0.1)
    get_in(page, code_of(site, crane))
    expect(page.locator("#notice")).to_contain_text("too far from this phone")

    get_in(page, code_of(site, dumper))
    in_the_cab = "In Dumper <b>3</b>: you are not warned on foot"
    assert in_the_cab in mutes_along(page, [0] * 15)
    expect(page.locator("h1")).to_have_text("Warnings limited")
    expect(page.locator("#still-in")).to_be_hidden()

    list(walk(page, [1.5 * second for second in range(1, 8)]))
    expect(page.locator("#mutes")).to_contain_text("but you may be on foot")
    page.get_by_role("button", name="I am still in it").click()
    assert in_the_cab in mutes_along(page, [10.5] * 15)

    heard(page)
    relief.stand_at(35)
    relief.call("PUT", "device/ride", {"code": code_of(site, dumper)})
    relief.stand_at(35)  # which takes the machine out of range, so that no alarm comes first
    expect(page.locator("#mutes")).to_contain_text("Someone else has taken over Dumper <b>3</b>")
    wait_for(lambda: RIDE_ENDED_HZ in heard(page))


def answer_with(page, reply):
    """Stands in for the server, with `reply` as it is at the time. Returns the fixes sent."""
    sent = []

    def answer(route):
        sent.extend(route.request.post_data_json)
        route.fulfill(json=reply)

    page.route("**/api/v1/fixes", answer)
    return sent


def covered(**changes):
    reply = {"evaluated": True, "coverage": "warnings_on", "reason": None}
    return reply | {"alerts": [], "muted": []} | changes


def mute(reason, hazard, role="subject"):
    return {"reason": reason, "hazard_id": 1, "hazard": hazard, "machine": hazard, "role": role}


def test_mutes_fit_a_small_screen_outlast_a_stall_and_give_way_to_an_alarm(page, site):
    started(page, site, site.phone(), 0)
    page.set_viewport_size({"width": 320, "height": 640})
    hostile = "<img src=x onerror=alert(1)>" + "W" * 70
    mutes = [mute("permit", hostile), mute("permit", "Pit"), mute("crew", "Digger", "operator")]
    reply = covered(muted=mutes)
    answer_with(page, reply)
    lines = [
        "Permit: not warned of <img src=x onerror=aler…, Pit",
        "Crew near Digger: not warned unless you move at them",
    ]
    expect(page.locator("#mutes li")).to_have_text(lines)
    expect(page.locator("#mutes")).to_be_in_viewport(ratio=1)

    reply.update(evaluated=False, muted=[])
    expect(page.locator("#detail")).to_have_text("The server has stalled")
    page.get_by_role("button", name="Pocket mode").click()
    expect(page.locator("#pocket-mutes li")).to_have_text(lines)

    alert = {"id": "a", "level": "danger", "hazard": "Crane", "bearing_deg": None}
    reply.update(covered(muted=mutes, alerts=[alert]))
    expect(page.locator("#pocket-state")).to_have_text("Danger: Crane")
    expect(page.locator("#pocket-mutes li")).to_have_text(
        ["Muted: <img src=x onerror=aler…, Pit; someone near your machine"]
    )


def test_standing_close_is_calm_and_is_promised_only_while_covered(page, site):
    started(page, site, site.phone(), 0)
    reply = covered()
    answer_with(page, reply)
    expect(page.locator("h1")).to_have_text("Warnings on")
    heard(page)
    reply.update(muted=[mute("close", "Trench <2>")])
    expect(page.locator("h1")).to_have_text("Close")
    expect(page.locator("#mutes")).to_have_text("Close to Trench <2>. It will sound if you move.")
    assert heard(page) == set()
    page.get_by_role("button", name="Español").click()
    expect(page.locator("#mutes")).to_have_text("Cerca de Trench <2>. Sonará si se mueve.")

    reply["muted"].append(mute("permit", "Pit"))
    expect(page.locator("h1")).to_have_text("Avisos limitados")
    expect(page.locator("#mutes li")).to_have_count(2)
    reply.update(coverage="not_tracked", reason="no_fix")
    expect(page.locator("#mutes li")).to_have_text(["Con permiso: sin avisos de Pit"])


def test_both_sides_are_told_when_a_machine_reverses(page, site):
    started(page, site, site.phone(), 0)
    page.evaluate("window.said = []; speechSynthesis.speak = (words) => said.push(words.text); 0")
    alert = {"id": "a", "level": "danger", "hazard": "Dumper", "bearing_deg": 0, "role": "operator"}
    reply = covered(alerts=[alert])
    answer_with(page, reply)
    expect(page.locator("#detail")).to_have_text("Someone near Dumper")
    alert["behind"] = True
    expect(page.locator("#detail")).to_have_text("Someone behind Dumper")
    expect(page.locator("#where")).to_have_text("behind you")
    assert page.evaluate("said.at(-1)").strip() == "Danger. Someone behind Dumper"

    alert["subject_kind"] = "machine"
    reply["alerts"].insert(0, alert | {"id": "b", "role": "subject", "behind": False})
    expect(page.locator("#detail")).to_have_text("Another machine behind Dumper")
    alert.update(role="subject", subject_kind="worker")
    expect(page.locator("#detail")).to_have_text("Dumper is reversing")
    expect(page.locator("#where")).to_have_text("to the north")


# Notes how long warnings had been shown as off when each tone started.
TIME_THE_LOSS = """
window.waited = {}; let offAt;
new MutationObserver(() => {
  offAt = document.body.dataset.state === "off" ? (offAt ?? performance.now()) : null;
}).observe(document.body, { attributeFilter: ["data-state"] });
tones.push = (hertz) => (waited[hertz] ??= offAt ? performance.now() - offAt : 0);
undefined
"""


def test_a_loss_is_shown_at_once_but_sounded_only_when_it_lasts(page, site):
    started(page, site, site.phone(), 0)
    reply = covered()
    sent = answer_with(page, reply)
    stand_at(page, 1)
    wait_for(lambda: page.wait_for_timeout(100) or sent)
    assert 0 < sent[-1]["round_trip_s"] < 2.5
    expect(page.locator("h1")).to_have_text("Warnings on")

    page.evaluate(TIME_THE_LOSS)
    reply.update(coverage="not_tracked", reason="low_accuracy")
    expect(page.locator("h1")).to_have_text("Warnings unreliable")
    expect(page.locator("#detail")).to_contain_text("Alarms may still sound")
    assert wait_for(lambda: page.evaluate(f"waited[{LOST_HZ}] + 1 || 0")) > 1500
    reply.update(covered())
    wait_for(lambda: page.evaluate(f"{BACK_HZ} in waited"))


def test_both_languages_have_every_text():
    folder = Path(banksman.__file__).parent / "server/web/static/worker/texts"
    english, spanish = (json.loads((folder / f"{code}.json").read_text()) for code in ("en", "es"))
    assert list(english) == list(spanish)
    assert {f"muted_{reason}" for reason in get_args(MuteReason)} <= set(english)
