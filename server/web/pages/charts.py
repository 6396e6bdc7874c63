"""The geometry of the reports' charts. Templates draw it as SVG."""

import cmath
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from banksman.server.web.api.reports import RankedRisk

_RADIUS = 100
_MOST_CHARTS = 6
_MOST_SPOKES = 12


class Spoke(NamedTuple):
    name: str
    end: complex
    value: complex


class Radar(NamedTuple):
    pair: str
    full_scale: float
    spokes: list[Spoke]


def radar_charts(ranking: Sequence[RankedRisk], intersections: Mapping[int, str]) -> list[Radar]:
    """One for each of the riskiest pairs, with a spoke for each intersection, all to one scale."""
    rpn = {(each.pair, each.area_id): each.rpn for each in ranking}
    full_scale = max(rpn.values(), default=1.0)
    by_risk = dict.fromkeys([*(each.area_id for each in ranking), *intersections])
    shown = sorted(key for key in list(by_risk)[:_MOST_SPOKES] if key in intersections)
    ends = {
        key: cmath.rect(_RADIUS, 2 * cmath.pi * n / len(shown) - cmath.pi / 2)
        for n, key in enumerate(shown)
    }
    return [
        Radar(
            pair,
            full_scale,
            [
                Spoke(intersections[k], end, end * rpn.get((pair, k), 0) / full_scale)
                for k, end in ends.items()
            ],
        )
        for pair in list(dict.fromkeys(each.pair for each in ranking))[:_MOST_CHARTS]
    ]
