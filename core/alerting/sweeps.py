"""Will a machine's body, swept along its path, reach someone?

Each pair is followed in the frame of the body. Position error counts in full: the chance is that
of the true position crossing one of the body's sides, so the zone narrows as receivers improve.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from banksman.core.alerting.proximity import Pair
from banksman.core.geometry.arrays import Flags, Floats, Points, unit
from banksman.core.site.bodies import Body
from banksman.core.site.hazards import Hazard
from banksman.core.tracking.forecasts import PROJECT_FOR_S, TrackForecast
from banksman.core.tracking.pose import STANDING, Pose

# The time to notice and step aside. The machine's own time to stop comes on top.
_LEAD_S, _LEAD_BETWEEN_MACHINES_S = 5.0, 3.0
_BRAKING_MPS2 = 2.5
_STEPS = np.linspace(0, 1, 7)
# A machine may straighten up at once, in a moment, or not at all; and someone may stop dead.
_TURNS_FOR_S = np.array([0.0, 3.0, 10.0])[:, None]
_TURN_WEIGHTS = np.array([0.4, 0.3, 0.3])
_STOP_WEIGHTS = np.array([0.7, 0.3])
_SPEEDS_UP_FOR_S = 2.0
_LEAST_SPEED_MPS = 0.5
# How a path strays from its forecast: a machine's by distance, and a walker's by time and pace.
_STRAY_PER_M = 0.025
_STRAY_WHILE_TURNING = 0.25
_WALKER_STRAY_MPS, _WALKER_STRAY_SHARE = 0.1, 0.12
_POINT = Body(0.0, 0.0)


class Sweeps(NamedTuple):
    """A row for each pair."""

    clearance_m: Floats  # from the hazard zone, as measured now
    body_distance_m: Floats
    away: Points
    chance: Floats  # of being reached within the lead time
    # The chance, as a share of what it would be for someone measured right in the machine's way.
    # Position error makes even that one small, and smaller still for a slow machine.
    likelihood: Floats
    eta_s: Floats
    is_moving: Flags  # the machine is or, if the subject is a machine too, either of them


class _Machines(NamedTuple):
    """Bodies as rectangles about `middle`. One whose facing is unknown is only a `circle_m`."""

    middle: Points
    facing: Points
    half: Points  # half the length + 1j * half the width
    circle_m: Floats
    velocity: Points
    noise_mps: Floats
    acceleration_mps2: Floats
    turn_rad_per_s: Floats
    chance_moving: Floats
    is_slewing: Floats
    hidden_mps: Floats


def sweep(
    pairs: Sequence[Pair], hazards: Sequence[Hazard], subjects: Sequence[Body | None], step_s: float
) -> Sweeps:
    """`subjects` has the body of each subject that is itself a machine with one."""
    is_machine = np.array([pair.subject.step.pose is not None for pair in pairs])
    own = _machines(
        [
            _row(pair.carrier or pair.subject, hazard.body or _POINT, pair.time_s, not is_other)
            for pair, hazard, is_other in zip(pairs, hazards, is_machine.tolist(), strict=True)
        ]
    )
    other = _machines(
        [
            _row(p.subject, body or _POINT, p.time_s, False)
            for p, body in zip(pairs, subjects, strict=True)
        ]
    )
    clearance_m, age_s, error_m2 = np.array(
        [
            (h.radius_m, max(p.now_s - p.time_s, 0.0), p.error_m2)
            for p, h in zip(pairs, hazards, strict=True)
        ]
    ).T
    offset = other.middle - own.middle
    body_distance_m, zone_distance_m, away = _distances(own, offset)
    other_reach_m = _extent_m(other, away)
    is_moving = (own.chance_moving >= 0.5) | (own.is_slewing > 0) | (other.chance_moving >= 0.5)

    lead_s = np.where(is_machine, _LEAD_BETWEEN_MACHINES_S, _LEAD_S) + age_s
    lead_s += np.abs(own.velocity) / (2 * _BRAKING_MPS2)
    times_s = lead_s[:, None] * _STEPS
    travelled, turned, stray_m = _paths(own, times_s, may_brake=is_machine)
    moved, other_stray_m = _subject_paths(pairs, other, is_machine, times_s, step_s)
    # [pairs, the machine's paths, the subject's, times]
    relative = (offset[:, None, None] + moved)[:, None] - travelled[:, :, None]
    relative *= (own.facing[:, None, None] * turned).conj()[:, :, None]
    spread_m = np.sqrt(error_m2[:, None] + stray_m**2 + other_stray_m**2 + 0.01)[:, None, None]
    half_length_m, half_width_m = (
        (np.maximum(half_m, own.circle_m) + clearance_m + _extent_m(other, own.facing * way))
        for half_m, way in [(own.half.real, 1), (own.half.imag, 1j)]
    )
    entering = _entering(relative, spread_m, half_length_m, half_width_m)
    by_step = _STOP_WEIGHTS @ (_TURN_WEIGHTS @ entering.swapaxes(1, 2))
    by_step *= np.maximum(own.chance_moving, other.chance_moving)[:, None]
    chance = np.minimum(by_step.sum(axis=1), 1.0)
    eta_s = (by_step * times_s[:, :-1]).sum(axis=1) / np.maximum(by_step.sum(axis=1), 1e-9)

    # One that slews, or is in gear with no known way to go, can reach anyone around it.
    is_aimless = (own.chance_moving >= 1) & (own.velocity == 0)
    around_m = np.maximum(np.abs(own.half), own.circle_m) + clearance_m
    around_m += is_aimless * _LEAST_SPEED_MPS * lead_s
    within = ndtr((around_m - np.abs(offset)) / spread_m[:, 0, 0, 0])
    within *= ((own.is_slewing > 0) | is_aimless) & ~is_machine
    middle_m, swept_m = (
        spread_m[:, 0, 0, 3],
        np.abs(relative[:, 0, :, -1] - relative[:, 0, :, 0]).max(axis=1),
    )
    most = _share_within(half_width_m, middle_m) * _share_within(
        np.maximum(swept_m, 2.0) / 2, middle_m
    )
    likelihood = np.maximum(
        chance / most, within / _share_within(around_m, spread_m[:, 0, 0, 0]) ** 2
    )
    # Nothing shows that a machine with noisy positions and no speed is not creeping up on them.
    may_creep_to = zone_distance_m - clearance_m <= own.hidden_mps * _LEAD_S
    likelihood = np.maximum(likelihood, may_creep_to & (own.hidden_mps > 0) & ~is_machine)
    return Sweeps(
        clearance_m=zone_distance_m - other_reach_m - clearance_m,
        body_distance_m=body_distance_m - other_reach_m,
        away=away,
        chance=np.maximum(chance, within),
        likelihood=likelihood,
        eta_s=np.maximum(eta_s - age_s, 0.0),
        is_moving=is_moving,
    )


def extent_m(forecast: TrackForecast, body: Body, time_s: float, towards: complex) -> float:
    """How far a machine's body reaches from its antenna, in one direction."""
    middle, facing, half, circle_m, *_ = _row(forecast, body, time_s, False)
    way = towards * facing.conjugate()
    ahead_m = ((middle - forecast.position_at(time_s)) * towards.conjugate()).real
    return ahead_m + max(abs(way.real) * half.real + abs(way.imag) * half.imag, circle_m.real)


