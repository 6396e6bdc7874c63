import time

import pytest

from tests.support.programs import wait_for
from tests.support.stack import Client, Site, fix_at


def test_an_enrolment_code_works_once_and_replaces_the_old_phone(site):
    old, new = site.phone(), Client(site.admin.url, None)
    code = {"code": site.admin.post(f"devices/{old.id}/enrolment")["link"].rpartition("=")[2]}
    assert Client(old.url, new.post("enrol", code)["token"]).get("device")["name"] == "w17"
    assert new.send("POST", "enrol", code).status_code == 401
    wait_for(lambda: old.send("POST", "fixes", []).status_code == 401)
    expired = site.admin.post(f"devices/{old.id}/enrolment", {"hours": 1e-9})["link"].rpartition(
        "="
    )[2]
    assert new.send("POST", "enrol", {"code": expired}).status_code == 401


def test_a_gate_code_issues_day_passes_until_it_is_revoked(site):
    gate, stranger = site.admin.post(f"{site.path}/gate-code")["link"], Client(site.admin.url, None)
    request = {"code": gate.rpartition("=")[2], "name": "Concrete lorry", "kind": "machine"}
    lorry = Client(stranger.url, stranger.post("enrol", request)["token"])
    lorry.post("fixes", fix_at(0))
    worker = site.phone()
    assert worker.stand_at(3)["alerts"][0]["hazard"] == "Concrete lorry"
    lorry.post("device/end-shift")
    assert worker.stand_at(3)["alerts"] == []
    site.admin.call("DELETE", f"{site.path}/gate-code")
    assert stranger.send("POST", "enrol", request).status_code == 401


def test_an_operators_phone_carries_the_machine_until_they_leave_it(site):
    operator, machine, bystander = site.phone("op"), site.phone("Dumper", "machine"), site.phone()
    assert site.take(operator, machine)["riding"]["machine"] == "Dumper"
    assert operator.stand_at(0)["alerts"] == []
    assert [(a["level"], a["heard_level"], a["exemption"]) for a in site.alerts()] == [
        ("danger", "buffer", "riding")
    ]
    assert bystander.stand_at(5)["alerts"][0]["level"] == "danger"
    assert operator.stand_at(0)["alerts"][0]["role"] == "operator"

    operator.call("DELETE", "device/ride")
    assert operator.stand_at(18)["alerts"] == []
    assert bystander.stand_at(5)["alerts"][0]["level"] == "danger"
    assert len(site.admin.get(f"devices/{machine.id}/fixes")["items"]) == 2


def test_a_permitted_worker_is_logged_but_not_sounded_until_the_permit_goes(site):
    path, phone = f"hazards/{site.circle()['id']}/permits", site.phone()
    site.admin.call("PUT", path, {"device_ids": [phone.id]})
    assert phone.stand_at(0)["alerts"] == site.incidents() == []
    site.admin.call("PUT", path, {"device_ids": []})
    assert phone.stand_at(0)["alerts"][0]["level"] == "danger"
    assert [event["exemption"] for event in site.alerts()[0]["events"]] == ["permit", None]


def test_a_pause_stores_nothing_even_if_it_is_uploaded_afterwards(site):
    site.circle()
    phone = site.phone()
    phone.post("device/pause", {"minutes": 15})
    during = fix_at(0)
    wait_for(lambda: site.live(phone)["reason"] == "paused")
    assert phone.post("fixes", during)["reason"] == "paused"
    phone.post("device/pause", {"minutes": 0})
    wait_for(lambda: phone.post("fixes", during)["reason"] != "paused")
    assert site.admin.get(f"devices/{phone.id}/fixes")["items"] == []
    assert phone.stand_at(0)["alerts"][0]["level"] == "danger"


def test_lost_signals_are_one_incident_and_none_from_rest_areas_or_after_a_shift(stack):
    site = Site(stack.admin, lost_after_s=5)
    site.area("rest", [90 - 10j, 110 - 10j, 110 + 10j, 90 + 10j])
    phones = [site.phone(name) for name in ("a", "b", "resting", "gone home")]
    for phone, at in zip(phones, [0, 5, 100, 10], strict=True):
        phone.stand_at(at)
    phones[3].post("device/end-shift")
    [incident] = wait_for(
        lambda: [each for each in site.incidents() if len(each["device_ids"]) > 1]
    )
    assert incident["summary"] == "Signal lost: a, b"
    phones[0].stand_at(0)
    assert [each["ongoing_ids"] for each in site.incidents()] == [[phones[1].id]]


def test_a_late_fix_joins_the_history_marked_late_and_rings_no_phone(site):
    site.circle()
    phone = site.phone()
    now_s = time.time()
    fixes = [fix_at(100, now_s - 1), fix_at(0, now_s - 300), fix_at(100, now_s)]
    assert [phone.report(fix)["alerts"] for fix in fixes] == [[], [], []]
    phone.report(fixes[1])
    [alert] = wait_for(site.alerts)
    assert (alert["is_late"], alert["outcome"], site.incidents()) == (True, "entered", [])
    assert site.admin.get(f"{site.path}/summary")["period"]["entries"] == 1


def test_a_silent_trial_logs_but_sounds_nothing(stack):
    site = Site(stack.admin, trial=True)
    site.circle()
    reply = site.phone().stand_at(0)
    assert (reply["coverage"], reply["alerts"], site.alerts()[0]["level"]) == (
        "trial",
        [],
        "danger",
    )


def test_imports_are_all_or_nothing_and_skip_what_is_there(site):
    def upload(kind, text):
        return site.admin.send(
            "POST", f"{site.path}/{kind}/import", data=text.encode("utf-8-sig")
        ).json()

    assert upload("devices", "Crew list\nName;Kind\nJosé;\nDumper 1;Machine\n")["created"] == 2
    assert upload("devices", "name,kind\nAna,\nBo,truck\n")["detail"].startswith("line 3: kind")
    assert upload("devices", "name\njosé\nAna\n") == {
        "created": 1,
        "skipped": ["line 2: josé is already on the site"],
    }
    assert (
        "line 3: geometry: reaches"
        in upload("hazards", "name;lat;lon\ngate;52,0001;5,0002\nfar;5;52\n")["detail"]
    )
    assert [
        upload("hazards", "name;lat;lon\ngate;52,0001;5,0002\n")["created"] for _ in range(2)
    ] == [1, 0]


@pytest.mark.parametrize(("path", "body"), [("end-shift", None), ("pause", {"minutes": 5})])
def test_a_machine_does_not_run_into_someone_who_has_signed_off(site, path, body):
    leaver, stayer, machine = (
        site.phone("leaver"),
        site.phone("stayer"),
        site.phone("Dumper", "machine"),
    )
    leaver.stand_at(0)
    stayer.stand_at(1)
    leaver.post(f"device/{path}", body)
    machine.stand_at(0)
    assert [alert["device"] for alert in site.alerts()] == ["stayer"]
