import base64
import json
import time
from datetime import UTC, datetime
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.programs import wait_for
from tests.support.stack import Client, fix_at


def requests_of_each_app(token, t):
    """One fix, 5 m/s eastward, as (method, path, options, the reply that the app needs)."""
    iso = datetime.fromtimestamp(t, UTC).isoformat().replace("+00:00", "Z")
    form = {
        "id": "w17",
        "timestamp": t,
        "lat": 52.0001,
        "lon": 5.0001,
        "speed": 9.72,
        "bearing": 90.0,
        "accuracy": 4,
        "charge": "true",
    }
    coords = {"latitude": 52.0001, "longitude": 5.0001, "accuracy": 4, "speed": 5, "heading": 90}
    nested = {
        "device_id": "w17",
        "location": {
            "timestamp": iso,
            "coords": coords,
            "_": f"&id=w17&lat=1&lon=1&timestamp={iso}&",
        },
    }
    location = {
        "_type": "location",
        "lat": 52.0001,
        "lon": 5.0001,
        "tst": t,
        "acc": 4,
        "vel": 18,
        "cog": 90,
    }
    details = {"timestamp": iso, "speed": 5, "course": 90, "horizontal_accuracy": 4}
    point = {"geometry": {"type": "Point", "coordinates": [5.0001, 52.0001]}, "properties": details}
    overland = {"locations": [{"properties": {"action": "visit"}}, point]}
    place = "lat=52.0001&lon=5.0001"
    return {
        "traccar-query": ("POST", f"/in/traccar/{token}/", {"params": form}, ""),
        "traccar-json": ("POST", f"/in/traccar/{token}", {"data": json.dumps(nested)}, ""),
        "traccar-form": ("POST", f"/in/traccar/{token}", {"data": form}, ""),
        "osmand": (
            "GET",
            f"/in/osmand/{token}?{place}&timestamp={t}000&accuracy=4.0E0&speed=5&bearing=90",
            {},
            "",
        ),
        "gpslogger": (
            "GET",
            f"/in/gpslogger/{token}?{place}&time={iso[:-1]}+00:00&acc=4&spd=5&dir=90&act=",
            {},
            "",
        ),
        "owntracks": (
            "POST",
            "/in/owntracks",
            {"data": json.dumps(location), "auth": ("w17", token)},
            "[]",
        ),
        "owntracks-from-2001": (
            "POST",
            "/in/owntracks",
            {"data": json.dumps(location | {"tst": t - 978307200}), "auth": ("w17", token)},
            "[]",
        ),
        "rolled-over": (
            "POST",
            f"/in/traccar/{token}",
            {"data": form | {"timestamp": t - 619315200}},
            "",
        ),
        "overland": (
            "POST",
            "/in/overland",
            {"data": json.dumps(overland), "headers": {"Authorization": f"Bearer {token}"}},
            '{"result":"ok"',
        ),
    }


@pytest.mark.parametrize("app", requests_of_each_app("", 0))
def test_each_apps_request_yields_the_same_stored_fix(site, app):
    phone, t = site.phone(), int(time.time())
    method, path, options, reply = requests_of_each_app(phone.token, t)[app]
    response = Client(phone.url, None).send(method, path, allow_redirects=False, **options)
    assert (response.status_code, response.text[: len(reply) or None]) == (200, reply)
    [fix] = site.admin.get(f"devices/{phone.id}/fixes")["items"]
    assert datetime.fromisoformat(fix["time"]).timestamp() == t == fix["t"] + fix["correction_s"]
    assert [fix[key] for key in ("lat", "lon", "accuracy", "bearing")] == [52.0001, 5.0001, 4, 90]
    assert fix["speed"] == pytest.approx(5, abs=0.001)


def test_what_is_no_fix_never_blocks_a_queue_and_is_counted(site):
    phone = site.phone()
    for body in [
        '{"_type":"status"}',
        "",
        "{",
        '{"_type":"location","lat":"x","lon":5,"tst":1}',
        '{"_type":"location","t":"p"}',
    ]:
        assert phone.send("POST", "/in/owntracks", data=body).json() == []
    for form in [
        {"id": "w17", "notificationToken": "abc"},
        {"lat": 0, "lon": 0},
        {"lat": 40, "lon": 5, "batt": 81},
    ]:
        assert phone.send("POST", f"/in/traccar/{phone.token}", data=form).status_code == 200
    assert site.admin.get(f"devices/{phone.id}/fixes")["items"] == []
    health = wait_for(lambda: (live := site.live(phone))["battery_percent"] and live)
    assert {"bad_lat": 1, "no_position": 1, "far_from_site": 1}.items() <= health["counts"].items()


def test_unknown_values_are_stored_as_unknown(site):
    phone = site.phone()
    phone.send("POST", f"/in/traccar/{phone.token}?lat=52&lon=5&accuracy=0.0&speed=0.0&bearing=0.0")
    [fix] = site.admin.get(f"devices/{phone.id}/fixes")["items"]
    assert (fix["accuracy"], fix["speed"], fix["bearing"]) == (None, None, None)
    wait_for(lambda: site.live(phone)["coverage"] == "tracked_only")


def test_owntracks_hears_the_warning_but_not_in_every_reply(site):
    site.circle(name="Crane zone")
    phone = site.phone()
    phone.stand_at(0)
    location = {"_type": "location", "lat": 52, "lon": 5, "tst": int(time.time())}
    [transition] = wait_for(lambda: phone.post("/in/owntracks", location))
    assert (transition["_type"], transition["desc"]) == ("transition", "DANGER: Crane zone")
    assert phone.post("/in/owntracks", location) == []


def test_a_cab_phone_is_warned_of_a_worker_whose_app_only_tracks(site):
    worker, cab = site.phone(), site.phone("Dumper", "machine")
    worker.send("POST", f"/in/traccar/{worker.token}", data=fix_at(0) | {"timestamp": time.time()})
    [alert] = cab.walk_to(-25, 4)["alerts"]
    assert (alert["level"], alert["role"]) == ("warning", "operator")


def test_traccars_sos_raises_one_incident_however_often_it_is_retried(site):
    phone = site.phone()
    for _ in range(2):
        phone.send("POST", f"/in/traccar/{phone.token}", data={"alarm": "sos"})
    assert [each["summary"] for each in site.incidents()] == ["SOS from w17"]


def test_set_up_links_work_at_one_fix_a_second_and_reach_no_log(stack, site):
    path, app = f"devices/{site.phone().id}/app", Client(stack.url, None)
    link = urlsplit(site.admin.post(path, {"app": "traccar"})["link"])
    assert parse_qs(link.query)["interval"] == ["1"]
    assert app.send("POST", link.path).ok

    link = urlsplit(site.admin.post(path, {"app": "owntracks"})["link"])
    config = json.loads(base64.b64decode(parse_qs(link.query)["inline"][0]))
    assert app.send(
        "POST", urlsplit(config["url"]).path, auth=(config["username"], config["password"])
    ).ok

    link = site.admin.post(path, {"app": "gpslogger"})["link"].removeprefix(
        "gpslogger://properties/"
    )
    assert "time_before_logging=1\n" in app.send("GET", urlsplit(link).path).text
    assert "bk_" not in stack.log.read_text()
