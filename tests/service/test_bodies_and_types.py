"""Bodies and hazard types, through the API and in the console."""

from playwright.sync_api import expect

from tests.support.stack import feature, lon_lat

SIZES = ["length_m", "width_m", "swing_m", "radius_m", "buffer_m", "applies_to"]
CIRCLE = [None, None, None, 10, 10, "people"]


def zones(site):
    listed = [each["properties"] for each in site.admin.get(f"{site.path}/hazards")["features"]]
    return {each["name"]: [each.get(name) for name in SIZES] for each in listed}


def upload(site, what, text):
    return site.admin.send("POST", f"{site.path}/{what}/import", data=text.encode()).json()


def test_a_machines_type_gives_it_a_body_and_a_category(site):
    devices = f"{site.path}/devices"
    site.phone("Digger", "machine", machine_type="excavator", width_m=2.5)
    site.phone("Hired", "machine", machine_type="van", category="delivery", radius_m=0)
    site.phone("Old", "machine", category="dumper")
    refused = site.admin.send("POST", devices, {"name": "Half", "kind": "machine", "length_m": 9})
    assert (refused.status_code, refused.json()["field"]) == (422, "width_m")
    assert zones(site) == {
        "Digger": [6, 2.5, 4.5, 1, 5, "both"],
        "Hired": [6, 2.1, 0, 0, 5, "both"],
        "Old": CIRCLE,
    }
    categories = [each["category"] for each in site.admin.get(devices)["items"]]
    assert categories == ["excavator", "delivery", "dumper"]


def test_a_list_of_people_may_give_machine_types(site):
    listed = "Name,Kind,Machine type,Expires\nAna,worker,Forklift,\nD1,,Dumper,May\nM2,machine,,\n"
    assert upload(site, "devices", listed) == {
        "created": 3,
        "skipped": [],
        "not_applied": ["Expires is not applied", "machine_type is not applied to line 2"],
    }
    assert zones(site) == {"D1": [9, 3, 0, 1, 5, "both"], "M2": CIRCLE}
    assert (
        "line 2: machine_type" in upload(site, "devices", "name,machine_type\nT,tank\n")["detail"]
    )


def test_each_route_names_the_settings_that_it_does_not_apply(site):
    made = site.circle(hazard_type="trench", expires_at="2027-02-01", fid=7)
    assert made["not_applied"] == ["expires_at is not applied"]
    assert "not_applied" not in site.admin.call("PUT", f"hazards/{made['id']}", made)
    wide = feature("Pit", "Point", [5, 52], width_m=2)
    revised = site.admin.call("PUT", f"hazards/{made['id']}", wide)
    assert (revised["not_applied"], zones(site)) == (["width_m is not applied"], {"Pit": CIRCLE})
    machine = {"name": "D1", "kind": "machine", "radius_m": 8, "speed_limit_kmh": 10}
    reply = site.admin.post(f"{site.path}/devices", machine)
    assert reply["not_applied"] == ["speed_limit_kmh is not applied"]
    assert site.area("rest", [0, 5, 5j], buffer_m=2)["not_applied"] == ["buffer_m is not applied"]


def test_a_machine_is_warned_of_a_trench(site):
    site.circle(name="Trench", hazard_type="trench")
    [alert] = site.phone("D1", "machine").stand_at(0)["alerts"]
    assert alert["level"] == "danger"


def test_types_and_bodies_are_set_and_seen_in_the_console(page, site):
    old = site.phone("Old", "machine")
    page.goto(f"{site.admin.url}/sign-in#token={site.admin.token}")
    page.locator("header").wait_for()
    page.goto(f"{site.admin.url}/{site.path}/people")
    page.get_by_label("Name", exact=True).fill("Digger")
    page.get_by_label("Kind").select_option("machine")
    page.get_by_label("Type").select_option("excavator")
    page.get_by_role("button", name="Add", exact=True).click()
    page.get_by_role("link", name="Digger").click()
    expect(page.get_by_text("Its body is 6 × 3 m and swings 4.5 m")).to_be_visible()

    page.goto(f"{site.admin.url}/devices/{old.id}")
    page.get_by_role("link", name="map", exact=True).click()
    form, listed = page.locator("#shape"), page.locator("#shapes")
    form.locator("#body").select_option("dumper")
    expect(form).to_contain_text("1 m of clearance, not a circle of 10 m")
    form.get_by_label("Length").fill("8")
    form.get_by_role("button", name="Save").click()
    expect(listed).to_contain_text("Dumper, 8 × 3 m")
    listed.get_by_role("button", name="Digger").click()
    form.locator("#body").select_option("circle")
    form.get_by_role("button", name="Save").click()
    expect(listed).to_contain_text("Machine, with a circle of 10 m")

    page.get_by_role("button", name="Corridor").click()
    for x in (200, 400):
        page.locator("#map").click(position={"x": x, "y": 100})
    form.get_by_label("Name").fill("Drain")
    form.get_by_label("Type").select_option("trench")
    form.get_by_role("button", name="Save").click()
    expect(listed).to_contain_text("Trench or edge")
    assert zones(site) == {
        "Old": [8, 3, 0, 1, 5, "both"],
        "Digger": [None, None, None, 10, 10, "both"],
        "Drain": [None, None, None, 1, 3, "both"],
    }

    page.get_by_text("Import hazards").click()
    content = b"name,lat,lon,<b>max</b>\nCable,52,5,4\n"
    file = {"name": "h.csv", "mimeType": "text/csv", "buffer": content}
    page.get_by_label("GeoJSON").set_input_files(file)
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("<b>max</b> is not applied")).to_be_visible()

    live = site.admin.get(f"{site.path}/live")
    close = {"reason": "close", "hazard_id": 1, "hazard": "Drain", "role": "subject"}
    live["devices"][0] |= {"path": lon_lat(0, 5, 10), "facing_deg": 90}
    live["devices"][1] |= {"on_shift": True, "muted": [close]}
    page.route("**/live", lambda route: route.fulfill(json=live))
    page.get_by_role("link", name="Live", exact=True).click()
    expect(page.locator("#mutes")).to_contain_text("Standing still close to Drain")
    # Facing east and reversing 10 m, with its antenna 2 m ahead of its middle.
    assert page.evaluate(DRAWN_M) == {"body": [-6, -2, 2, 2], "band": [-17, -3, 3, 3]}


DRAWN_M = """async () => {
  const { MachineZone } = await import("/static/console/machine_zone.js");
  const { metresBetween, offset } = await import("/static/console/site_map.js");
  const zone = new MachineZone({ length_m: 8, width_m: 4, antenna_forward_m: 2, radius_m: 1 });
  const at = L.latLng(52, 5);
  zone.update(at, 90, [at, offset(at, -5, 0), offset(at, -10, 0)]);
  const box = (layer) => [layer.getBounds().getSouthWest(), layer.getBounds().getNorthEast()]
    .flatMap((corner) => metresBetween(at, corner).map(Math.round));
  return { body: box(zone.body), band: box(zone.band) };
}"""
