"""A site's own forecasters."""

from typing import Any

from flask import Response
from msgspec import Struct

from banksman.ml.forecasters.catalogue import DEFAULT_MODEL
from banksman.server.storage import learning, models, sites
from banksman.server.storage.models import SiteModel
from banksman.server.web.access import Access
from banksman.server.web.routing import Routes
from banksman.server.web.services import services

routes = Routes()


class Models(Struct):
    in_use: str
    versions: list[SiteModel]
    last_learning: dict[str, Any] | None


@routes.add("GET", "/sites/<id:site_id>/models", Access.ADMINISTRATOR)
def list_models(site_id: int) -> Models:
    """The model in use, the site's own versions, and how the last round of learning went."""
    with services().database.reading() as connection:
        site = sites.get_site(connection, site_id)
        note = learning.learning_note(connection, site_id)
        versions = models.list_models(connection, site_id)
    return Models(
        site.model_name, versions, note and {k: v for k, v in note.items() if k != "replayed"}
    )


@routes.add("POST", "/sites/<id:site_id>/models/learn", Access.ADMINISTRATOR, 202)
def learn_now(site_id: int) -> dict[str, str]:
    """Learn the site's routes now, instead of at the next three-hourly round."""
    with services().database.writing() as connection:
        sites.get_site(connection, site_id)
        learning.request_learning(connection, site_id)
    return {"status": "queued"}


@routes.add("POST", "/sites/<id:site_id>/models/<id:version>/activate", Access.ADMINISTRATOR)
def activate_model(site_id: int, version: int) -> sites.Site:
    """Roll back, or forward, to a version. Version 0 is the general model."""
    with services().database.writing() as connection:
        if version:
            models.model_content(connection, site_id, version)
        sites.change_site(connection, site_id, model=DEFAULT_MODEL, model_version=version)
        return sites.get_site(connection, site_id)


@routes.add("GET", "/sites/<id:site_id>/models/<id:version>", Access.ADMINISTRATOR)
def download_model(site_id: int, version: int) -> Response:
    """A version's model file, as `--model` takes it."""
    with services().database.reading() as connection:
        content = models.model_content(connection, site_id, version)
    return Response(content, mimetype="application/octet-stream")
