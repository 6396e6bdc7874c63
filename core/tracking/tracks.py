"""Each device's recent fixes: which to believe, and their resampling onto regular steps."""

import math
from enum import Enum, auto

import numpy as np
from msgspec import Struct

from banksman.core.geometry.arrays import Points
from banksman.core.site.devices import DeviceProfile
from banksman.core.tracking.fixes import LIVE_FOR_S, Fix
from banksman.core.tracking.forecaster import Forecaster, Histories
from banksman.core.tracking.pose import Pose
from banksman.core.tracking.stillness import Stillness

MAX_ACCURACY_M = 50.0
# After a longer gap, what came before says nothing about where the device is heading.
BREAK_AFTER_S = 15.0
# A fix is a jump if it lands further than this from dead reckoning.
_JUMP_M = 20.0
_JUMP_M_PER_S = 8.0
_MAX_SPEED_MPS = 60.0
# Fixes closer together than this share of a step replace each other in the window.
_MIN_SPACING_STEPS = 0.75
_MIN_FLOOR_SPACING_STEPS = 0.25
# Of a faster feed, about ten fixes a second are evaluated: the rest would say nothing new.
_DENSE_WITHIN_S = 0.09
_DENSE_WITHIN_M = 0.5
_SAME_PLACE_M = 2.0
_JUST_SET_OFF_S = 3.0
_TIME, _POSITION, _SPEED, _HEADING = range(4)


class FixStatus(Enum):
    """What a fix turned out to be."""

    LIVE = auto()
    HEARTBEAT = auto()  # or a repeat: the device is there, with nothing new
    LATE = auto()
    FROM_THE_FUTURE = auto()
    POOR = auto()
    JUMP = auto()
    OFF_SITE = auto()
    OUTDONE = auto()  # a machine's, whose operator's phone places it better
    IGNORED = auto()  # its device has paused, ended its shift, or been retired


class Step(Struct, frozen=True, gc=False):
    """A live fix, with the step that led to it."""

    fix: Fix
    profile: DeviceProfile
    interval_s: float
    velocity: complex
    since_s: float  # when this unbroken stretch of the track began
    pose: Pose | None = None  # of a machine
    is_still: bool = False  # shown to be, by its reported speed
    has_just_set_off: bool = False  # after being still


