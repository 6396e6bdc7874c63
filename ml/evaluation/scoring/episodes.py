"""What a worker feels: episodes of warning, and the entries that they caught."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from banksman.core.geometry.arrays import Floats
from banksman.ml.evaluation.scoring.tally import LEAD_BINS

JOIN_GAPS_UP_TO_S = 10.0
ENTRY_AFTER_OUTSIDE_S = 10.0
CAUGHT_LEAD_S = 3.0
# Fixes come about a second apart, so three fixes' lead can be a few milliseconds short.
_JITTER_S = 0.05


@dataclass(slots=True)
class Span:
    start_s: float
    end_s: float = math.inf
    is_entry: bool = False


class Counted(NamedTuple):
    time_s: float
    episodes: Floats  # EPISODE_COUNTS
    lead_bin: int | None = None


@dataclass
class PairStory:
    """When one device was warned of one hazard, and when it was inside."""

    warned: list[Span] = field(default_factory=list)
    inside: list[Span] = field(default_factory=list)

    def note_warned(self, time_s: float, is_warned: bool) -> None:
        if is_warned != _is_open(self.warned):
            _toggle(self.warned, time_s)

    def note_inside(self, time_s: float, is_inside: bool, tracked_since_s: float) -> None:
        if is_inside == _is_open(self.inside):
            return
        outside_since_s = max(self.inside[-1].end_s if self.inside else -math.inf, tracked_since_s)
        _toggle(self.inside, time_s)
        if is_inside:
            self.inside[-1].is_entry = time_s - outside_since_s > ENTRY_AFTER_OUTSIDE_S

    @property
    def last_s(self) -> float:
        return max((spans[-1].end_s for spans in (self.warned, self.inside) if spans), default=0.0)

    def close(self, time_s: float) -> None:
        self.note_warned(time_s, False)
        self.note_inside(time_s, False, 0.0)


def count_episodes(warned: Sequence[Span], inside: Sequence[Span]) -> Iterator[Counted]:
    episodes: list[Span] = []
    warned_s: list[float] = []
    inside_ends_s = [span.end_s for span in inside]
    for span in warned:
        if not episodes or span.start_s - episodes[-1].end_s > JOIN_GAPS_UP_TO_S:
            episodes.append(Span(span.start_s))
            warned_s.append(0.0)
        episodes[-1].end_s = span.end_s
        overlaps_s = _overlaps_s(span, inside, inside_ends_s)
        warned_s[-1] += span.end_s - span.start_s - sum(overlaps_s)
    for episode, seconds in zip(episodes, warned_s, strict=True):
        is_false = not _overlaps_s(episode, inside, inside_ends_s)
        yield Counted(episode.start_s, np.array([0, 0, 1, is_false, seconds]))

    starts_s = [episode.start_s for episode in episodes]
    for span in inside:
        if span.is_entry:
            latest = bisect_right(starts_s, span.start_s) - 1
            during = latest >= 0 and episodes[latest].end_s >= span.start_s
            lead_s = span.start_s - starts_s[latest] + _JITTER_S if during else 0.0
            counts = np.array([1, lead_s >= CAUGHT_LEAD_S, 0, 0, 0])
            yield Counted(span.start_s, counts, min(int(lead_s), LEAD_BINS - 1))


def _overlaps_s(span: Span, inside: Sequence[Span], inside_ends_s: list[float]) -> list[float]:
    overlaps_s = []
    for index in range(bisect_right(inside_ends_s, span.start_s), len(inside)):
        visit = inside[index]
        if visit.start_s > span.end_s:
            break
        overlaps_s.append(min(visit.end_s, span.end_s) - max(visit.start_s, span.start_s))
    return overlaps_s


def _is_open(spans: list[Span]) -> bool:
    return bool(spans) and spans[-1].end_s == math.inf


def _toggle(spans: list[Span], time_s: float) -> None:
    if _is_open(spans):
        spans[-1].end_s = max(time_s, spans[-1].start_s)
    else:
        spans.append(Span(time_s))
