"""How a site, and its forecasts and alerts, have done."""

from statistics import mode
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct

from banksman.core.operations.risk_ranking import Rating, rank
from banksman.core.validation import Note
from banksman.server.review.period import Days
from banksman.server.review.summary import Summary, summarise
from banksman.server.storage import areas, devices, interfaces
from banksman.server.storage.learning import learning_note
from banksman.server.storage.scores import sum_scores
from banksman.server.storage.sites import Site
from banksman.server.web.access import Access
from banksman.server.web.paging import Id, Page, Span
from banksman.server.web.routing import Routes
from banksman.server.web.services import db

routes = Routes()

Grade = Annotated[int, Meta(ge=1, le=10)]


class ScoreQuery(Span, kw_only=True):
    hazard_id: Id | None = None


class Scores(Struct):
    """By model, in the shape that `banksman evaluate` gives under `alerts`.

    `models` was counted live. `replayed` sets the default forecaster and the paper's side by side
    on the site's latest tracks, whatever the query; it is renewed every three hours.
    `risk_factor_m` is the 10th, 50th and 90th percentile over workers, at each `step_s` ahead.
    """

    models: dict[str, Any]
    replayed: dict[str, Any]
    step_s: float
    risk_factor_m: list[list[float]]
    measured_against: str = "the devices' own later fixes"
    note: str = "A warning that was heeded counts as false: the worker did not enter."


class RankedRisk(Struct):
    area_id: int
    intersection: str
    pair: str
    interfaces: int
    probability: float
    severity: int
    detectability: int
    rpn: float


class NewRating(Struct):
    pair: Note
    severity: Grade
    detectability: Grade


@routes.add("GET", "/sites/<id:site_id>/summary", Access.VIEWER)
def get_summary(site: Site, query: Days) -> Summary:
    """Coverage, entries, the worst places and the noisiest hazards, beside the period before."""
    return summarise(db(), site, query.period(site.zone))


@routes.add("GET", "/sites/<id:site_id>/scores", Access.VIEWER)
def get_scores(site_id: int, query: ScoreQuery) -> Scores:
    """Precision, recall and accuracy by horizon, entries caught and false episodes."""
    totals = sum_scores(db(), site_id, query.span_s, query.hazard_id)
    live = {model: each.tally.summary(each.step_s) for model, each in totals.items()}
    stored = devices.load_risk_factors(db(), site_id).values()
    # After a change of model, some workers' are still at the old one's horizons.
    step_s, count = mode([(step_s, len(mu_m)) for step_s, mu_m in stored] or [(1.0, 0)])
    margins_m = [each.mu_m for each in stored if (each.step_s, len(each.mu_m)) == (step_s, count)]
    spread_m = (
        np.percentile(margins_m, [10, 50, 90], axis=0).T.round(2).tolist() if margins_m else []
    )
    return Scores(live, (learning_note(db(), site_id) or {}).get("replayed", {}), step_s, spread_m)


@routes.add("GET", "/sites/<id:site_id>/risk-ranking", Access.VIEWER)
def get_risk_ranking(site: Site, query: Days) -> Page[RankedRisk]:
    """Rank each intersection and pair of types by probability × severity × detectability."""
    counts = interfaces.count_interfaces(db(), site.id, *query.period(site.zone).span_s)
    specs = areas.list_areas(db(), site.id)
    return Page(
        [
            RankedRisk(area, specs[area].name, pair, count, probability, *rating, rpn)
            for (area, pair), count, probability, rating, rpn in rank(
                counts, interfaces.list_ratings(db(), site.id)
            )
        ]
    )


@routes.add("PUT", "/areas/<id:area_id>/rating", Access.SUPERVISOR)
def rate_interface(area_id: int, body: NewRating) -> NewRating:
    """Set the severity and detectability of one pair of types at an intersection."""
    interfaces.rate(db(), (area_id, body.pair), Rating(body.severity, body.detectability))
    return body
