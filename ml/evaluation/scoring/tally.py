"""Scores as counts that add up, and the rates that follow from them."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np

from banksman.core.geometry.arrays import Floats

VARIANTS = ["without_risk_factor", "with_risk_factor"]
OUTCOMES = ["true_positives", "false_positives", "false_negatives", "true_negatives"]
EPISODE_COUNTS = ["entries", "caught", "episodes", "false_episodes", "warned_s"]
LEAD_BINS = 16  # whole seconds; the last takes all longer leads
DECILES = 10


class Tally:
    """Named views of one flat vector, so that adding and resampling tallies is plain arithmetic.

    table: [horizons, VARIANTS, OUTCOMES], the paper's events.
    inside: [horizons], seconds spent in the hazard zone that a forecast at that horizon spoke of.
    calibration: [DECILES, 3], forecasts, their summed probability of entry, and entries.
    """

    def __init__(self, horizons: int, counts: Floats | None = None) -> None:
        self.horizons = horizons
        shapes = self._shapes(horizons)
        ends = np.cumsum([math.prod(shape) for shape in shapes.values()]).tolist()
        self.counts = np.zeros(ends[-1]) if counts is None else counts
        self.parts = {
            name: self.counts[end - math.prod(shape) : end].reshape(shape)
            for (name, shape), end in zip(shapes.items(), ends, strict=True)
        }

    @staticmethod
    def _shapes(horizons: int) -> dict[str, tuple[int, ...]]:
        return {
            "table": (horizons, len(VARIANTS), len(OUTCOMES)),
            "inside": (horizons,),
            "calibration": (DECILES, 3),
            "episodes": (len(EPISODE_COUNTS),),
            "leads": (LEAD_BINS,),
        }

    @classmethod
    def total(cls, horizons: int, counts: Iterable[Floats]) -> Self:
        tally = cls(horizons)
        for each in counts:
            tally.counts += each
        return tally

    def by_horizon(self, step_s: float) -> list[dict[str, Any]]:
        return [
            {"horizon_s": round((step + 1) * step_s, 3)}
            | {name: _table_rates(row, inside) for name, row in zip(VARIANTS, rows, strict=True)}
            for step, (rows, inside) in enumerate(
                zip(self.parts["table"], self.parts["inside"], strict=True)
            )
        ]

    def episode_rates(self) -> dict[str, float | None]:
        entries, caught, episodes, false_episodes, warned_s = self.parts["episodes"].tolist()
        return {
            "entries": round(entries),
            "caught": round(caught),
            "episodes": round(episodes),
            "false_episodes": round(false_episodes),
            "share_caught": _ratio(caught, entries),
            "false_episodes_per_entry": _ratio(false_episodes, entries),
            "warned_s_per_entry": _ratio(warned_s, entries),
        }

    def calibration(self) -> list[dict[str, float | None]]:
        return [
            {"count": round(count), "forecast": _ratio(stated, count), "seen": _ratio(seen, count)}
            for count, stated, seen in self.parts["calibration"].tolist()
        ]

    def summary(self, step_s: float) -> Mapping[str, Any]:
        return {
            "by_horizon": self.by_horizon(step_s),
            "episodes": self.episode_rates(),
            "entries_by_lead_s": [round(count) for count in self.parts["leads"]],
            "calibration": self.calibration(),
        }


def _table_rates(outcomes: Floats, inside: float) -> dict[str, float | None]:
    hits, false_alarms, misses, quiet = outcomes.tolist()
    return dict(zip(OUTCOMES, map(round, outcomes.tolist()), strict=True)) | {
        "precision": _ratio(hits, hits + false_alarms),
        "recall": _ratio(hits, hits + misses),
        "accuracy": _ratio(hits + quiet, hits + false_alarms + misses + quiet),
        # The paper's events leave out the entries whose forecast lay outside the buffer zone.
        "recall_of_all": _ratio(hits, max(float(inside), hits + misses)),
    }


def _ratio(part: float, whole: float) -> float | None:
    return round(part / whole, 4) if whole else None
