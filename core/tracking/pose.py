"""How a machine is moving and which way it points, for sweeping its body ahead."""

import cmath
import math

from msgspec import Struct

from banksman.core.tracking.fixes import Fix

_LONGEST_GAP_S = 15.0
# How quickly a driver changes the acceleration, in metres a second cubed.
_JERK = 0.4
_NOISE_OVER_S = 15.0
# A receiver's error is not new at each fix, so its jitter understates it.
_NOISE_PER_JITTER = 0.8
_LEAST_NOISE_MPS = 0.04
_FIRST_JITTER_MPS, _FIRST_PRECISE_JITTER_MPS, _FIRST_REPORTED_JITTER_MPS = 0.6, 0.15, 0.3
# A creep is too slow to show in one second, but shows in a mean over this.
_CREEP_OVER_S = 4.0
_CREEP_NOISE_SHARE = 0.55
_LEAST_CREEP_NOISE_MPS = 0.04
# Speeds, in standard deviations of their noise, from which a machine may move and surely does.
_MAY_MOVE, _SURELY_MOVES = 1.9, 3.4
_HIDES_NOTHING_MPS, _HIDDEN_PER_JITTER, _MOST_HIDDEN_MPS = 0.175, 20.0, 1.8
_JITTER_KNOWN_AFTER_S = 18.0
_REVERSING_MPS = 1.0
# No machine drives sideways, so such a facing is not believed until it changes.
_SHOWS_FACING_FROM_MPS, _SIDEWAYS, _SAME_FACING = 1.5, math.sin(math.radians(55)), 0.1
# No machine reverses faster than this.
_FORWARD_FROM_MPS = 3.0
_SLEWING_RAD_PER_S = math.radians(4)
_SLEW_COUNTS_FOR_S = 3.0
_STOOD_AFTER_S = 3.0


class Pose(Struct, frozen=True, kw_only=True, gc=False):
    velocity: complex = 0j
    noise_mps: float = 0.0  # along each axis
    acceleration_mps2: float = 0.0
    turn_rad_per_s: float = 0.0
    chance_moving: float = 0.0
    hidden_mps: float = 0.0  # a creep up to this would be lost in the noise of its positions
    set_off_s: float = -math.inf  # when it last began to travel or to slew
    # Along the body. Unless it is reported, the front may be at either end.
    facing: complex | None = None
    is_facing_reported: bool = False
    is_reversing: bool = False
    is_slewing: bool = False
    is_off: bool = False


STANDING = Pose()


