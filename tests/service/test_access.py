import re

import sqlalchemy as sa

from banksman.server.storage.database import Database
from banksman.server.storage.schema import tokens
from banksman.server.web.app import ROUTE_GROUPS
from tests.support.programs import wait_for
from tests.support.stack import Client


def every_route():
    for group in ROUTE_GROUPS:
        for route in group.routes:
            yield (
                route.method,
                re.sub(r"<.*?>", "1", route.path.replace("<alert:alert_id>", "1-1-1")),
            )


def test_every_route_but_the_health_check_needs_a_token(stack):
    for token in (None, "bk_wrong"):
        stranger = Client(stack.url, token)
        let_in = [r for r in every_route() if stranger.send(*r, {}).status_code != 401]
        assert let_in == [("GET", "/healthz")]


def test_a_device_can_post_fixes_and_do_nothing_else(site):
    phone = site.phone()
    let_in = {route for route in every_route() if phone.send(*route, []).status_code != 403}
    assert let_in == {("GET", "/healthz"), ("POST", "/api/v1/fixes")}
    assert site.admin.send("POST", "fixes", []).status_code == 403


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
