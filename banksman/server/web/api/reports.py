"""How well a site's forecasts and alerts have done."""

from typing import Any

from msgspec import Struct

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
    """By model, in the shape that `banksman evaluate` gives under `alerts`."""

    models: dict[str, Any]
    measured_against: str = "the devices' own later fixes"
    note: str = "A warning that was heeded counts as false: the worker did not enter."


@routes.add("GET", "/sites/<id:site_id>/scores", Access.ADMINISTRATOR)
def get_scores(site_id: int, query: ScoreQuery) -> Scores:
    """Precision, recall and accuracy by horizon, entries caught and false episodes."""
    with services().database.reading() as connection:
        get_site(connection, site_id)
        totals = sum_scores(connection, site_id, query.span_s, query.hazard_id)
    return Scores({model: each.tally.summary(each.step_s) for model, each in totals.items()})
