import csv
import io
import time

import pytest
import sqlalchemy as sa

from banksman.server.storage import schema
from banksman.server.storage.database import Database
from tests.support.floors import Floor, seen
from tests.support.programs import wait_for
from tests.support.stack import FRAME, Gateway, Site, feature, fix_at


@pytest.fixture
def floor(stack):
    return Floor(stack.admin)


def levels(reply):
    return {t["track"]: [alert["level"] for alert in t["alerts"]] for t in reply["tracks"]}


def test_one_post_warns_each_track_of_a_zone_a_metre_wide(floor):
    floor.circle(0, radius_m=0.5, buffer_m=1)
    reply = floor.gateway().report(
        *seen("walking", -3, 1.2),
        *seen("beside", 1.2j, 0),
        *seen("passing", -3 + 3j, 1.2),
        *seen("in", 0, 0),
    )
    assert levels(reply) == {
        "walking": ["warning"],
        "beside": ["buffer"],
        "passing": [],
        "in": ["danger"],
    }
    alert = floor.alerts(level="danger")[0]
    assert (alert["device"], alert["x"], alert["y"]) == ("in", 0, 0)
    assert "lat" not in alert
    assert alert["events"][0]["model"] == "smoothed-velocity"


def test_every_fix_of_a_fast_feed_is_stored_and_exported_in_metres(floor):
    reply = floor.gateway().report(*seen("tag", 120 + 95j, 1))
    stored = floor.admin.get(f"devices/{reply['tracks'][0]['device_id']}/fixes")["items"]
    assert (len(stored), stored[-1]["x"], stored[-1]["y"]) == (reply["accepted"], 120, 95)
    export = floor.admin.send("POST", f"{floor.path}/tracks/export", {}).text
    rows = list(csv.DictReader(io.StringIO(export)))
    assert (len(rows), float(rows[-1]["x"]), rows[-1]["speed"]) == (50, 120, "")


def test_a_tag_warns_the_phone_of_whoever_is_given_it(floor):
    floor.circle(0)
    gateway, phone = floor.gateway(), floor.phone("w17")
    gateway.report(*seen("A1:07", 30, 0))
    floor.admin.call("PATCH", f"devices/{phone.id}", {"track": "A1:07"})
    assert gateway.report(*seen("A1:07", 1, 0))["tracks"][0]["device_id"] == phone.id
    reply = phone.report([])
    assert (reply["coverage"], reply["alerts"][0]["level"]) == ("warnings_on", "danger")
    # The phone's heartbeats do not vouch for a dead tag.
    wait_for(lambda: phone.report([])["reason"] == "no_fix")


def test_an_unknown_machine_carries_a_zone_from_its_first_fix(floor):
    gateway = floor.gateway(machine_radius_m=1.5)
    forklift = seen("forklift", -8, 2.5, kind="machine")
    reply = gateway.report(*forklift, *seen("worker", 0, 0))
    assert levels(reply) == {"forklift": ["warning"], "worker": ["warning"]}
    [zone] = floor.admin.get(f"{floor.path}/hazards")["features"]
    assert (zone["properties"]["radius_m"], zone["properties"]["buffer_m"]) == (1.5, 2)


def test_anonymous_tracks_leave_quietly_and_their_devices_are_used_again(stack):
    floor = Floor(stack.admin, lost_after_s=5)
    camera = floor.gateway(anonymous=True)
    first = camera.report(*seen("1", 0, 2, kind="machine"), *seen("2", 20, 0))
    started_s = time.time()
    wait_for(lambda: camera.report() and time.time() - started_s > 8)
    assert floor.incidents() == []
    assert [d["path"] for d in floor.admin.get(f"{floor.path}/live")["devices"]] == [[], []]

    with Database(stack.settings).writing() as connection:
        connection.execute(sa.update(schema.devices).filter_by(site_id=floor.id).values(seen_s=0))
    again = camera.report(*seen("3", 0, 0))
    assert again["tracks"][0]["device_id"] == first["tracks"][1]["device_id"]
    assert levels(again) == {"3": []}


def test_a_silent_gateway_shows_at_once_and_becomes_an_incident(stack):
    floor = Floor(stack.admin, lost_after_s=5)
    floor.gateway(anonymous=True).report()
    assert floor.admin.get(f"{floor.path}/live")["gateways"][0]["is_watching"]
    assert [each["summary"] for each in wait_for(floor.incidents)] == ["Signal lost: Hall"]
    assert not floor.admin.get(f"{floor.path}/live")["gateways"][0]["is_watching"]


def test_a_bad_fix_is_named_and_costs_no_other(floor):
    now_s = time.time()
    bad = [
        {"t": now_s, "x": 1, "y": 1},
        {"track": 1, **fix_at(0)},
        {"track": 2, "t": now_s, "x": 9e3, "y": 0},
    ]
    reply = floor.gateway().report(*bad, {"track": 3, "t": now_s, "x": 1, "y": 1})
    assert [(each["index"], each["field"]) for each in reply["rejected"]] == [
        (0, "track"),
        (1, "x"),
        (2, "x"),
    ]
    assert list(levels(reply)) == ["3"]
    assert "floor" in floor.phone().send("POST", "fixes", fix_at(0)).json()["detail"]


