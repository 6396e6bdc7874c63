"""Delivers the outbox: signed webhooks, and mail, ntfy, Slack and the like through Apprise."""

import base64
import hmac
import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sa

from banksman.core.operations.incidents import Incident
from banksman.core.times import utc_text
from banksman.server.storage import gateways, incidents, outbox
from banksman.server.storage.database import Database
from banksman.server.storage.outbox import Delivery
from banksman.server.storage.rows import NotFoundError
from banksman.server.storage.sites import get_site

_AT_ONCE = 8
_TIMEOUT_S = 10
_LONGEST_RETRY_S = 120.0
_TYPES = {"outage": "site.outage", "disk_low": "server.disk_low", "test": "target.test"}


def escalate_overdue(database: Database) -> None:
    with database.reading() as connection:
        waiting = [
            (get_site(connection, k), at)
            for k, at in incidents.oldest_unescalated(connection).items()
        ]
    for site, started_at in waiting:
        overdue = datetime.now(UTC) - timedelta(seconds=site.escalate_after_s)
        if started_at < overdue:
            with database.writing() as connection:
                incidents.escalate(connection, site.id, overdue)


def report_lost_gateways(database: Database) -> None:
    """A blind camera shows an empty floor, so its silence is an incident of its own."""
    with database.reading() as connection:
        silent = gateways.unreported_silences(connection)
        sites = [get_site(connection, each.site_id) for each in silent]
    for gateway, site in zip(silent, sites, strict=True):
        now_s = time.time()
        if now_s - (gateway.heard_s or now_s) > site.lost_after_s:
            name = f"{gateway.id}-gateway-{round(now_s)}"
            with database.writing() as connection:
                if gateways.mark_lost(connection, gateway):
                    lost = Incident(id=name, kind="lost_signal", started_s=now_s, latest_s=now_s)
                    incidents.save_incidents(connection, site.id, [lost], gateway.id)


def deliver_outbox(database: Database) -> None:
    with database.reading() as connection:
        if not outbox.is_delivery_due(connection):
            return
    with database.writing() as connection:
        deliveries = outbox.claim_deliveries(connection, _AT_ONCE)
    # Side by side, so that a dead target holds up no other.
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        list(pool.map(lambda delivery: _attempt(database, delivery), deliveries))


def _attempt(database: Database, delivery: Delivery) -> None:
    failure: str | None = "it expired"
    if time.time() < delivery.expires_s:
        with database.reading() as connection:
            payload = _payload(connection, delivery)
        failure = (_post_webhook if delivery.kind == "webhook" else _send_by_apprise)(
            delivery, payload
        )
    retry_at_s = time.time() + min(2.0**delivery.attempts, _LONGEST_RETRY_S)
    retries = failure is not None and failure != "HTTP 410" and retry_at_s < delivery.expires_s
    outcome = f"{utc_text(time.time())}: {f'failed: {failure}' if failure else 'delivered'}"
    with database.writing() as connection:
        outbox.settle_delivery(connection, delivery, outcome, retry_at_s if retries else None)


def _payload(connection: sa.Connection, delivery: Delivery) -> dict[str, Any]:
    message, site = delivery.message, get_site(connection, delivery.site_id)
    occasion = message["occasion"]
    data = {"site_id": site.id, "site": site.name, "summary": message.get("summary", "")}
    if incident_id := message.get("incident_id"):
        try:
            incident = incidents.get_incident(connection, incident_id)
        except NotFoundError:
            data["summary"] = "An incident that has since been erased"
        else:
            prefix = "Not acknowledged. " if occasion == "escalated" else ""
            data |= {
                "incident_id": incident_id,
                "alert_id": incident.alert_id,
                "summary": prefix + incident.summary,
            }
    return {
        "type": _TYPES.get(occasion, f"incident.{occasion}"),
        "timestamp": utc_text(message["time_s"]),
        "data": data | {"expires_at": utc_text(delivery.expires_s)},
    }


def _post_webhook(delivery: Delivery, payload: dict[str, Any]) -> str | None:
    """As Standard Webhooks lays down. Returns why it failed, never with the address in it."""
    import requests

    body, now = json.dumps(payload), str(int(time.time()))
    key = base64.b64decode(delivery.secret.removeprefix("whsec_"))
    signature = hmac.digest(key, f"{delivery.message_id}.{now}.{body}".encode(), "sha256")
    headers = {
        "Content-Type": "application/json",
        "webhook-id": delivery.message_id,
        "webhook-timestamp": now,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    try:
        with requests.post(
            delivery.url,
            body,
            headers=headers,
            timeout=_TIMEOUT_S,
            allow_redirects=False,
            stream=True,
        ) as response:
            return None if 200 <= response.status_code < 300 else f"HTTP {response.status_code}"
    except requests.RequestException as error:
        return type(error).__name__


def _send_by_apprise(delivery: Delivery, payload: dict[str, Any]) -> str | None:
    import apprise

    # A name must not be able to ping a whole channel.
    title, body = (
        payload["data"][key].replace("@", "\N{FULLWIDTH COMMERCIAL AT}")
        for key in ("site", "summary")
    )
    sent = apprise.Apprise(delivery.url).notify(
        body,
        f"Banksman: {title}",
        apprise.NotifyType.WARNING,
        body_format=apprise.NotifyFormat.TEXT,
    )
    return None if sent else "the service refused it, or could not be reached"
