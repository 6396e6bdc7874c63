"""A site's own forecasters."""

from typing import Any

from msgspec import Struct
from werkzeug import Response

from banksman.ml.forecasters.catalogue import DEFAULT_MODEL
from banksman.server.storage import learning, models
from banksman.server.storage.models import SiteModel
from banksman.server.storage.sites import Site, change_site, get_site
from banksman.server.web.access import Access
from banksman.server.web.routing import Routes
from banksman.server.web.services import db

routes = Routes()


class Models(Struct):
    in_use: str
    versions: list[SiteModel]
    last_learning: dict[str, Any] | None


@routes.add("GET", "/sites/<id:site_id>/models", Access.VIEWER)
def list_models(site: Site) -> Models:
    """The model in use, the site's own versions, and how the last round of learning went."""
    note = learning.learning_note(db(), site.id)
    outcome = note and {key: value for key, value in note.items() if key != "replayed"}
    return Models(site.model_name, models.list_models(db(), site.id), outcome)


@routes.add("POST", "/sites/<id:site_id>/models/learn", Access.ADMINISTRATOR, 202)
def learn_now(site_id: int) -> dict[str, str]:
    """Learn the site's routes now, instead of at the next three-hourly round."""
    learning.request_learning(db(), site_id)
    return {"status": "queued"}


@routes.add("POST", "/sites/<id:site_id>/models/<id:version>/activate", Access.ADMINISTRATOR)
def activate_model(site_id: int, version: int) -> Site:
    """Roll back, or forward, to a version. Version 0 is the general model."""
    change_site(db(), site_id, model=DEFAULT_MODEL, model_version=version)
    if version:
        models.model_content(db(), site_id, version)
    return get_site(db(), site_id)


@routes.add("GET", "/sites/<id:site_id>/models/<id:version>", Access.ADMINISTRATOR)
def download_model(site_id: int, version: int) -> Response:
    """A version's model file, as `--model` takes it."""
    return Response(
        models.model_content(db(), site_id, version), mimetype="application/octet-stream"
    )
