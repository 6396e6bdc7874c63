"""Follows a monitor's output, and counts each episode once it is over."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from banksman.core.alerting.policy import Level
from banksman.core.monitor import Output
from banksman.core.operations.contact import LOST_AFTER_S
from banksman.core.tracking.fixes import LIVE_FOR_S
from banksman.ml.evaluation.scoring.episodes import JOIN_GAPS_UP_TO_S, PairStory, Span
from banksman.ml.evaluation.scoring.ledger import Ledger

PairKey = tuple[int, int]  # device, hazard


class EpisodeScorer:
    """Being inside is judged by the fixes, unless the true visits are given."""

    def __init__(self, ledger: Ledger, visits: Mapping[PairKey, Sequence[Span]] | None = None):
        self._ledger = ledger
        self._visits = visits
        self._stories: defaultdict[PairKey, PairStory] = defaultdict(PairStory)
        self._seen_inside_s: dict[PairKey, float] = {}

    def observe(self, output: Output) -> None:
        if self._visits is None:
            self._note_visits(output)
        for event in output.events:
            if (event.heard_before >= Level.WARNING) != (event.heard >= Level.WARNING):
                story = self._stories[event.device, event.hazard.id]
                # The wait for a lost device is a gap, and gaps are not scored.
                time_s = event.time_s
                if event.ending:
                    time_s = max(time_s - LOST_AFTER_S, event.seen_s)
                story.note_warned(time_s, event.heard >= Level.WARNING)

    def settle(self, now_s: float) -> None:
        if self._visits is not None:
            return
        for pair, seen_s in list(self._seen_inside_s.items()):
            if now_s - seen_s > LOST_AFTER_S:
                self._stories[pair].note_inside(self._seen_inside_s.pop(pair) + 1e-3, False, 0.0)
        over_s = now_s - JOIN_GAPS_UP_TO_S - LIVE_FOR_S
        for pair in [pair for pair, story in self._stories.items() if story.last_s < over_s]:
            story = self._stories.pop(pair)
            self._ledger.add_episodes(*pair, story.warned, story.inside)

    def finish(self, now_s: float) -> None:
        self.settle(now_s)
        for pair in sorted({*self._stories, *(self._visits or ())}):
            story = self._stories.pop(pair, PairStory())
            story.close(now_s)
            inside = story.inside if self._visits is None else self._visits.get(pair, [])
            self._ledger.add_episodes(pair[0], pair[1], story.warned, inside)

    def _note_visits(self, output: Output) -> None:
        for encounters, zones, clearance_m, _, _, is_muted in output.assessed:
            inside = ((clearance_m <= 0) & ~np.array(is_muted)).tolist()
            for pair, is_inside in zip(encounters.pairs, inside, strict=True):
                key = pair.subject.device, zones.hazards[pair.zone].id
                seen_s = self._seen_inside_s.pop(key, None)
                if seen_s is None and not is_inside:
                    continue
                story = self._stories[key]
                if seen_s is not None and pair.time_s - seen_s > LOST_AFTER_S:
                    story.note_inside(seen_s + 1e-3, False, 0.0)
                story.note_inside(pair.time_s, is_inside, pair.subject.step.since_s)
                if is_inside:
                    self._seen_inside_s[key] = pair.time_s
