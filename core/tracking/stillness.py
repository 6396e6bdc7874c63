"""Whether someone stands still, by the speed that their receiver measures.

Position drifts by metres while its holder stands. Doppler speed does not, so only it can show
stillness. Position can still refute it.
"""

import math
from dataclasses import dataclass, field

from banksman.core.tracking.fixes import Fix
from banksman.core.tracking.stirring import SpeedWatch, StrideWatch

# A speed below this, for this long, starts a spell of stillness.
_RESTING_MPS = 0.5
_RESTING_FOR_S = 3.0
# A pause in a walk is soon over, so it takes longer after one.
_WALK_S, _RESTING_AFTER_WALK_S = 4.0, 20.0
_DISTRUSTED_FOR_S = 60.0
_LONGEST_GAP_S = 60.0


@dataclass(slots=True)
class Stillness:
    is_still: bool = False
    set_off_s: float = -math.inf  # when the last spell ended
    _time_s: float = -math.inf
    _moved_s: float = -math.inf
    _resting_since_s: float = math.inf
    _distrusted_until_s: float = -math.inf
    _walked_for_s: float = 0.0
    _speed: SpeedWatch = field(default_factory=SpeedWatch)
    _strides: StrideWatch = field(default_factory=StrideWatch)

    def observe(self, fix: Fix, step: complex) -> None:
        """`step` is the velocity from the fix before."""
        interval_s, self._time_s = fix.time_s - self._time_s, fix.time_s
        if not self.is_still and not self._is_resting(fix, interval_s):
            return
        is_after_gap = self.is_still and interval_s > _LONGEST_GAP_S
        is_refuted = self._strides.refutes(fix, step, interval_s, self.is_still)
        if is_refuted:
            self._distrust(fix.time_s + _DISTRUSTED_FOR_S)
        if self._speed.has_moved(fix, step, interval_s) or is_refuted or is_after_gap:
            self.set_off_s = fix.time_s if self.is_still else self.set_off_s
            self.is_still, self._resting_since_s, self._moved_s = False, math.inf, fix.time_s
        elif not self.is_still:
            from_s = max(self._resting_since_s + _RESTING_FOR_S, self._distrusted_until_s)
            self.is_still, self._strides.anchor = fix.time_s >= from_s, fix.position

    def _is_resting(self, fix: Fix, interval_s: float) -> bool:
        if not fix.speed_mps < _RESTING_MPS:  # or it is not reported
            self._resting_since_s = math.inf
            self._walked_for_s += min(interval_s, 1.0)
            if self._walked_for_s >= _WALK_S:
                self._distrust(fix.time_s + _RESTING_AFTER_WALK_S)
            return False
        self._walked_for_s = 0.0
        if self._resting_since_s == math.inf:
            self._resting_since_s = fix.time_s
            self._speed.restart(is_after_shuffle=fix.time_s - self._moved_s <= _RESTING_FOR_S)
        return True

    def _distrust(self, until_s: float) -> None:
        self._distrusted_until_s = max(self._distrusted_until_s, until_s)