class PoseFilter(Struct, array_like=True):
    """A Kalman filter on velocity and acceleration. Steps and reported speeds both measure it."""

    pose: Pose = STANDING
    last: Fix | None = None
    velocity: complex = 0j
    acceleration: complex = 0j
    # Of each axis: the two variances, and their covariance.
    vv: float = 25.0
    aa: float = 0.25
    va: float = 0.0
    step: complex | None = None
    reported: complex | None = None
    jitter_mps: float | None = None
    reported_jitter_mps: float = _FIRST_REPORTED_JITTER_MPS
    creep: complex = 0j
    is_front_known: bool = False
    slewed_s: float = -math.inf
    active_s: float = -math.inf
    jitter_known_for_s: float = 0.0
    belied_facing: complex | None = None

    def observe(self, fix: Fix) -> Pose:
        last, self.last = self.last, fix
        interval_s = fix.time_s - last.time_s if last else math.inf
        if interval_s <= 0:
            return self.pose
        if interval_s > _LONGEST_GAP_S:
            self.velocity = self.acceleration = self.creep = 0j
            self.vv, self.aa, self.va, self.step, last = 25.0, 0.25, 0.0, None, None
        else:
            self._predict(interval_s)
        readings = [self._read_step(fix, last, interval_s)] if last else []
        # Some receivers report no speed at all below walking pace.
        is_held = fix.speed_mps == 0 and any(abs(step) > 2 * noise for step, noise in readings)
        if fix.speed_mps >= 0 and not is_held:
            readings += self._read_speed(fix, interval_s)
        self.pose = self._posed(fix, last, *self._movement(readings, interval_s))
        return self.pose

    def _predict(self, interval_s: float) -> None:
        dt, jerk = interval_s, _JERK**2 * interval_s
        self.velocity += self.acceleration * dt
        self.vv += dt * (2 * self.va + dt * self.aa) + jerk * dt * dt / 3
        self.va += dt * self.aa + jerk * dt / 2
        self.aa += jerk

    def _correct(self, velocity: complex, noise_mps: float, ago_s: float) -> None:
        with_v, with_a = self.vv - ago_s * self.va, self.va - ago_s * self.aa
        variance = with_v - ago_s * with_a + noise_mps**2
        surprise = (velocity - self.velocity + ago_s * self.acceleration) / variance
        self.velocity += with_v * surprise
        self.acceleration += with_a * surprise
        self.vv -= with_v * with_v / variance
        self.va -= with_v * with_a / variance
        self.aa -= with_a * with_a / variance

    def _read_step(self, fix: Fix, last: Fix, interval_s: float) -> tuple[complex, float]:
        step, share = (fix.position - last.position) / interval_s, min(interval_s, 1.0)
        if self.jitter_mps is None:
            is_precise = fix.accuracy_m < 1
            self.jitter_mps = _FIRST_PRECISE_JITTER_MPS if is_precise else _FIRST_JITTER_MPS
        if self.step is not None:
            self.jitter_mps = _jitter(self.jitter_mps, abs(step - self.step) * share, interval_s)
            self.jitter_known_for_s += share
        self.step, noise_mps = step, _noise_mps(self.jitter_mps) / share
        self._correct(step, noise_mps, interval_s / 2)
        return step, noise_mps

    def _read_speed(self, fix: Fix, interval_s: float) -> list[tuple[complex, float]]:
        heading = fix.heading
        if math.isnan(heading.real):
            if fix.speed_mps > 2 * self.reported_jitter_mps and not self.velocity:
                return []
            heading = self.velocity / abs(self.velocity) if self.velocity else 1
        reported = complex(fix.speed_mps * heading)
        if self.reported is not None:
            change_mps = abs(reported - self.reported)
            self.reported_jitter_mps = _jitter(self.reported_jitter_mps, change_mps, interval_s)
        self.reported, noise_mps = reported, _noise_mps(self.reported_jitter_mps)
        self._correct(reported, noise_mps, 0.0)
        return [(reported, noise_mps)]

    def _movement(
        self, readings: list[tuple[complex, float]], interval_s: float
    ) -> tuple[complex, float, float]:
        """The velocity that is best supported, its noise, and the chance that it is real."""
        if not readings:
            return 0j, 0.0, 0.0
        weight = sum(noise_mps**-2 for _, noise_mps in readings)
        fused = sum(velocity * noise_mps**-2 for velocity, noise_mps in readings) / weight
        self.creep += (1 - math.exp(-interval_s / _CREEP_OVER_S)) * (fused - self.creep)
        scale = math.sqrt(min(interval_s, 1.0) / weight)
        creep_noise_mps = max(_CREEP_NOISE_SHARE * scale, _LEAST_CREEP_NOISE_MPS)
        noise_mps = max(math.sqrt(self.vv), _LEAST_NOISE_MPS)
        now = abs(self.velocity) / noise_mps
        if now >= _SURELY_MOVES:
            return self.velocity, noise_mps, 1.0
        # What is left of a drive in the mean must not pass for a creep once it has stopped.
        if abs(self.creep - self.velocity) > _SURELY_MOVES * noise_mps:
            self.creep = self.velocity
        lately = abs(self.creep) / creep_noise_mps
        chance = (max(now, lately) - _MAY_MOVE) / (_SURELY_MOVES - _MAY_MOVE)
        best = (self.velocity, noise_mps) if now >= lately else (self.creep, creep_noise_mps)
        return *best, min(max(chance, 0.0), 1.0) ** 2

    def _posed(
        self, fix: Fix, last: Fix | None, velocity: complex, noise_mps: float, chance: float
    ) -> Pose:
        speed_mps = abs(velocity)
        if chance >= 1 and speed_mps >= _SHOWS_FACING_FROM_MPS:
            is_sideways = abs((velocity / speed_mps * fix.facing.conjugate()).imag) > _SIDEWAYS
            self.belied_facing = fix.facing if is_sideways else None
        is_belied = self.belied_facing and abs(fix.facing - self.belied_facing) < _SAME_FACING
        is_reported = not (math.isnan(fix.facing.real) or is_belied)
        facing = fix.facing if is_reported else self._facing(fix, velocity, chance)
        self.is_front_known |= is_reported
        if is_reported and last and not math.isnan(last.facing.real):
            turned_rad = abs(cmath.phase(fix.facing / last.facing))
            if turned_rad >= _SLEWING_RAD_PER_S * max(fix.time_s - last.time_s, 0.5):
                self.slewed_s = fix.time_s
        if fix.reversing == 1 and chance < 1 and fix.ignition != 0:  # in gear, and about to
            velocity = -_REVERSING_MPS * facing if facing and self.is_front_known else velocity
            chance = 1.0
        is_slewing = fix.time_s - self.slewed_s <= _SLEW_COUNTS_FOR_S and speed_mps < 1
        set_off_s = self.pose.set_off_s
        if chance >= 0.5 or is_slewing:
            set_off_s = fix.time_s if fix.time_s - self.active_s > _STOOD_AFTER_S else set_off_s
            self.active_s = fix.time_s
        change = self._sure_acceleration() * velocity.conjugate() / speed_mps if speed_mps else 0j
        goes_back = facing and self.is_front_known and (velocity * facing.conjugate()).real < 0
        return Pose(
            velocity=velocity,
            noise_mps=noise_mps,
            acceleration_mps2=change.real,
            turn_rad_per_s=change.imag / max(speed_mps, 1.0),
            chance_moving=chance,
            hidden_mps=self._hidden_mps(fix) * (1 - chance),
            set_off_s=set_off_s,
            facing=facing,
            is_facing_reported=is_reported,
            is_reversing=fix.reversing == 1 or bool(goes_back and fix.reversing != 0),
            is_slewing=is_slewing,
            is_off=fix.ignition == 0,
        )

    def _hidden_mps(self, fix: Fix) -> float:
        if (
            fix.speed_mps >= 0
            or fix.ignition == 0
            or self.jitter_known_for_s < _JITTER_KNOWN_AFTER_S
        ):
            return 0.0
        excess_mps = (self.jitter_mps or 0.0) - _HIDES_NOTHING_MPS
        return min(max(_HIDDEN_PER_JITTER * excess_mps, 0.0), _MOST_HIDDEN_MPS)

    def _facing(self, fix: Fix, velocity: complex, chance: float) -> complex | None:
        """The way that it last surely travelled, or the opposite if it was reversing."""
        before = self.pose.facing
        if chance < 1 or not velocity:
            return before
        travel = velocity / abs(velocity)
        if fix.reversing >= 0 or abs(velocity) >= _FORWARD_FROM_MPS:
            self.is_front_known = True
            return -travel if fix.reversing == 1 else travel
        return -travel if before and (travel * before.conjugate()).real < 0 else travel

    def _sure_acceleration(self) -> complex:
        """Shrunk towards nothing as far as noise could explain it."""
        squared = abs(self.acceleration) ** 2
        return self.acceleration * squared / (squared + self.aa)


def _jitter(jitter_mps: float, change_mps: float, interval_s: float) -> float:
    """A turn or a start is one large change, and noise is many."""
    weight = min(interval_s / _NOISE_OVER_S, 0.2)
    return jitter_mps + weight * (min(change_mps, 2.5 * jitter_mps + 0.02) - jitter_mps)


def _noise_mps(jitter_mps: float) -> float:
    return max(_NOISE_PER_JITTER * jitter_mps, _LEAST_NOISE_MPS)