class Track:
    """The last fixes of one device, in a window long enough for the forecaster."""

    def __init__(self, profile: DeviceProfile, forecaster: Forecaster, thins: bool = False) -> None:
        self.profile = profile
        self.latest: Fix | None = None
        self._thins = thins and forecaster.is_for_floors
        spacing = _MIN_FLOOR_SPACING_STEPS if forecaster.is_for_floors else _MIN_SPACING_STEPS
        self._min_spacing_s = spacing * forecaster.step_s
        length = math.ceil(forecaster.history_steps / spacing) + 1
        self.window = np.empty((length, 4), complex)
        self._suspect: Fix | None = None
        self._since_s = self._interval_s = self._top_spacing_s = 0.0
        self._velocity = 0j
        self._stillness = Stillness()

    def take(self, fix: Fix, is_on_site: bool = True) -> FixStatus:
        """Judge a fix, and add it to the window if it is a believable new fix."""
        if fix.is_heartbeat:
            return FixStatus.HEARTBEAT
        age_s = fix.received_s - fix.time_s
        if age_s < -LIVE_FOR_S:
            return FixStatus.FROM_THE_FUTURE
        if fix.accuracy_m > MAX_ACCURACY_M:
            return FixStatus.POOR
        if not is_on_site:
            return FixStatus.OFF_SITE if age_s <= LIVE_FOR_S else FixStatus.LATE
        latest = self.latest
        if latest is not None and fix.time_s <= latest.time_s:
            return FixStatus.HEARTBEAT if self._has_seen(fix) else FixStatus.LATE
        if self._thins and latest is not None and age_s <= LIVE_FOR_S and _is_dense(fix, latest):
            return FixStatus.HEARTBEAT
        if latest is None or fix.time_s - latest.time_s > BREAK_AFTER_S:
            self._restart(fix)
        elif self._follows(fix, latest) and not self._confirms_suspect(fix, latest):
            self._append(fix, latest)
        elif not self._accept_jump(fix):
            return FixStatus.JUMP
        self._suspect = None
        return FixStatus.LIVE if age_s <= LIVE_FOR_S else FixStatus.LATE

    def force(self, fix: Fix) -> FixStatus:
        """Add a live fix that is known to be good, even if the track must start afresh from it."""
        latest = self.latest
        is_next = latest and 0 < fix.time_s - latest.time_s <= BREAK_AFTER_S
        if latest and is_next and self._follows(fix, latest):
            self._append(fix, latest)
        else:
            self._restart(fix)
        self._suspect = None
        return FixStatus.LIVE

    def step(self, fix: Fix, pose: Pose | None = None) -> Step:
        stillness = self._stillness
        has_just_set_off = (
            not stillness.is_still and fix.time_s - stillness.set_off_s < _JUST_SET_OFF_S
        )
        return Step(
            fix=fix,
            profile=self.profile,
            interval_s=self._interval_s,
            velocity=self._velocity,
            since_s=self._since_s,
            pose=pose,
            is_still=stillness.is_still,
            has_just_set_off=has_just_set_off,
        )

    def _has_seen(self, fix: Fix) -> bool:
        """An old time at a new place is no repeat: the device's clock may have stepped back."""
        is_same_time = self.window[:, _TIME] == fix.time_s
        return bool(
            (abs(self.window[is_same_time, _POSITION] - fix.position) < _SAME_PLACE_M).any()
        )

    def _follows(self, fix: Fix, latest: Fix) -> bool:
        interval_s = fix.time_s - latest.time_s
        off_course_m = abs(fix.position - latest.position - self._velocity * interval_s)
        leeway_mps = _JUMP_M_PER_S if self._interval_s else _MAX_SPEED_MPS
        if off_course_m <= leeway_mps * interval_s:
            return True
        allowed_m = _JUMP_M * self.profile.noise_scale(fix.accuracy_m) + leeway_mps * interval_s
        # Stopping dead is always believable, whatever the step before suggested.
        return min(off_course_m, abs(fix.position - latest.position)) <= allowed_m

    def _confirms_suspect(self, fix: Fix, latest: Fix) -> bool:
        """A track's first fix may be the stray one, and the leeway after it would hide that."""
        suspect = self._suspect
        if suspect is None or self._interval_s:
            return False
        return abs(fix.position - suspect.position) < abs(fix.position - latest.position)

    def _accept_jump(self, fix: Fix) -> bool:
        """One stray fix is ignored. Two in a row mean that the track really has moved."""
        suspect, self._suspect = self._suspect, fix
        if suspect is None or fix.time_s <= suspect.time_s:
            return False
        self._restart(suspect)
        if self._follows(fix, suspect):
            self._append(fix, suspect)
        else:
            self._restart(fix)
        return True

    def _restart(self, fix: Fix) -> None:
        self.window[:] = (fix.time_s, fix.position, fix.speed_mps, fix.heading)
        self.latest, self._since_s = fix, fix.time_s
        self._interval_s, self._velocity, self._top_spacing_s = 0.0, 0j, math.inf
        self._observe_stillness(fix)

    def _append(self, fix: Fix, latest: Fix) -> None:
        self._interval_s = fix.time_s - latest.time_s
        self._velocity = (fix.position - latest.position) / self._interval_s
        if self._top_spacing_s >= self._min_spacing_s:
            self.window[:-1] = self.window[1:]
            self._top_spacing_s = 0.0
        self._top_spacing_s += self._interval_s
        self.window[-1] = (fix.time_s, fix.position, fix.speed_mps, fix.heading)
        self.latest = fix
        self._observe_stillness(fix)

    def _observe_stillness(self, fix: Fix) -> None:
        if self.profile.kind == "worker":
            self._stillness.observe(fix, self._velocity)


def _is_dense(fix: Fix, latest: Fix) -> bool:
    is_soon = fix.time_s - latest.time_s < _DENSE_WITHIN_S
    return is_soon and abs(fix.position - latest.position) < _DENSE_WITHIN_M


def resample(windows: Points, steps: list[Step], forecaster: Forecaster) -> Histories:
    """Interpolate `windows` [fixes, window length, 4] at whole steps back from each latest fix."""
    count, length, _ = windows.shape
    span_s = forecaster.history_steps * forecaster.step_s + BREAK_AFTER_S
    time_s = windows[..., _TIME].real
    ago_s = np.maximum(time_s - time_s[:, -1:], -span_s)
    grid_s = forecaster.step_s * np.arange(1 - forecaster.history_steps, 1)
    wanted_s = np.maximum(grid_s, ago_s[:, :1])

    # Laid end to end in whole milliseconds, all windows are searched in one exact call.
    lanes_ms = (np.arange(count) * round(2000 * span_s))[:, None]
    have_ms = (np.rint(ago_s * 1000) + lanes_ms).ravel()
    wanted_ms = np.rint(wanted_s * 1000) + lanes_ms
    after = np.searchsorted(have_ms, wanted_ms)
    after[:, -1] = np.arange(length - 1, count * length, length)
    rows = windows.reshape(-1, 4)
    later = rows[after]
    share = (have_ms[after] - wanted_ms) / np.maximum(have_ms[after] - have_ms[after - 1], 1)
    positions = later[..., _POSITION]
    accuracy_m, known_s, interval_s, is_machine = np.array(
        [
            (s.fix.accuracy_m, s.fix.time_s - s.since_s, s.interval_s, s.profile.kind == "machine")
            for s in steps
        ]
    ).T
    return Histories(
        positions=positions + share * (rows[after - 1, _POSITION] - positions),
        speed_mps=later[..., _SPEED].real,
        heading=later[..., _HEADING],
        accuracy_m=accuracy_m,
        known_s=known_s,
        interval_s=interval_s,
        is_machine=is_machine > 0,
    )
