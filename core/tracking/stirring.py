"""Two ways to notice that someone at rest has begun to move: by speed, and by position."""

import math
from dataclasses import dataclass

from banksman.core.tracking.fixes import Fix

# What the receiver reads at rest is learnt, so a good one notices the smallest step.
_FIRST_NOISE_MPS, _MOST_NOISE_MPS = 0.25, 0.35
_NOISE_OVER_S, _NOISE_FALLS_OVER_S, _STEADY_MPS = 40.0, 8.0, 0.02
# It is learnt from the change between readings, so that a steady shuffle cannot pass for it.
_NOISE_PER_CHANGE, _NOISE_PER_CHANGE_OF_SPEED = 0.92, 1.9
# For one reading, and for means over these times: the least speed that is a move, and what each
# metre a second of noise adds to it.
_SUDDEN = 0.3, 3.0
_BRIEF_S, _BRIEF = 0.8, (0.15, 1.43)
_SLOW_S, _SLOW = 6.0, (0.06, 1.6)
# A step shows best against what was read just before it, and with a little of the position's word.
_BEFORE_S, _BEFORE_SHARE = 2.0, 0.6
_STEP_SHARE_PER_NOISE, _LONGEST_STEP_MPS = 0.5, 1.5

_STRIDE_MPS, _STRIDE_JITTERS = 0.35, 2.0
# Some receivers hold their speed while someone walks, and a few strides in a row give them away.
# Drift can look like that too, so one that is seen to measure is trusted longer.
_STRIDES, _STRIDES_IF_MEASURING = 3, 12
_HELD_AFTER, _HELD_AFTER_AT_FIRST = 4, 2  # readings alike
_HELD_PACE_OVER_S, _HELD_PACE_MPS = 3.0, 0.35
# Where positions are steady, two strides outweigh any speed.
_PLAIN_STRIDES, _PLAIN_STRIDE_JITTERS = 2, 6.0
_JITTER_OVER_S, _WORST_JITTER_FOR_S, _SETTLED_AFTER = 10.0, 300.0, 12
_STRAYED_M, _ANCHOR_OVER_S = 12.0, 60.0


@dataclass(slots=True)
class SpeedWatch:
    _noise_mps: float = _FIRST_NOISE_MPS
    _brief: complex = 0j
    _slow: complex = 0j
    _before: complex = 0j
    _reading: complex = 0j
    _readings: int = 0

    def restart(self, is_after_shuffle: bool) -> None:
        """What was seen of a shuffle still counts."""
        self._brief, self._before, self._slow = 0j, 0j, self._slow * is_after_shuffle

    def has_moved(self, fix: Fix, step: complex, interval_s: float) -> bool:
        speed_mps, noise_mps = fix.speed_mps, self._noise_mps
        if not speed_mps < _SUDDEN[0] + _SUDDEN[1] * noise_mps:  # or it is not reported
            return True
        # Noise points every way, so with a bearing it cancels out. Without, its usual size does.
        has_bearing = not math.isnan(fix.heading.real)
        velocity = speed_mps * fix.heading if has_bearing else speed_mps - noise_mps / 4
        step *= has_bearing * _LONGEST_STEP_MPS / max(abs(step), _LONGEST_STEP_MPS)
        blended = velocity + _STEP_SHARE_PER_NOISE * noise_mps * (step - velocity)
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
        weight = _weight(interval_s, over_s, self._readings)
        learnt_mps = self._noise_mps + weight * (seen_mps - self._noise_mps)
        self._noise_mps, self._reading = min(learnt_mps, _MOST_NOISE_MPS), reading
        self._readings += 1


@dataclass(slots=True)
class StrideWatch:
    anchor: complex = 0j  # it follows drift, but not a walk
    _step: complex = 0j
    _pace: complex = 0j
    _jitter_mps: float = 0.5
    _worst_jitter_mps: float = 0.5
    _speed_mps: float = 0.0
    _steps: int = 0
    # Each of these is a run, up to now.
    _strides: int = 0
    _plain_strides: int = 0
    _held: int = 0

    def refutes(self, fix: Fix, step: complex, interval_s: float, is_still: bool) -> bool:
        self._follow_steps(step, interval_s)
        is_held, self._speed_mps = fix.speed_mps in (0, self._speed_mps), fix.speed_mps
        self._held = is_held * (self._held + 1)
        self.anchor += min(interval_s / _ANCHOR_OVER_S, 1) * (fix.position - self.anchor)
        has_strayed = is_still and abs(fix.position - self.anchor) > _STRAYED_M
        share = min(interval_s, 1)
        if has_strayed or self._plain_strides * share >= _PLAIN_STRIDES:
            return True
        if self._held < (_HELD_AFTER if is_still else _HELD_AFTER_AT_FIRST):
            return self._strides * share >= _STRIDES_IF_MEASURING
        return self._strides * share >= _STRIDES or abs(self._pace) >= _HELD_PACE_MPS

    def _follow_steps(self, step: complex, interval_s: float) -> None:
        is_onward = (step * self._step.conjugate()).real > 0
        is_stride = abs(step) >= _STRIDE_MPS + _STRIDE_JITTERS * self._jitter_mps
        is_plain = abs(step) >= _STRIDE_MPS + _PLAIN_STRIDE_JITTERS * self._worst_jitter_mps
        self._strides = is_stride * (self._strides * is_onward + 1)
        self._plain_strides = is_plain * (self._plain_strides * is_onward + 1)
        self._pace += (1 - math.exp(-interval_s / _HELD_PACE_OVER_S)) * (step - self._pace)
        change_mps = min(abs(step - self._step), 2 * self._jitter_mps + 0.1)
        weight = _weight(interval_s, _JITTER_OVER_S, self._steps)
        self._jitter_mps += weight * (change_mps - self._jitter_mps)
        kept = math.exp(-interval_s / _WORST_JITTER_FOR_S) * (self._steps > _SETTLED_AFTER)
        self._worst_jitter_mps = max(self._jitter_mps, kept * self._worst_jitter_mps)
        self._step, self._steps = step, self._steps + 1


def _weight(interval_s: float, over_s: float, so_far: int) -> float:
    """The first readings soon outweigh the guess that stood before them."""
    return max(min(interval_s / over_s, 0.2), 1 / (so_far + 3))
