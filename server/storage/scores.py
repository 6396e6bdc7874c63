"""Counted scores, by site, hour, hazard and model. They outlive the tracks."""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec
import numpy as np
import sqlalchemy as sa

from banksman.ml.evaluation.scoring.ledger import Key
from banksman.ml.evaluation.scoring.tally import Tally
from banksman.server.storage.database import replace_rows
from banksman.server.storage.schema import scores

HOUR_S = 3600
_STORED_AS = "<f8"
_decode = msgspec.msgpack.Decoder(dict[str, bytes]).decode


class ModelScores(NamedTuple):
    step_s: float
    tally: Tally


def add_scores(
    connection: sa.Connection, site_id: int, model: str, step_s: float, tallies: Mapping[Key, Tally]
) -> None:
    """It reads, adds and writes back, so the caller must hold the site's lease or its lock."""
    if not tallies:
        return
    totals = {(k.period, k.hazard): Tally(t.horizons, t.counts.copy()) for k, t in tallies.items()}
    query = sa.select(scores.c.hour, scores.c.hazard_id, scores.c.counts).where(
        scores.c.site_id == site_id,
        scores.c.model == model,
        scores.c.hour.in_({hour for hour, _ in totals}),
        sa.tuple_(scores.c.hour, scores.c.hazard_id).in_(list(totals)),
    )
    for hour, hazard, packed in connection.execute(query):
        _add_packed(totals[hour, hazard], packed)
    shared = {"site_id": site_id, "model": model, "step_s": step_s}
    rows = [
        shared
        | {"hour": hour, "hazard_id": hazard, "horizons": each.horizons, "counts": _pack(each)}
        for (hour, hazard), each in totals.items()
    ]
    replace_rows(connection, scores, rows)


def sum_scores(
    connection: sa.Connection, site_id: int, span_s: tuple[float, float], hazard_id: int | None
) -> dict[str, ModelScores]:
    """By model, over the hours that touch the span."""
    query = sa.select(scores.c.model, scores.c.step_s, scores.c.horizons, scores.c.counts).where(
        scores.c.site_id == site_id,
        scores.c.hour >= int(span_s[0] // HOUR_S),
        scores.c.hour < -int(-span_s[1] // HOUR_S),
    )
    if hazard_id is not None:
        query = query.where(scores.c.hazard_id == hazard_id)
    totals: dict[str, ModelScores] = {}
    for model, step_s, horizons, packed in connection.execute(query):
        if model not in totals:
            totals[model] = ModelScores(step_s, Tally(horizons))
        _add_packed(totals[model].tally, packed)
    return totals


def _pack(tally: Tally) -> bytes:
    """By name, so that a later release can count more and still read these."""
    parts = {
        name: part.astype(_STORED_AS).tobytes() for name, part in tally.parts.items() if part.any()
    }
    return msgspec.msgpack.encode(parts)


def _add_packed(tally: Tally, packed: bytes) -> None:
    for name, counts in _decode(packed).items():
        tally.parts[name] += np.frombuffer(counts, _STORED_AS).reshape(tally.parts[name].shape)
