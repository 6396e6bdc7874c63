"""Turns templates into responses, under a policy that lets only our own scripts run."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from flask import Response, g, make_response, render_template

from banksman.core.alerting.alerts import MuteReason
from banksman.server.web.access import csrf_token

WORDS = {
    "no_entry": "No entry",
    "entered": "Entered",
    "unknown": "Signal lost",
    "clear": "Ended",
    "sos": "SOS",
}
# Why a device is not covered, where the name alone does not say.
REASONS = {
    "no_fix": "No position",
    "poor_fix": "Position too poor to use",
    "catching_up": "Waiting for a fresh position",
    "clock_ahead": "Its clock is ahead",
    "slow_reporting": "Reports too seldom",
    "low_accuracy": "Poor GPS: alarms are unreliable",
    "delayed": "Late fixes or a slow clock: alarms may be late",
    "machine_not_tracked": "Their machine's position is lost",
}
MUTES: dict[MuteReason, str] = {
    "riding": "riding in a machine",
    "just_left": "just out of the machine",
    "crew": "in the machine's crew",
    "permit": "permitted in the zone",
    "sheltered": "behind a barrier",
    "close": "standing still close to the zone",
    "parked": "the machine is parked",
    "paused": "on a pause",
    "trial": "silent trial",
}


def page(template: str, status: int = 200, **values: Any) -> Response:
    site, user = g.get("site"), g.get("user")
    shared = {
        "site": site,
        "user": user,
        "csrf": csrf_token(),
        "wording": {"reasons": REASONS, "mutes": MUTES},
        "can_edit": user and user.role != "viewer",
    }
    response = make_response(render_template(template, **shared | values), status)
    tiles = site.tile_url.split("/")[2].replace("{s}", "*") if site and site.tile_url else ""
    response.headers["Content-Security-Policy"] = (
        f"default-src 'self'; img-src 'self' data: {tiles and f'https://{tiles}'}; "
        "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    )
    # Tile servers ask for a referrer, and get only our host's name.
    response.headers["Referrer-Policy"] = "strict-origin"
    return response


def _local(moment: datetime, style: str = "%d %b %Y, %H:%M:%S") -> str:
    return moment.astimezone(g.site.zone if g.get("site") else UTC).strftime(style)


def _number(value: float | None, style: str = ",g") -> str:
    return "–" if value is None else format(value, style)


def _gap(distance_m: float | None) -> str:
    if distance_m is None:
        return "–"
    return f"{abs(distance_m):.1f} m" + (" inside" if distance_m < 0 else "")


FILTERS: dict[str, Callable[..., str]] = {
    "gap": _gap,
    "local": _local,
    "number": _number,
    "percent": lambda share: _number(share, ".0%"),
    "words": lambda name: WORDS.get(name) or name.replace("_", " ").capitalize(),
}
