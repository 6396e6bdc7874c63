"""Whether a device is moving, for the mutes that need it to stand or to keep pace."""

import math

from msgspec import Struct

from banksman.core.tracking.fixes import Fix
from banksman.core.tracking.tracks import BREAK_AFTER_S

_SMOOTHED_OVER_S = 1.5
_REPORTED_SMOOTHED_OVER_S = 0.7
_JITTER_OVER_S = 10.0
_REPORTED_NOISE_MPS = 0.4
_SURE_ABOVE_NOISE_MPS = 0.3
_STIRRING_ABOVE_NOISE_MPS = 0.15
# From these speeds a device may be moving, however noisy its fixes are.
_STIRRING_MPS = 0.4
_REPORTED_STIRRING_MPS = 0.45
_STIR_COUNTS_FOR_S = 3.0
# A creep too slow for any speed to show is noticed once it has gone further than drift would.
_CREEP_COUNTS_FOR_S = 20.0
_PLAIN_DRIVING_MPS = 1.2
_LEAST_CREEP_M, _USUAL_CREEP_M, _MOST_CREEP_M = 0.5, 3.0, 5.0


class Motion(Struct, array_like=True):
    """Readings of one track, from that it surely moves down to that it may."""

    velocity: complex = 0j
    noise_mps: float = 0.0
    may_move_until_s: float = -math.inf
    time_s: float = -math.inf
    position: complex = 0j
    anchor: complex | None = None
    step_velocity: complex = 0j
    track_velocity: complex = 0j
    reported_velocity: complex = 0j
    # How much the steps differ from one to the next. Until that is known, as much as a phone's.
    jitter_mps: float = 0.5

    @property
    def surely_moves(self) -> bool:
        return abs(self.velocity) >= self.noise_mps + _SURE_ABOVE_NOISE_MPS

    @property
    def likely_moves(self) -> bool:
        """Noise alone reaches this now and then, but not for seconds on end."""
        return abs(self.velocity) >= max(self.noise_mps + 0.05, _SURE_ABOVE_NOISE_MPS)

    def observe(self, fix: Fix) -> None:
        interval_s = fix.time_s - self.time_s
        if interval_s <= 0:
            return
        self._follow_positions(fix, interval_s)
        self.velocity, self.noise_mps = self.track_velocity, self.jitter_mps
        has_speed = fix.speed_mps >= 0
        is_stirring = abs(self.track_velocity) >= self.jitter_mps + _STIRRING_ABOVE_NOISE_MPS
        if has_speed:
            self._follow_reported_speed(fix, interval_s)
            is_reported = abs(self.reported_velocity) >= _REPORTED_STIRRING_MPS
            # Some receivers report no speed at all below walking pace.
            if self.jitter_mps > _REPORTED_NOISE_MPS and (is_reported or not self.surely_moves):
                self.velocity, self.noise_mps = self.reported_velocity, _REPORTED_NOISE_MPS
            is_stirring |= is_reported
        else:
            is_stirring |= abs(self.track_velocity) >= _STIRRING_MPS
        if is_stirring:
            self.may_move_until_s = max(self.may_move_until_s, fix.time_s + _STIR_COUNTS_FOR_S)
        self._notice_creep(fix, has_speed)

    def _follow_positions(self, fix: Fix, interval_s: float) -> None:
        if interval_s > BREAK_AFTER_S:
            self.step_velocity = self.track_velocity = 0j
        else:
            step = (fix.position - self.position) / interval_s
            change_mps = abs(step - self.step_velocity) * min(interval_s, 1.0)
            # A turn or a start is one large change, and noise is many.
            change_mps = min(change_mps, 2 * self.jitter_mps + _STIRRING_ABOVE_NOISE_MPS)
            self.jitter_mps += _weight(interval_s, _JITTER_OVER_S) * (change_mps - self.jitter_mps)
            weight = _weight(interval_s, _SMOOTHED_OVER_S)
            self.track_velocity += weight * (step - self.track_velocity)
            self.step_velocity = step
        self.time_s, self.position = fix.time_s, fix.position

    def _follow_reported_speed(self, fix: Fix, interval_s: float) -> None:
        heading = fix.heading
        if math.isnan(heading.real):
            heading = self.track_velocity / abs(self.track_velocity) if self.track_velocity else 1
        weight = _weight(interval_s, _REPORTED_SMOOTHED_OVER_S)
        self.reported_velocity += weight * (fix.speed_mps * heading - self.reported_velocity)

    def _notice_creep(self, fix: Fix, has_speed: bool) -> None:
        drift_m = _USUAL_CREEP_M if math.isnan(fix.accuracy_m) else fix.accuracy_m
        drift_m = min(max(drift_m, _LEAST_CREEP_M), _MOST_CREEP_M) * (1.5 if has_speed else 1.0)
        if self.anchor is None or abs(self.velocity) >= _PLAIN_DRIVING_MPS + self.noise_mps:
            self.anchor = fix.position
        elif abs(fix.position - self.anchor) > drift_m:
            self.anchor = fix.position
            self.may_move_until_s = fix.time_s + _CREEP_COUNTS_FOR_S


def _weight(interval_s: float, over_s: float) -> float:
    return 1 - math.exp(-interval_s / over_s)
