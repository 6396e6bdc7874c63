"""Where a site's notifications go."""

import base64
import secrets
from contextlib import suppress
from typing import Annotated, get_args
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, Struct

from banksman.core.errors import InputError
from banksman.core.validation import Name
from banksman.server.storage import outbox
from banksman.server.storage.outbox import Occasion, Target
from banksman.server.web.access import Access
from banksman.server.web.paging import Page
from banksman.server.web.routing import Routes
from banksman.server.web.services import db

routes = Routes()


class NewTarget(Struct):
    """An http or https address is a signed webhook. Any other is an Apprise URL."""

    name: Name
    url: Annotated[str, Meta(pattern=r"\A[!-~]{8,2000}\Z")]
    events: Annotated[list[Occasion], Meta(min_length=1)] = msgspec.field(
        default_factory=lambda: list(get_args(Occasion))
    )


class CreatedTarget(Target):
    """A webhook's signing secret is shown only this once, and an address never again."""

    secret: str | None


@routes.add("POST", "/sites/<id:site_id>/targets", Access.ADMINISTRATOR, 201)
def create_target(site_id: int, body: NewTarget) -> CreatedTarget:
    """Add a notification target."""
    kind = _kind_of(body.url)
    secret = (
        f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}" if kind == "webhook" else ""
    )
    target = outbox.create_target(
        db(), site_id=site_id, kind=kind, secret=secret, **msgspec.structs.asdict(body)
    )
    return CreatedTarget(**msgspec.structs.asdict(target), secret=secret or None)


@routes.add("GET", "/sites/<id:site_id>/targets", Access.ADMINISTRATOR)
def list_targets(site_id: int) -> Page[Target]:
    """List the targets, with how each one's last delivery went."""
    return Page(outbox.list_targets(db(), site_id))


@routes.add("POST", "/targets/<id:target_id>/test", Access.ADMINISTRATOR, 202)
def test_target(target_id: int) -> dict[str, str]:
    """Send a target a test message."""
    outbox.enqueue(db(), target_id, "test", {"summary": "This is a test."})
    return {"status": "queued"}


@routes.add("DELETE", "/targets/<id:target_id>", Access.ADMINISTRATOR, 204)
def delete_target(target_id: int) -> None:
    """Remove a target, with what is still waiting for it."""
    outbox.delete_target(db(), target_id)


def _kind_of(url: str) -> str:
    import apprise

    parts = None
    with suppress(ValueError):
        parts = urlsplit(url)
    if parts and parts.scheme in ("http", "https") and parts.hostname:
        return "webhook"
    if apprise.Apprise.instantiate(url) is None:
        raise InputError(
            "url: is neither an http or https address nor an Apprise URL, such as ntfys://…"
        )
    return "apprise"
