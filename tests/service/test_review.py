import json
import threading
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import sqlalchemy as sa
from standardwebhooks import Webhook

from banksman.server.jobs import retention
from banksman.server.messages import ReceivedFix
from banksman.server.storage import fixes, schema
from banksman.server.storage.database import Database
from tests.support.programs import wait_for
from tests.support.stack import Site, fix_at


def backdate(stack, alert_id, moment):
    with Database(stack.settings).writing() as connection:
        times = {"started_at": moment, "peak_at": moment, "ended_at": moment}
        connection.execute(
            schema.alerts.update().where(schema.alerts.c.id == alert_id).values(times)
        )


def ended_alert(site, name="w17"):
    hazard, phone = site.circle(), site.phone(name)
    [alert] = phone.stand_at(0)["alerts"]
    site.admin.call("DELETE", f"hazards/{hazard['id']}")
    site.admin.call("DELETE", f"devices/{phone.id}/token")
    wait_for(lambda: site.alerts(device_id=phone.id)[0]["ended_at"])
    return phone, alert["id"]


def test_a_day_is_the_sites_day_even_when_it_has_23_hours(stack, site):
    for moment in ["2027-03-27T23:30Z", "2027-03-28T21:30Z", "2027-03-28T22:30Z"]:
        backdate(stack, ended_alert(site)[1], datetime.fromisoformat(moment))
    day = {"first_day": "2027-03-28", "last_day": "2027-03-28"}
    features = site.admin.get(f"{site.path}/alerts.geojson", **day)["features"]
    assert [each["properties"]["started_at"][11:] for each in features] == [
        "23:30:00+02:00",
        "00:30:00+01:00",
    ]
    summary = site.admin.get(f"{site.path}/summary", **day)
    assert (summary["period"]["entries"], summary["worst_places"][0]["entries"]) == (2, 2)


def test_tracks_expire_but_alerts_keep_their_replay_and_near_misses_their_tracks(stack, site):
    phone, alert_id = ended_alert(site)
    long_ago_s = time.time() - 40 * 86_400
    backdate(stack, alert_id, datetime.fromtimestamp(long_ago_s, UTC))
    held = datetime.fromtimestamp(long_ago_s + 86_400, UTC).isoformat()
    site.admin.post(
        f"{site.path}/near-misses", {"happened_at": held, "lat": 52, "lon": 5, "note": "Close"}
    )
    database = Database(stack.settings)
    with database.writing() as connection:
        times_s = [long_ago_s + day * 86_400 + second for day in range(3) for second in range(10)]
        fixes.store_fixes(
            connection, [(ReceivedFix(phone.id, t, t, 5.0, 52.0), t) for t in times_s]
        )
    retention.pack_fixes(database)
    retention.prune(database)
    kept = [fix["t"] for fix in site.admin.get(f"devices/{phone.id}/fixes")["items"]]
    assert kept[:-1] == times_s[10:20]
    assert len(site.admin.get(f"alerts/{alert_id}/replay")["devices"][0]["fixes"]) == 10
    assert len(site.admin.get(f"{site.path}/replay", at=held)["devices"][0]["fixes"]) == 10


def test_a_backlog_that_is_sent_twice_is_stored_once(site):
    phone, start_s = site.phone(), time.time() - 900
    backlog = [fix_at(second, start_s + second) for second in range(80)]
    for batch in (backlog, backlog[:10], backlog):
        phone.post("fixes", batch)
    assert len(site.admin.get(f"devices/{phone.id}/fixes", limit=1000)["items"]) == 80


def test_pseudonyms_hide_a_name_everywhere_and_a_reveal_is_audited(stack):
    site = Site(stack.admin, pseudonyms=True)
    phone, alert_id = ended_alert(site, "Rosalind")
    paths = [
        f"{site.path}/{each}" for each in ("devices", "live", "alerts", "alerts.csv", "incidents")
    ]
    paths += [f"/{site.path}/{each}" for each in ("people", "history", "cards", "incidents")]
    for path in [
        *paths,
        f"/devices/{phone.id}",
        f"/alerts/{alert_id}",
        f"alerts/{alert_id}/replay",
    ]:
        text = site.admin.send("GET", path).text
        assert ("Rosalind" in text, f"Worker {phone.id}" in text) == (False, True), path
    assert site.admin.post(f"devices/{phone.id}/reveal") == {"name": "Rosalind"}
    log = site.admin.get("audit", site_id=site.id)["items"]
    assert (log[0]["action"], "Rosalind" in str(log)) == ("reveal_name", False)


def test_a_workers_data_is_exported_whole_and_then_erased_whole(stack, site):
    phone, _ = ended_alert(site, "Rosalind")
    exported = site.admin.post(f"devices/{phone.id}/export")
    assert (exported["device"]["name"], exported["risk_factor_m"]) == ("Rosalind", [])
    assert [len(exported[part]) for part in ("fixes", "alerts", "shifts")] == [1, 1, 1]
    site.admin.post(f"devices/{phone.id}/erase")
    wait_for(lambda: site.admin.send("GET", f"devices/{phone.id}").status_code == 404)
    with Database(stack.settings).reading() as connection:
        for table in (table for table in schema.metadata.sorted_tables if "device_id" in table.c):
            assert connection.execute(sa.select(table).filter_by(device_id=phone.id)).all() == []
    assert "Rosalind" not in str(site.incidents())


@pytest.fixture
def receiver():
    """A target that fails its first request."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(
                (
                    self.path,
                    dict(self.headers),
                    self.rfile.read(int(self.headers["Content-Length"])),
                )
            )
            self.send_response(
                500
                if [path for path, *_ in received].count("/hook") == 1 and self.path == "/hook"
                else 200
            )
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"127.0.0.1:{server.server_port}", received
        server.shutdown()


def test_an_incident_is_signed_retried_and_escalated_and_goes_through_apprise(stack, receiver):
    address, received = receiver
    site = Site(stack.admin, escalate_after_s=2)
    hook = site.admin.post(
        f"{site.path}/targets",
        {"name": "Siren", "url": f"http://{address}/hook", "events": ["sos"]},
    )
    site.admin.post(
        f"{site.path}/targets",
        {"name": "Chat", "url": f"json://{address}/chat", "events": ["escalated"]},
    )
    site.phone("@everyone").post("device/sos")
    wait_for(lambda: len(received) == 3)
    first, retry = ((headers, body) for path, headers, body in received if path == "/hook")
    assert first[0]["webhook-id"] == retry[0]["webhook-id"]
    message = Webhook(hook["secret"]).verify(retry[1], retry[0])
    assert (message["type"], message["data"]["summary"]) == ("incident.sos", "SOS from @everyone")
    [chat] = (json.loads(body)["message"] for path, _, body in received if path == "/chat")
    assert chat.startswith("Not acknowledged. SOS from")
    assert "@" not in chat
    assert address not in site.admin.send("GET", f"{site.path}/targets").text


def test_a_calendar_month_is_compared_with_the_month_before(site):
    summary = site.admin.get(f"{site.path}/summary", first_day="2027-03-01", last_day="2027-03-31")
    before = summary["period_before"]
    assert (before["first_day"], before["last_day"]) == ("2027-02-01", "2027-02-28")