def test_a_gateway_can_do_nothing_else_and_a_replaced_token_stops(floor):
    gateway = floor.gateway()
    assert {gateway.send(*call).status_code for call in [("GET", "sites"), ("POST", "fixes")]} == {
        403
    }
    replaced = Gateway(
        gateway.url, floor.admin.post(f"gateways/{gateway.id}/token") | {"id": gateway.id}
    )
    assert replaced.report()["evaluated"]
    floor.admin.call("DELETE", f"gateways/{gateway.id}")
    assert {each.send("POST", "gateway/fixes").status_code for each in (gateway, replaced)} == {401}


def test_a_site_on_the_map_takes_metres_from_its_origin(stack):
    site = Site(stack.admin)
    site.circle(300 + 400j, radius_m=1)
    assert levels(site.gateway().report(*seen("tag", 300.5 + 400j, 0))) == {"tag": ["danger"]}
    [alert] = site.alerts()
    assert FRAME.project(alert["lon"], alert["lat"]) == pytest.approx(300.5 + 400j, abs=0.02)


class TestARobotsPlan:
    @staticmethod
    def check(robot, start, end, seconds=4):
        points = [{"in_s": t, "x": at.real, "y": at.imag} for t, at in [(0, start), (seconds, end)]]
        return robot.post("device/path-check", {"points": points, "separation_m": 0.5})

    def test_meets_the_walker_only_if_they_are_there_at_one_time(self, floor):
        robot, gateway = floor.phone("Arm", "machine"), floor.gateway()
        gateway.report(*seen("worker", -4, 1.3))
        crossing, behind = self.check(robot, -6j, 2j), self.check(robot, -4 - 6j, -4 + 2j)
        assert (crossing["clear"], crossing["reason"]) == (False, "over_approach")
        assert 1 < crossing["over_approaches"][0]["in_s"] < 3
        assert (behind["clear"], behind["tracked_workers"]) == (True, 1)
        assert self.check(robot, 50j, 60j, seconds=60)["checked_s"] == pytest.approx(4.8, abs=0.01)

    def test_is_never_clear_while_nothing_watches(self, floor):
        robot = floor.phone("Arm", "machine")
        assert self.check(robot, 0j, 1j)["reason"] == "nobody_tracked"
        scanner = floor.gateway(anonymous=True)
        assert self.check(robot, 0j, 1j)["reason"] == "gateway_silent"
        scanner.report()
        assert self.check(robot, 0j, 1j)["clear"]


@pytest.mark.parametrize("store", ["postgresql"], indirect=True)
def test_a_model_trained_on_a_simulated_floor_gives_live_warnings(stack, floor, tmp_path):
    pytest.importorskip("torch")
    pytest.importorskip("pyrvo")
    model = tmp_path / "hall.model"
    stack.command("simulate", "orca", "--duration", "300", "--output", tmp_path)
    files = tmp_path / "tracks.csv", "--obstacles", tmp_path / "obstacles.geojson"
    stack.command("train", *files, "--model", "trajgatformer", "--steps", "30", "--output", model)
    upload = floor.admin.send("POST", f"{floor.path}/models", data=model.read_bytes()).json()
    floor.admin.post(f"{floor.path}/models/{upload['version']}/activate")
    wall = feature("Wall", "LineString", [[-5, 5], [5, 5]], kind="obstacle")
    floor.admin.post(f"{floor.path}/areas", wall)
    floor.circle(3j, name="Saw", radius_m=1)

    reply = floor.gateway().report(*seen("walker", -3.5 + 3j, 1), *seen("other", -3 - 3j, -1j))
    assert levels(reply) == {"walker": ["warning"], "other": []}
    assert floor.alerts(level="warning")[0]["events"][-1]["model"] == "trajgatformer-1"

    for site, content in [(Site(stack.admin), model.read_bytes()), (floor, b"track,t")]:
        assert site.admin.send("POST", f"{site.path}/models", data=content).status_code == 422


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_a_floor_learns_its_routine_from_its_stored_tracks(stack, floor, tmp_path):
    stack.command("simulate", "u-line-1", "--duration", "900", "--output", tmp_path)
    rows = list(csv.DictReader((tmp_path / "tracks.csv").read_text().splitlines()))[::10]
    ago_s = time.time() - 1000
    floor.gateway().report(*(row | {"t": ago_s + float(row["t"])} for row in rows))
    floor.admin.post(f"{floor.path}/models/learn")
    wait_for(lambda: floor.admin.get(f"{floor.path}/models")["in_use"] == "lag-tree-1", 40)
