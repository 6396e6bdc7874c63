import io
import json

import pytest
from PIL import Image

from tests.support.programs import wait_for
from tests.support.stack import Site, feature, lon_lat

BOW_TIE = [[[5, 52], [5.0004, 52.0002], [5.0004, 52], [5, 52.0002], [5, 52]]]


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"timezone": "Mars/Base"}, "timezone"),
        ({"name": " "}, "name"),
        ({"name": "a\0"}, "name"),
        ({"lat": 100}, "lat"),
        ({"crs": "local"}, "crs"),
        ({"crs": "EPSG:28992"}, "crs"),
        ({"crs": "EPSG:4326", "lat": None, "lon": None}, "lat"),
        ({"model": "os:system"}, "model"),
    ],
)
def test_a_bad_site_is_refused_by_field(stack, change, field):
    response = stack.admin.send("POST", "sites", {"name": "Yard", "lat": 52, "lon": 5} | change)
    assert (response.status_code, response.json()["field"]) == (422, field)


@pytest.mark.parametrize(
    ("hazard", "cause"),
    [
        (feature("a", "Polygon", BOW_TIE), "crosses itself at lon 5.0002, lat 52.0001"),
        (feature("a", "Point", [52, 5]), "latitude and longitude swapped"),
        (feature("a", "Point", [5, 52], radius=30), "give radius_m"),
        (feature("a", "Point", [5, 52], radius_m=-1), "radius_m: expected"),
        (feature("a", "Point", "here"), "geometry"),
        (feature(None, "Point", [5, 52]), "name: is missing"),
        ({"type": "Feature", "properties": {"name": "a", "carried_by": 10**6}}, "no machine"),
    ],
)
def test_a_bad_hazard_is_refused_with_the_cause(site, hazard, cause):
    response = site.admin.send("POST", f"{site.path}/hazards", hazard)
    assert response.status_code == 422
    assert cause in response.json()["detail"]


def test_a_revised_hazard_keeps_its_alert_and_its_old_name_in_history(site):
    hazard, phone = site.circle(name="Pit"), site.phone()
    [before] = phone.stand_at(15)["alerts"]
    wider = feature("Big pit", "Point", lon_lat(0)[0], radius_m=18)
    assert site.admin.call("PUT", f"hazards/{hazard['id']}", wider)["version"] == 2
    [after] = phone.stand_at(15)["alerts"]
    assert (before["level"], after["level"], after["id"]) == ("buffer", "danger", before["id"])
    assert site.alerts()[0]["hazard"] == "Pit"


def test_a_gis_tools_own_properties_are_passed_over(site):
    hazard = json.dumps(feature("Pit", "Point", [5, 52], layer="cut", depth=float("nan")))
    assert site.admin.send("POST", f"{site.path}/hazards", data=hazard).status_code == 201


def test_a_plan_is_uploaded_placed_and_drawn(site, page):
    image, path = io.BytesIO(), f"{site.path}/plan"
    Image.new("RGB", (40, 20)).save(image, "PNG")
    assert site.admin.send("PUT", f"{path}/image", data=b"<svg/>").status_code == 422
    assert site.admin.send("PUT", f"{path}/image", data=image.getvalue()).ok
    page.goto(f"{site.admin.url}/sign-in#token={site.admin.token}")
    page.wait_for_url("**/sites**")
    page.goto(f"{site.admin.url}/{site.path}/map")
    page.locator("body.ready").wait_for()
    page.get_by_text("Site plan").click()
    edge = page.locator(".handle").last
    box = edge.bounding_box()
    edge.hover()
    page.mouse.down()
    page.mouse.move(box["x"] - 50, box["y"] + 150, steps=5)
    page.mouse.up()
    page.get_by_role("button", name="Save position").click()
    turned_deg = wait_for(lambda: site.admin.get(path)["placement"]["rotation_deg"])
    assert 20 < turned_deg < 60
    assert page.locator("#map image").get_attribute("transform") != "rotate(0)"


def test_removing_a_hazard_ends_its_alerts(site):
    hazard, phone = site.circle(), site.phone()
    phone.stand_at(15)
    site.admin.call("DELETE", f"hazards/{hazard['id']}")
    assert phone.stand_at(15)["alerts"] == []
    assert site.alerts()[0]["outcome"] == "unknown"


def test_a_machine_carries_a_hazard_until_it_is_retired(site):
    machine, worker = site.phone("Dumper", "machine", radius_m=6), site.phone()
    machine.stand_at(0)
    assert worker.stand_at(8)["alerts"][0]["distance_m"] == 2
    site.admin.call("DELETE", f"devices/{machine.id}")
    assert worker.stand_at(8)["alerts"] == []
    wait_for(lambda: machine.send("POST", "fixes", []).status_code == 401)


def test_alerts_come_in_pages_newest_first_and_stay_on_their_site(site):
    site.circle()
    phones = [site.phone(f"w{number}") for number in range(3)]
    for phone in phones:
        phone.stand_at(0)
    first = site.admin.get(f"{site.path}/alerts", limit=2)
    rest = site.alerts(limit=2, cursor=first["next"])
    assert [alert["device"] for alert in first["items"] + rest] == ["w2", "w1", "w0"]
    elsewhere = Site(site.admin)
    assert elsewhere.phone().stand_at(0)["alerts"] == elsewhere.alerts() == []


@pytest.mark.parametrize(
    "path", ["sites/999999/alerts", "devices/999999/fixes", "sites/" + "9" * 30]
)
def test_what_does_not_exist_is_a_404_problem(stack, path):
    response = stack.admin.send("GET", path)
    assert (response.status_code, response.json()["status"]) == (404, 404)
