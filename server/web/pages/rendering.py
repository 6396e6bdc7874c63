"""Turns templates into responses, under a policy that lets only our own scripts run."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from flask import Response, g, make_response, render_template

from banksman.server.web.access import csrf_token

WORDS = {
    "no_entry": "No entry",
    "entered": "Entered",
    "unknown": "Signal lost",
    "riding": "riding in a machine",
    "just_left": "had just got out of the machine, which stood",
    "crew": "in the machine's crew",
    "permit": "permitted in the zone",
    "sheltered": "behind a barrier",
    "parked": "the machine was parked",
    "clear": "Ended",
    "sos": "SOS",
}


def page(template: str, status: int = 200, **values: Any) -> Response:
    site, user = g.get("site"), g.get("user")
    shared = {
        "site": site,
        "user": user,
        "csrf": csrf_token(),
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


FILTERS: dict[str, Callable[..., str]] = {
    "local": _local,
    "number": _number,
    "percent": lambda share: _number(share, ".0%"),
    "words": lambda name: WORDS.get(name) or name.replace("_", " ").capitalize(),
}
