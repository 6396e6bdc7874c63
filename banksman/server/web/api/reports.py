"""How well a site's forecasts and alerts have done."""

from typing import Any

from msgspec import Struct

from banksman.server.storage.learning import learning_note
from banksman.server.storage.scores import sum_scores
from banksman.server.storage.sites import get_site
from banksman.server.web.access import Access
from banksman.server.web.paging import Id, Span
from banksman.server.web.routing import Routes
from banksman.server.web.services import services

routes = Routes()


class ScoreQuery(Span, kw_only=True):
    hazard_id: Id | None = None


class Scores(Struct):
    """By model, in the shape that `banksman evaluate` gives under `alerts`.

    `models` was counted live. `replayed` sets the default forecaster and the paper's side by side
    on the site's latest tracks, whatever the query; it is renewed every three hours.
    """

    models: dict[str, Any]
    replayed: dict[str, Any]
    measured_against: str = "the devices' own later fixes"
    note: str = "A warning that was heeded counts as false: the worker did not enter."


@routes.add("GET", "/sites/<id:site_id>/scores", Access.ADMINISTRATOR)
def get_scores(site_id: int, query: ScoreQuery) -> Scores:
    """Precision, recall and accuracy by horizon, entries caught and false episodes."""
    with services().database.reading() as connection:
        get_site(connection, site_id)
        totals = sum_scores(connection, site_id, query.span_s, query.hazard_id)
        note = learning_note(connection, site_id) or {}
    live = {model: each.tally.summary(each.step_s) for model, each in totals.items()}
    return Scores(live, note.get("replayed", {}))
