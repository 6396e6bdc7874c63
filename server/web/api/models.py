"""A site's own forecasters."""

from typing import Any

from flask import request
from msgspec import Struct
from werkzeug import Response

from banksman.core.playback import require_working
from banksman.ml.forecasters.catalogue import from_bytes, require_suited
from banksman.server.review.exports import tracks_as_csv
from banksman.server.storage import learning, models
from banksman.server.storage.models import SiteModel
from banksman.server.storage.sites import Site, get_site
from banksman.server.web.access import Access
from banksman.server.web.paging import Span
from banksman.server.web.routing import Routes
from banksman.server.web.services import db, services

routes = Routes()

MAX_MODEL_BYTES = 64 * 2**20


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
def activate_model(site: Site, version: int) -> Site:
    """TrackDirectory back, or forward, to a version. Version 0 is the general model."""
    models.use_model(db(), get_site(db(), site.id, lock=True), version)
    return get_site(db(), site.id)


@routes.add(
    "POST",
    "/sites/<id:site_id>/models",
    Access.ADMINISTRATOR,
    201,
    takes="application/octet-stream",
)
def upload_model(site: Site) -> SiteModel:
    """Add a file from `banksman train` as a new version. It is not used until it is activated."""
    request.max_content_length = MAX_MODEL_BYTES
    content = request.get_data()
    forecaster = require_suited(from_bytes(content), site.is_floor)
    require_working(forecaster)
    models.add_model(db(), get_site(db(), site.id, lock=True).id, forecaster.name, content, None)
    return models.list_models(db(), site.id)[0]


@routes.add("POST", "/sites/<id:site_id>/tracks/export", Access.ADMINISTRATOR)
def export_tracks(site: Site, body: Span) -> Response:
    """Download stored tracks as `train` and `evaluate` take them, with ids for names. Audited."""
    return Response(
        tracks_as_csv(services().database, site, *body.span_s),
        mimetype="text/csv",
        headers={"Content-Disposition": "attachment; filename=tracks.csv"},
    )


@routes.add("GET", "/sites/<id:site_id>/models/<id:version>", Access.ADMINISTRATOR)
def download_model(site_id: int, version: int) -> Response:
    """A version's model file, as `--model` takes it."""
    return Response(
        models.model_content(db(), site_id, version), mimetype="application/octet-stream"
    )
