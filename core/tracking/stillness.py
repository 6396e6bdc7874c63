"""Whether someone stands still, by the speed that their receiver measures.

Position drifts by metres while its holder stands. Doppler speed does not, so only it can show
stillness. Position can still refute it.
"""

import math

from banksman.core.tracking.fixes import Fix

# A speed below this, for this long, starts a spell of stillness.
_RESTING_MPS = 0.5
_RESTING_FOR_S = 3.0
# A pause in a walk is soon over, so it takes longer after one.
_WALK_S, _RESTING_AFTER_WALK_S = 4.0, 20.0
# What the receiver reads at rest is learnt, so a good one notices the smallest step.
_FIRST_NOISE_MPS, _MOST_NOISE_MPS = 0.25, 0.35
_NOISE_OVER_S, _NOISE_FALLS_OVER_S, _STEADY_MPS = 40.0, 8.0, 0.02
# It is learnt from the change between readings, so that a steady shuffle cannot pass for it.
_NOISE_PER_CHANGE, _NOISE_PER_CHANGE_OF_SPEED = 0.92, 1.9
# For one reading, and for means over these times: the least speed that is a move, and what each
# metre a second of noise adds to it.
_SUDDEN = 0.3, 3.0
_BRIEF_S, _BRIEF = 0.8, (0.3, 0.95)
_SLOW_S, _SLOW = 6.0, (0.15, 1.3)
# A step shows best against what was read just before it, and with a little of the position's word.
_BEFORE_S, _BEFORE_SHARE = 2.0, 0.6
_STEP_SHARE, _LONGEST_STEP_MPS = 0.15, 1.5
_LONGEST_GAP_S = 60.0
# Some receivers hold their speed at nothing while someone walks, and a few plain strides in a row
# give them away. Drift can look like that too, so one that is seen to measure is trusted longer.
_STRIDES, _STRIDES_IF_MEASURING = 3, 12
_HELD_AFTER, _HELD_AFTER_AT_FIRST = 4, 2  # readings alike
_HELD_PACE_OVER_S, _HELD_PACE_MPS = 3.0, 0.35
_STRIDE_MPS, _STRIDE_JITTERS = 0.35, 2.0
_STRAYED_M = 12.0
_DISTRUSTED_FOR_S = 60.0


