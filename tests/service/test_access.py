import re

import pytest
import sqlalchemy as sa

from banksman.server.storage.database import Database
from banksman.server.storage.schema import tokens
from banksman.server.web.access import Access
from banksman.server.web.app import ROUTE_GROUPS
from tests.support.programs import free_port, wait_for
from tests.support.stack import Client, Site, signed_in

ROUTES = [route for group in ROUTE_GROUPS for route in group.routes]


def furnished(stack):
    """A site with one of everything that a route can name."""
    site = Site(stack.admin)
    hazard, phone = site.circle(), site.phone()
    [alert] = phone.stand_at(0)["alerts"]
    near_miss = {"happened_at": "2027-01-12T08:00:00", "lat": 52, "lon": 5, "note": "Close"}
    target = {"name": "Siren", "url": f"http://127.0.0.1:{free_port()}/", "events": ["disk_low"]}
    return {
        "site_id": site.id,
        "hazard_id": hazard["id"],
        "device_id": phone.id,
        "gateway_id": site.gateway().id,
        "alert_id": alert["id"],
        "area_id": site.area("rest", [50, 60, 60 + 10j])["id"],
        "incident_id": site.incidents()[0]["id"],
        "near_miss_id": stack.admin.post(f"{site.path}/near-misses", near_miss)["id"],
        "target_id": stack.admin.post(f"{site.path}/targets", target)["id"],
    }


def status_of(client, route, ids):
    path = route.path.replace("<any(osmand, gpslogger):app>", "osmand")
    path = re.sub(r"<(?:\w+:)?(\w+)>", lambda name: str(ids.get(name[1], 999_999)), path)
    return client.send(route.method, path, {}, allow_redirects=False).status_code


@pytest.fixture(scope="module")
def elsewhere(stack):
    return furnished(stack)


def test_only_what_holds_no_data_or_takes_its_own_secret_is_open():
    assert {route.path for route in ROUTES if route.access is Access.OPEN} == {
        "/healthz",
        "/worker",
        "/worker-offline.js",
        "/static/<path:name>",
        "/leaflet/<path:name>",
        "/sign-in",
        "/set-up",
        "/api/v1/session",
        "/api/v1/set-up",
        "/api/v1/enrol",
    }


def test_every_other_route_needs_a_token(stack, elsewhere):
    for token in (None, "bk_wrong"):
        closed = [route for route in ROUTES if route.access is not Access.OPEN]
        assert {status_of(Client(stack.url, token), route, elsewhere) for route in closed} == {401}


def test_a_device_reaches_no_users_route_and_a_user_no_devices(site, elsewhere):
    phone = site.phone()
    assert {status_of(phone, r, elsewhere) for r in ROUTES if r.access >= Access.VIEWER} == {403}
    assert {status_of(site.admin, r, {}) for r in ROUTES if r.access is Access.DEVICE} == {401, 403}


@pytest.mark.parametrize("role", ["viewer", "supervisor", "administrator"])
def test_each_role_reaches_its_own_routes_on_its_own_sites(stack, elsewhere, role):
    own = furnished(stack)
    client = signed_in(stack, role, own["site_id"])
    walked = [
        route for route in ROUTES if route.access >= Access.VIEWER and "session" not in route.path
    ]
    # What removes things goes last.
    for route in sorted(
        walked, key=lambda route: route.method == "DELETE" or "erase" in route.path
    ):
        is_allowed, status = Access[role.upper()] >= route.access, status_of(client, route, own)
        assert status < 500, route
        assert (status not in (401, 403)) == is_allowed, route
        if role != "administrator" and any(name in route.path for name in elsewhere):
            assert status_of(client, route, elsewhere) == (404 if is_allowed else 403), route


def test_a_viewer_can_change_nothing_but_their_own_session():
    changes = [route for route in ROUTES if route.access is Access.VIEWER and route.method != "GET"]
    assert all("/session" in route.path for route in changes)


def test_a_cookie_alone_changes_nothing(stack, site):
    client = signed_in(stack, "supervisor", site.id)
    client.headers["X-CSRF-Token"] = "guessed"
    assert client.send("PATCH", site.path, {"name": "Taken"}).status_code == 403
    assert client.get(site.path)["name"] == "Yard"


def test_guessing_a_password_is_throttled(stack):
    username, stranger = signed_in(stack, "viewer").username, Client(stack.url, None)
    statuses = [
        stranger.send("POST", "session", {"username": username, "password": "guess"}).status_code
        for _ in range(9)
    ]
    assert statuses == [401] * 8 + [429]


def test_signing_out_ends_the_session_on_the_server(stack):
    client = signed_in(stack, "viewer")
    stolen = Client(stack.url, client._session.cookies["banksman_session"])
    assert stolen.send("GET", "sites").ok
    client.call("DELETE", "session")
    assert stolen.send("GET", "sites").status_code == 401


def test_tokens_are_stored_only_as_digests(stack, site):
    secret = site.phone().token.removeprefix("bk_")
    with Database(stack.settings).reading() as connection:
        rows = connection.execute(sa.select(tokens)).all()
    assert rows
    assert all(len(row.digest) == 32 and secret not in str(row) for row in rows)


def test_a_replaced_token_stops_working(site):
    old = site.phone()
    old.report([])
    new = Client(old.url, site.admin.post(f"devices/{old.id}/token")["token"])
    wait_for(lambda: old.send("POST", "fixes", []).status_code == 401)
    assert new.send("POST", "fixes", []).ok


def test_an_administrators_token_can_be_revoked(stack):
    token = stack.command("token", "create")
    assert re.fullmatch(r"bk_[\w-]{32}\n", token)
    spare = Client(stack.url, token.strip())
    assert spare.send("GET", "sites").ok
    stack.command("token", "revoke", "--token", spare.token)
    assert spare.send("GET", "sites").status_code == 401
