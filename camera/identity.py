"""What has been learned of one tracked thing: its type, its colours and its motion."""

from collections import Counter

import numpy as np

from banksman.camera.detectors.interface import Detection
from banksman.camera.likeness import NO_COLOURS
from banksman.core.geometry.arrays import Floats

_NEW_COLOURS_SHARE = 0.1
_VELOCITY_SETTLES_S = 0.5
# In diagonals of its box.
_HAS_MOVED = 0.25
_CLEAR_VOTE, _UNCLEAR_VOTE = 100, 1
_OUTVOTED_BY = 2


class Identity:
    def __init__(self, number: int, seen: Detection, time_s: float) -> None:
        self.number = number
        self.category = seen.category
        self.colours = NO_COLOURS
        self.has_moved = False
        self.seen_s = self.placed_s = time_s
        self.latest = self._first = seen
        self._velocity_px_s = np.zeros(4)
        self._votes: Counter[str] = Counter()

    def see(self, seen: Detection, time_s: float, colours: Floats) -> None:
        # A step from a guessed place is no measure of speed.
        if self.seen_s == self.placed_s and (elapsed_s := time_s - self.seen_s):
            velocity_px_s = _shift(self.latest.box, seen.box) / elapsed_s
            share = min(1, elapsed_s / _VELOCITY_SETTLES_S)
            self._velocity_px_s += share * (velocity_px_s - self._velocity_px_s)
        self.latest, self.seen_s, self.placed_s = seen, time_s, time_s
        if colours is not NO_COLOURS:
            mixed = (1 - _NEW_COLOURS_SHARE) * np.nan_to_num(
                self.colours
            ) + _NEW_COLOURS_SHARE * colours
            self.colours = mixed / np.linalg.norm(mixed)
        self._votes[seen.category] += _CLEAR_VOTE if seen.is_clear else _UNCLEAR_VOTE
        leader, votes = self._votes.most_common(1)[0]
        if votes > _OUTVOTED_BY * self._votes[self.category]:
            self.category = leader
        # By both corners: one alone moves when something passes in front.
        moves_px = np.linalg.norm((seen.box - self._first.box).reshape(2, 2), axis=1)
        self.has_moved |= moves_px.min() > _HAS_MOVED * np.linalg.norm(seen.box[2:] - seen.box[:2])

    def place(self, box: Floats, time_s: float) -> None:
        """Where it must be, though it cannot be made out."""
        self.latest, self.placed_s = self._moved(_shift(self.latest.box, box)), time_s

    def expected(self, time_s: float) -> Detection:
        return self._moved(self._velocity_px_s * (time_s - self.placed_s))

    def _moved(self, shift: Floats) -> Detection:
        box, ground_px = self.latest.box + shift, self.latest.ground_px + complex(*shift[:2])
        return self.latest._replace(box=box, ground_px=ground_px, category=self.category)


def _shift(box: Floats, to_box: Floats) -> Floats:
    """Of the centre, twice over, so that it can be added to a box."""
    return np.tile((to_box - box).reshape(2, 2).mean(axis=0), 2)