class Stillness:
    __slots__ = (
        "_anchor",
        "_before",
        "_brief",
        "_distrusted_until_s",
        "_held",
        "_jitter_mps",
        "_moved_s",
        "_noise_mps",
        "_pace",
        "_reading",
        "_resting_since_s",
        "_slow",
        "_speed_mps",
        "_step",
        "_strides",
        "_time_s",
        "_walked_for_s",
        "is_still",
        "set_off_s",
    )

    def __init__(self) -> None:
        self.is_still = False
        self.set_off_s = -math.inf  # when the last spell ended
        self._time_s = self._distrusted_until_s = self._moved_s = -math.inf
        self._resting_since_s = math.inf
        self._noise_mps, self._jitter_mps, self._strides = _FIRST_NOISE_MPS, 0.5, 0
        self._speed_mps, self._walked_for_s, self._held = 0.0, 0.0, 0
        self._brief = self._slow = self._before = self._step = self._anchor = self._reading = 0j
        self._pace = 0j

    def observe(self, fix: Fix, step: complex) -> None:
        """`step` is the velocity from the fix before."""
        interval_s, self._time_s = fix.time_s - self._time_s, fix.time_s
        if not self.is_still:
            if not fix.speed_mps < _RESTING_MPS:
                self._resting_since_s = math.inf
                self._walked_for_s += min(interval_s, 1.0)
                if self._walked_for_s >= _WALK_S:
                    self._distrust(fix.time_s + _RESTING_AFTER_WALK_S)
                return
            self._walked_for_s = 0.0
            if self._resting_since_s == math.inf:
                self._resting_since_s, self._brief, self._before = fix.time_s, 0j, 0j
                # After a shuffle, what was seen of it still counts.
                self._slow *= fix.time_s - self._moved_s <= _RESTING_FOR_S
        is_after_gap = self.is_still and interval_s > _LONGEST_GAP_S
        is_refuted = self._is_refuted(fix, step, interval_s)
        if is_refuted:
            self._distrust(fix.time_s + _DISTRUSTED_FOR_S)
        if self._has_moved(fix, step, interval_s) or is_refuted or is_after_gap:
            self.set_off_s = fix.time_s if self.is_still else self.set_off_s
            self.is_still, self._resting_since_s, self._moved_s = False, math.inf, fix.time_s
        elif not self.is_still:
            from_s = max(self._resting_since_s + _RESTING_FOR_S, self._distrusted_until_s)
            self.is_still, self._anchor = fix.time_s >= from_s, fix.position

    def _distrust(self, until_s: float) -> None:
        self._distrusted_until_s = max(self._distrusted_until_s, until_s)

    def _has_moved(self, fix: Fix, step: complex, interval_s: float) -> bool:
        speed_mps, noise_mps = fix.speed_mps, self._noise_mps
        if not speed_mps < _SUDDEN[0] + _SUDDEN[1] * noise_mps:  # or it is not reported
            return True
        # Noise points every way, so with a bearing it cancels out. Without, its usual size does.
        has_bearing = not math.isnan(fix.heading.real)
        velocity = speed_mps * fix.heading if has_bearing else speed_mps - noise_mps / 4
        step *= has_bearing * _LONGEST_STEP_MPS / max(abs(step), _LONGEST_STEP_MPS)
        blended = velocity + _STEP_SHARE * (step - velocity)
        self._before += (1 - math.exp(-interval_s / _BEFORE_S)) * (self._slow - self._before)
        self._brief += (1 - math.exp(-interval_s / _BRIEF_S)) * (blended - self._brief)
        self._slow += (1 - math.exp(-interval_s / _SLOW_S)) * (velocity - self._slow)
        self._learn_noise(velocity if has_bearing else speed_mps, has_bearing, interval_s)
        return (
            abs(self._brief - _BEFORE_SHARE * self._before) >= _BRIEF[0] + _BRIEF[1] * noise_mps
            or abs(self._slow) >= _SLOW[0] + _SLOW[1] * noise_mps
        )

    def _learn_noise(self, reading: complex, has_bearing: bool, interval_s: float) -> None:
        scale = _NOISE_PER_CHANGE if has_bearing else _NOISE_PER_CHANGE_OF_SPEED
        seen_mps = min(scale * abs(reading - self._reading), 3 * self._noise_mps + 0.03)
        over_s = _NOISE_FALLS_OVER_S if seen_mps < _STEADY_MPS else _NOISE_OVER_S
        self._noise_mps += min(interval_s / over_s, 0.2) * (seen_mps - self._noise_mps)
        self._noise_mps, self._reading = min(self._noise_mps, _MOST_NOISE_MPS), reading

    def _is_refuted(self, fix: Fix, step: complex, interval_s: float) -> bool:
        is_stride = abs(step) >= _STRIDE_MPS + _STRIDE_JITTERS * self._jitter_mps
        is_onward = (step * self._step.conjugate()).real > 0
        self._strides = is_stride * (self._strides * is_onward + 1)
        change_mps = min(abs(step - self._step), 2 * self._jitter_mps + 0.1)
        self._jitter_mps += min(interval_s / 10, 0.2) * (change_mps - self._jitter_mps)
        self._step = step
        # The anchor follows drift, but not a walk.
        self._anchor += min(interval_s / 60, 1) * (fix.position - self._anchor)
        has_strayed = self.is_still and abs(fix.position - self._anchor) > _STRAYED_M
        is_held, self._speed_mps = fix.speed_mps in (0, self._speed_mps), fix.speed_mps
        self._held = is_held * (self._held + 1)
        self._pace += (1 - math.exp(-interval_s / _HELD_PACE_OVER_S)) * (step - self._pace)
        strides = self._strides * min(interval_s, 1)
        if self._held < (_HELD_AFTER if self.is_still else _HELD_AFTER_AT_FIRST):
            return has_strayed or strides >= _STRIDES_IF_MEASURING
        return has_strayed or strides >= _STRIDES or abs(self._pace) >= _HELD_PACE_MPS
