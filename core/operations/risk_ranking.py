"""Ranks intersections by risk priority number, as in AutoRisk's use of FMEA."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from banksman.core.geometry.arrays import to_xy
from banksman.core.site.rules import Area
from banksman.core.tracking.fixes import Fix, Kind

# An intersection's id, and a pair of types such as "dumper / worker".
Meeting = tuple[int, str]

# Drift at the edge must not turn one visit into many.
_SAME_VISIT_WITHIN_S = 15.0
_PRESENT_FOR_S = 2.5


class Rating(NamedTuple):
    """From 1 to 10. Ten is the worst outcome, and the hardest to see coming."""

    severity: int = 5
    detectability: int = 5


class Ranked(NamedTuple):
    meeting: Meeting
    interfaces: int
    probability: float
    rating: Rating
    rpn: float


class InterfaceCounter:
    """An interface is two machines, or a machine and a worker, in an intersection at one time."""

    def __init__(self) -> None:
        self.counts: Counter[Meeting] = Counter()
        self._inside_s: dict[int, dict[int, float]] = {}
        self._together_s: dict[tuple[int, int, int], float] = {}

    def observe(
        self,
        fixes: Sequence[Fix],
        areas: Iterable[Area],
        kinds: Mapping[int, Kind],
        types: Mapping[int, str],
    ) -> None:
        intersections = [area for area in areas if area.kind == "intersection"]
        if not intersections or not fixes:
            return
        east, north = to_xy(np.array([fix.position for fix in fixes]))[:, None].T
        shapes = np.array([area.shape for area in intersections])
        for row, column in np.argwhere(
            shapely.contains_xy(shapes[:, None], east, north).T
        ).tolist():
            self._enter(intersections[column].id, fixes[row], kinds, types)
        over_s = fixes[-1].time_s - 2 * _SAME_VISIT_WITHIN_S
        self._together_s = {key: at_s for key, at_s in self._together_s.items() if at_s > over_s}

    def _enter(
        self, area: int, fix: Fix, kinds: Mapping[int, Kind], types: Mapping[int, str]
    ) -> None:
        device, now_s = fix.device, fix.time_s
        present = {
            other: at_s
            for other, at_s in self._inside_s.get(area, {}).items()
            if now_s - at_s < _PRESENT_FOR_S and other != device and other in kinds
        }
        for other in present:
            if "machine" in (kinds[device], kinds[other]):
                key = area, min(device, other), max(device, other)
                if now_s - self._together_s.get(key, -np.inf) > _SAME_VISIT_WITHIN_S:
                    self.counts[area, " / ".join(sorted([types[device], types[other]]))] += 1
                self._together_s[key] = now_s
        self._inside_s[area] = present | {device: now_s}


def rank(counts: Mapping[Meeting, int], ratings: Mapping[Meeting, Rating]) -> list[Ranked]:
    """Probability runs from 1, for no interfaces, to 10 for the most that any pair had."""
    most = max(counts.values(), default=1)
    ranked = []
    for meeting, count in sorted(counts.items()):
        probability, rating = 1 + 9 * count / most, ratings.get(meeting, Rating())
        rpn = probability * rating.severity * rating.detectability
        ranked.append(Ranked(meeting, count, round(probability, 1), rating, round(rpn, 1)))
    return sorted(ranked, key=lambda each: -each.rpn)
