import json
import time
from datetime import UTC, datetime
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tests.support.programs import wait_for
from tests.support.stack import Site, fix_at, lon_lat


def stored(site, phone, **query):
    return site.admin.get(f"devices/{phone.id}/fixes", **query)


def test_a_first_fix_inside_a_new_hazard_is_danger_in_its_own_reply(site):
    phone = site.phone()
    phone.stand_at(0)
    site.circle(3, name="Trench")
    [alert] = phone.stand_at(0)["alerts"]
    assert (alert["level"], alert["hazard"], alert["bearing_deg"]) == ("danger", "Trench", 90)


def test_repeats_and_heartbeats_carry_the_whole_state_and_store_nothing(site):
    site.circle()
    phone, fix = site.phone(), fix_at(0)
    replies = [phone.report(fix), phone.report(fix), phone.report([])]
    assert len({reply["alerts"][0]["id"] for reply in replies}) == 1
    assert len(stored(site, phone)["items"]) == 1


def test_a_bad_fix_is_named_and_costs_none_of_its_batch(site):
    phone, now_s = site.phone(), time.time()
    batch = [fix_at(0, now_s - 1), fix_at(0, now_s) | {"lat": float("nan")}, 7, fix_at(1, now_s)]
    reply = phone.send("POST", "fixes", data=json.dumps(batch)).json()
    assert reply["accepted"] == len(stored(site, phone)["items"]) == 2
    assert [(each["index"], each["field"]) for each in reply["rejected"]] == [(1, "lat"), (2, None)]


@pytest.mark.parametrize(
    ("change", "field", "cause"),
    [
        ({"lat": 91}, "lat", "<= 90"),
        ({"lon": "east"}, "lon", "expected float"),
        ({"lat": True}, "lat", "bool"),
        ({"t": "2027-01-12T08:00:00"}, "t", "no time zone"),
        ({"t": "soon"}, "t", "RFC 3339"),
        ({"t": 12.5}, "t", "not a Unix time"),
        ({"accuracy": "good"}, "accuracy", "expected float"),
    ],
)
def test_an_error_names_the_field_and_the_cause(site, change, field, cause):
    response = site.phone().send("POST", "fixes", fix_at(0) | change)
    assert (response.status_code, response.headers["Content-Type"]) == (
        422,
        "application/problem+json",
    )
    assert response.json()["field"] == field
    assert cause in response.json()["detail"]


def test_bodies_that_are_not_json_or_too_large_are_refused(site):
    phone = site.phone()
    assert phone.send("POST", "fixes", data=b"{").status_code == 400
    assert phone.send("POST", "fixes", data=b"[" * 100_000).status_code == 400
    assert "at most 10000" in phone.send("POST", "fixes", [0] * 10_001).json()["detail"]


def test_seconds_milliseconds_and_rfc_3339_are_the_same_fix(site):
    phone, now_s = site.phone(), int(time.time())
    times = [now_s, now_s * 1000, datetime.fromtimestamp(now_s, UTC).isoformat()]
    phone.report([fix_at(0, t, speed=-1, accuracy=0, battery=0.5) for t in times])
    [fix] = stored(site, phone)["items"]
    assert (fix["t"], fix["speed"], fix["accuracy"]) == (now_s, None, None)


def test_a_backlog_is_stored_in_pages_and_rings_no_phone(site):
    site.circle()
    phone, start_s = site.phone(), time.time() - 3000
    reply = phone.report([fix_at(0, start_s + second) for second in range(1500)])
    assert (reply["coverage"], reply["reason"], reply["alerts"]) == (
        "not_tracked",
        "catching_up",
        [],
    )
    first = stored(site, phone, limit=1000)
    rest = stored(site, phone, limit=1000, cursor=first["next"])
    assert [fix["t"] for fix in first["items"] + rest["items"]] == [
        start_s + s for s in range(1500)
    ]
    assert rest["next"] is None
    assert site.admin.send("GET", f"devices/{phone.id}/fixes?limit=1001").json()["field"] == "limit"
    assert site.admin.send("GET", f"devices/{phone.id}/fixes?cursor=x").json()["field"] == "cursor"


def test_sent_at_corrects_a_wrong_clock_and_the_devices_own_time_is_kept(site):
    site.circle()
    phone, wrong_s = site.phone(), time.time() - 3600
    assert phone.report(fix_at(0, wrong_s, sent_at=wrong_s))["alerts"][0]["level"] == "danger"
    [fix] = stored(site, phone)["items"]
    assert fix["t"] == wrong_s
    assert datetime.fromisoformat(fix["time"]).timestamp() == pytest.approx(wrong_s + 3600, abs=5)


@pytest.mark.parametrize(
    ("position", "more", "reason"), [(0, {"accuracy": 1400}, "poor_fix"), (9000, {}, "off_site")]
)
def test_an_unusable_fix_turns_coverage_off_with_the_reason(site, position, more, reason):
    site.circle()
    reply = site.phone().stand_at(position, **more)
    assert (reply["coverage"], reply["reason"], reply["alerts"]) == ("not_tracked", reason, [])


def test_a_site_can_change_to_the_papers_model_while_an_alert_is_open(stack):
    site = Site(stack.admin)
    site.circle()
    phone = site.phone()
    [before] = phone.walk_to(-14, 1.4, seconds=14)["alerts"]
    stack.admin.call("PATCH", site.path, {"model": "hmm"})
    assert phone.stand_at(-9)["alerts"][0]["id"] == before["id"]
    assert site.alerts()[0]["events"][-1]["model"] == "hmm"


@pytest.mark.parametrize("path", ["/api/v1/fixes", "/api/v1/devices/{id}/token"])
def test_a_body_that_comes_late_does_not_cost_the_next_request(site, path):
    """One is refused before its body is read, and the other has no use for a body."""
    connection = HTTPConnection(urlsplit(site.admin.url).netloc)
    token = {"Authorization": f"Bearer {site.admin.token}"}
    connection.request(
        "POST", path.format(id=site.phone().id), None, token | {"Content-Length": "2"}
    )
    time.sleep(0.2)
    connection.send(b"{}")
    assert connection.getresponse().read()
    connection.request("GET", "/api/v1/sites", headers=token)
    assert connection.getresponse().status == 200
    connection.close()


def test_a_drawn_boundary_keeps_the_way_home_out_of_the_history_but_not_a_far_hazard(site):
    yard = {"type": "Polygon", "coordinates": [lon_lat(0, 100, 100 + 100j, 0)]}
    site.admin.call("PATCH", site.path, {"boundary": yard})
    phone = site.phone()
    phone.stand_at(2000)
    assert stored(site, phone)["items"] == []
    site.circle(2000)
    wait_for(lambda: phone.stand_at(2000) and stored(site, phone)["items"])
