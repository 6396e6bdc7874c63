"""What the monitor decides, as phones and supervisors meet it."""

import time

import pytest
import sqlalchemy as sa

from banksman.server.storage import fixes, schema
from banksman.server.storage.database import Database
from tests.support.programs import wait_for
from tests.support.stack import Client, fix_at


def mutes(reply):
    return [(each["reason"], each["hazard_id"], each["machine"]) for each in reply["muted"]]


def test_each_mute_is_in_the_reply_and_on_live(site):
    pit, phone, machine = site.circle(100), site.phone(), site.phone("Dumper 3", "machine")
    site.admin.call("PUT", f"hazards/{pit['id']}/permits", {"device_ids": [phone.id]})
    assert mutes(phone.stand_at(100)) == [("permit", pit["id"], None)]
    site.take(phone, machine)
    assert mutes(phone.stand_at(100)) == [("riding", None, "Dumper 3")]
    wait_for(lambda: mutes(site.live(phone)) == [("riding", None, "Dumper 3")])
    phone.call("DELETE", "device/ride")
    assert ("just_left", machine.hazard_id, "Dumper 3") in mutes(phone.stand_at(100))
    phone.post("device/pause", {"minutes": 1})
    wait_for(lambda: mutes(phone.post("fixes", [])) == [("paused", None, None)])


class TestAMachinesCode:
    @pytest.fixture
    def driven(self, site):
        operator, machine = site.phone("op"), site.phone("Dumper", "machine")
        site.take(operator, machine)
        operator.stand_at(0)
        return operator, machine

    @pytest.mark.parametrize("is_seen_first", [True, False])
    def test_takes_nothing_from_afar(self, site, driven, is_seen_first):
        (operator, machine), gate = driven, site.admin.post(f"{site.path}/gate-code")["link"]
        request = {"code": gate.rpartition("=")[2], "name": "Visitor"}
        visitor = Client(operator.url, Client(operator.url, None).post("enrol", request)["token"])
        if is_seen_first:
            visitor.post("fixes", fix_at(900))
        operator.stand_at(0)
        taking = visitor.send("PUT", "device/ride", {"code": site.ride_code(machine)})
        assert taking.status_code == (409 if is_seen_first else 200)
        wait_for(lambda: visitor.post("fixes", fix_at(900)) and not visitor.get("device")["riding"])
        assert is_seen_first or visitor.get("device")["ride_ended"]["cause"] == "too_far"
        assert operator.get("device")["riding"]["machine"] == "Dumper"
        assert site.phone().stand_at(3)["alerts"][0]["level"] == "danger"

    def test_relieves_the_operator_from_beside_it_and_tells_them(self, site, driven):
        (operator, machine), relief = driven, site.phone("relief")
        site.take(relief, machine)
        relief.stand_at(4)
        status = operator.get("device")
        assert (status["riding"], status["ride_ended"]) == (
            None,
            {"machine": "Dumper", "cause": "relieved"},
        )


def test_an_acknowledged_incident_never_changes_and_the_next_entry_is_a_new_one(site):
    site.circle()
    first, second = site.phone("first"), site.phone("second")
    first.stand_at(0)
    signed = site.admin.post(f"incidents/{site.incidents()[0]['id']}/acknowledge", {"note": "Out"})
    second.stand_at(0)
    first.post("device/end-shift")
    second.stand_at(0)
    newer, older = site.incidents()
    assert older == signed
    assert (newer["summary"], newer["acknowledged_at"]) == ("Danger: second at Pit", None)


def test_a_clock_that_may_be_a_delay_sounds_with_coverage_off_until_a_round_trip_is_quick(site):
    site.circle()
    phone = site.phone()

    def reply(**more):
        slow_s = time.time() - 20
        return phone.report(fix_at(0, slow_s, sent_at=slow_s, **more))

    doubted = reply()
    assert (doubted["reason"], doubted["alerts"][0]["level"]) == ("delayed", "danger")
    wait_for(lambda: reply(round_trip_s=0.1)["coverage"] == "warnings_on")


def test_no_fix_from_any_pause_is_stored(site):
    phone = site.phone()
    before, during = fix_at(0), []
    for _ in range(2):
        phone.post("device/pause", {"minutes": 15})
        during.append(fix_at(1))
        phone.post("device/pause", {"minutes": 0})
    after = fix_at(2)
    wait_for(lambda: phone.post("fixes", [])["reason"] != "paused")
    phone.report([before, *during, after])
    stored = site.admin.get(f"devices/{phone.id}/fixes")["items"]
    assert [each["t"] for each in stored] == [before["t"], after["t"]]


def test_erasure_reaches_what_a_machine_borrowed_and_every_incident(stack, site):
    site.circle(300)
    operator, other, machine = (
        site.phone("op"),
        site.phone("other"),
        site.phone("Dumper", "machine"),
    )
    long_ago_s = time.time() - 3600
    machine.report(fix_at(299, long_ago_s))
    operator.stand_at(300)
    other.stand_at(300)
    operator.post("device/sos")
    site.take(operator, machine)
    operator.stand_at(301)
    operator.stand_at(20_000)

    def machines_fixes():
        return site.admin.get(f"devices/{machine.id}/fixes")["items"]

    assert [round(each["lon"], 2) for each in machines_fixes()] == [5.0, 5.0]
    database = Database(stack.settings)
    with database.writing() as connection:
        fixes.pack_block(connection, machine.id, int(time.time() - 1) // 600 * 600)
    site.admin.post(f"devices/{operator.id}/erase")
    wait_for(lambda: site.admin.send("GET", f"devices/{operator.id}").status_code == 404)
    assert [each["t"] for each in machines_fixes()] == [long_ago_s]
    assert {tuple(each["device_ids"]) for each in site.incidents()} == {(other.id,)}
    named = [text for each in site.incidents() for text in (each["id"], each["alert_id"] or "")]
    assert not any(text.startswith(f"{operator.id}-") for text in named)
    with database.reading() as connection:
        assert not connection.scalar(
            sa.select(schema.actions.c.id).filter_by(device_id=operator.id)
        )
    database.engine.dispose()