def _row(forecast: TrackForecast, body: Body, time_s: float, may_swing: bool) -> list[complex]:
    pose: Pose = forecast.step.pose or STANDING
    here, lag_s = forecast.position_at(time_s), time_s - forecast.time_s
    is_heard = lag_s <= PROJECT_FOR_S
    if is_heard and pose.chance_moving >= 1:
        here = forecast.best_path[0] + pose.velocity * lag_s
    facing = pose.facing
    if pose.chance_moving and pose.velocity and not (facing and pose.is_facing_reported):
        travel = pose.velocity / abs(pose.velocity)
        facing = facing if facing and pose.chance_moving < 0.5 else travel
    half, offset_m = complex(body.length_m, body.width_m) / 2, body.antenna_forward_m
    circle_m = body.swing_m if may_swing and not pose.is_off else 0.0
    if facing and pose.is_facing_reported:
        here -= offset_m * facing
    else:
        half, circle_m = half + abs(offset_m), circle_m and circle_m + abs(offset_m)
    if facing is None:
        circle_m = max(circle_m, abs(half))
    moving = pose if is_heard else STANDING
    return [
        here,
        facing or 1,
        half,
        circle_m,
        moving.velocity,
        moving.noise_mps,
        moving.acceleration_mps2,
        moving.turn_rad_per_s,
        moving.chance_moving,
        moving.is_slewing,
        moving.hidden_mps,
    ]


def _share_within(half_m: Floats, spread_m: Floats) -> Floats:
    return 2 * ndtr(half_m / spread_m) - 1


def _machines(rows: list[list[complex]]) -> _Machines:
    middle, facing, half, circle_m, velocity, *scalars = np.array(rows, complex).T
    return _Machines(middle, facing, half, circle_m.real, velocity, *(s.real for s in scalars))


def _distances(machines: _Machines, offset: Points) -> tuple[Floats, Floats, Points]:
    """To the body; to the body or its circle; and the direction away from the nearer."""
    local = offset * machines.facing.conj()
    beyond_m = np.abs(local.real) - machines.half.real, np.abs(local.imag) - machines.half.imag
    outside = np.maximum(beyond_m[0], 0) * np.sign(local.real)
    outside = outside + 1j * np.maximum(beyond_m[1], 0) * np.sign(local.imag)
    body_m = np.abs(outside) + np.minimum(np.maximum(*beyond_m), 0)
    circle_m = np.where(machines.circle_m > 0, np.abs(offset) - machines.circle_m, np.inf)
    away = np.where((body_m > 0) & (body_m < circle_m), outside * machines.facing, offset)
    # With no facing, the circle is all that is known of the body.
    is_unknown = machines.circle_m >= np.abs(machines.half)
    body_m = np.where(is_unknown, np.abs(offset) - np.abs(machines.half), body_m)
    return body_m, np.minimum(body_m, circle_m), unit(away)


def _extent_m(machines: _Machines, towards: Points) -> Floats:
    way = towards * machines.facing.conj()
    along_m = np.abs(way.real) * machines.half.real + np.abs(way.imag) * machines.half.imag
    return np.maximum(along_m, machines.circle_m)


def _paths(machines: _Machines, times_s: Floats, may_brake: Flags) -> tuple[Points, Points, Floats]:
    """[pairs, paths, times] of travel and of turn; and [pairs, times] of how far they may stray.

    Only another machine is trusted to go on braking: a walker must not have to rely on it.
    """
    speed_mps = np.abs(machines.velocity)[:, None]
    gain_mps2 = machines.acceleration_mps2[:, None]
    speeding_s = np.where(
        gain_mps2 > 0, np.minimum(times_s, _SPEEDS_UP_FOR_S), times_s * may_brake[:, None]
    )
    least_mps = np.where(may_brake[:, None] | (speed_mps == 0), 0.0, _LEAST_SPEED_MPS)
    speeds_mps = np.maximum(speed_mps + gain_mps2 * speeding_s, least_mps)
    steps_m = (speeds_mps[:, 1:] + speeds_mps[:, :-1]) / 2 * times_s[:, 1:2]
    angles = machines.turn_rad_per_s[:, None, None] * np.minimum(times_s[:, None], _TURNS_FOR_S)
    angles = np.clip(angles, -2.0, 2.0)
    directions = unit(machines.velocity)[:, None, None] * np.exp(
        0.5j * (angles[..., 1:] + angles[..., :-1])
    )
    travelled = np.zeros(angles.shape, complex)
    travelled[..., 1:] = (steps_m[:, None] * directions).cumsum(axis=-1)
    distance_m = np.abs(travelled[:, 0])
    share = _STRAY_PER_M + _STRAY_WHILE_TURNING * np.minimum(np.abs(angles[:, 1]), 1.0)
    stray_m = np.hypot(share * distance_m, machines.noise_mps[:, None] * times_s)
    return travelled, np.exp(1j * angles), stray_m


def _subject_paths(
    pairs: Sequence[Pair], machines: _Machines, is_machine: Flags, times_s: Floats, step_s: float
) -> tuple[Points, Floats]:
    """[pairs, 2, times]: carrying on, and stopping dead. And how far they may stray."""
    best = np.array([pair.subject.best_path for pair in pairs])
    lag_s, speed_mps = np.array(
        [(p.time_s - p.subject.time_s, p.subject.speed_mps) for p in pairs]
    ).T
    steps = (times_s + lag_s[:, None]) / step_s
    before = np.clip(steps.astype(int), 0, best.shape[1] - 2)
    earlier, later = (np.take_along_axis(best, before + k, axis=1) for k in (0, 1))
    walked = earlier + (steps - before) * (later - earlier)
    walked = (walked - walked[:, :1]) * (lag_s <= PROJECT_FOR_S)[:, None]
    moved = np.stack([walked, np.zeros_like(walked)], axis=1)
    stray_m = (_WALKER_STRAY_MPS + _WALKER_STRAY_SHARE * speed_mps)[:, None] * times_s
    if is_machine.any():
        travelled, _, driven_stray_m = _paths(machines, times_s, is_machine)
        travelled *= (machines.chance_moving > 0)[:, None, None]
        moved = np.where(is_machine[:, None, None], travelled[:, 1:2], moved)
        stray_m = np.where(is_machine[:, None], driven_stray_m, stray_m)
    return moved, stray_m


def _entering(
    relative: Points, spread_m: Floats, half_length_m: Floats, half_width_m: Floats
) -> Floats:
    """The chance of coming in through an end or a side, at each step."""
    spread_m, total = spread_m[..., 1:], 0.0
    sides = [(relative.real, half_length_m), (relative.imag, half_width_m)]
    for (along, ends_m), (across, sides_m) in (sides, sides[::-1]):
        ends_m, sides_m = ends_m[:, None, None, None], sides_m[:, None, None, None]
        before, after = along[..., :-1], along[..., 1:]
        way = np.sign(before - after)
        crossing = ndtr((ends_m - way * after) / spread_m) - ndtr(
            (ends_m - way * before) / spread_m
        )
        share = np.clip((way * before - ends_m) / (way * (before - after) + 1e-9), 0.0, 1.0)
        beside = across[..., :-1] + share * (across[..., 1:] - across[..., :-1])
        total = total + crossing * (
            ndtr((sides_m - beside) / spread_m) - ndtr((-sides_m - beside) / spread_m)
        )
    return np.asarray(total)
