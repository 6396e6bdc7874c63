"""Staged encounters, as true positions. The machine sets out along x."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from banksman.core.geometry.arrays import Floats, Points
from banksman.core.site.bodies import Body

STEP_S = 0.1
# Everyone has been tracked for a while before anything happens.
TIMES_S = np.arange(0, 45, STEP_S)
_MEET_S, _START_S = 32.0, 25.0
STRIKE_WITHIN_M = 1.0
_ACCELERATION_MPS2 = 0.7


class Staged(NamedTuple):
    middle: Points  # of the machine's body, at each of TIMES_S
    facing: Points
    worker: Points

    def distance_m(self, body: Body) -> Floats:
        return body_distance_m(body, self.middle, self.facing, self.worker)


Stage = Callable[[Body, np.random.Generator], Staged]


def body_distance_m(body: Body, middle: Points, facing: Points, points: Points) -> Floats:
    local = (points - middle) * facing.conj()
    ahead_m = np.maximum(np.abs(local.real) - body.length_m / 2, 0)
    return np.hypot(ahead_m, np.maximum(np.abs(local.imag) - body.width_m / 2, 0))


def _staged(
    middle: Points | Floats | complex,
    worker: Points | Floats | complex,
    facing: Points | complex = 1,
) -> Staged:
    return Staged(
        *(np.broadcast_to(each, TIMES_S.shape).astype(complex) for each in (middle, facing, worker))
    )


def _steadily(speed_mps: float) -> Floats:
    return speed_mps * (TIMES_S - _MEET_S)


def _from_rest(speed_mps: float, start_s: float = _START_S) -> Floats:
    return np.clip(_ACCELERATION_MPS2 * (TIMES_S - start_s), 0, speed_mps).cumsum() * STEP_S


def _in_its_way(body: Body, rng: np.random.Generator) -> complex:
    return 1j * rng.uniform(-1, 1) * (body.width_m / 2 + STRIKE_WITHIN_M / 2)


def _half_width_m(body: Body) -> float:
    return max(body.width_m / 2, body.swing_m)


def _half_length_m(body: Body) -> float:
    return max(body.length_m / 2, body.swing_m)


def _ahead(body: Body, rng: np.random.Generator) -> Staged:
    return _staged(_steadily(rng.uniform(1.5, 8)), body.length_m / 2 + _in_its_way(body, rng))


def _crossing(body: Body, rng: np.random.Generator) -> Staged:
    walk = _steadily(rng.uniform(1, 1.7)) * np.exp(1j * rng.uniform(1, 2.1))
    return _staged(_steadily(rng.uniform(2, 7)), body.length_m / 2 + _in_its_way(body, rng) + walk)


def _stepping_out(body: Body, rng: np.random.Generator) -> Staged:
    walked_m = _from_rest(1.3, _MEET_S - rng.uniform(5, 7))
    walk = 1j * (walked_m - np.interp(_MEET_S, TIMES_S, walked_m))
    return _staged(_steadily(rng.uniform(2, 6)), body.length_m / 2 + _in_its_way(body, rng) + walk)


def _overtaking(body: Body, rng: np.random.Generator) -> Staged:
    worker = body.length_m / 2 + _in_its_way(body, rng) + _steadily(1.3)
    return _staged(_steadily(rng.uniform(2.3, 6)), worker)


def _reversing_from_rest(body: Body, rng: np.random.Generator) -> Staged:
    worker = -body.length_m / 2 - rng.uniform(6, 10) + _in_its_way(body, rng)
    return _staged(-_from_rest(rng.uniform(0.8, 1.6)), worker)


def _round_a_bend(body: Body, rng: np.random.Generator) -> Staged:
    speed_mps, radius_m = rng.uniform(2, 4), rng.uniform(10, 20)
    bend_m = radius_m * np.pi / 2
    along_m = _steadily(speed_mps) + rng.uniform(0.7, 1.3) * bend_m
    facing = np.exp(1j * np.clip(along_m, 0, bend_m) / radius_m)
    middle = facing.cumsum() * speed_mps * STEP_S
    meet = round(_MEET_S / STEP_S)
    worker = middle[meet] + facing[meet] * (body.length_m / 2 + _in_its_way(body, rng))
    return _staged(middle, worker, facing)


def _creeping_after_a_wait(body: Body, rng: np.random.Generator) -> Staged:
    worker = body.length_m / 2 + rng.uniform(4, 7) + _in_its_way(body, rng)
    return _staged(_from_rest(rng.uniform(0.35, 0.8), start_s=20), worker)


def _slewing(body: Body, rng: np.random.Generator) -> Staged:
    """It works to and fro, and then swings right round."""
    corner_m = np.hypot(body.length_m, body.width_m) / 2
    worker = 1j * rng.uniform(min(body.width_m / 2 + 2, corner_m), corner_m + STRIKE_WITHIN_M / 2)
    digging = np.radians(15) * np.sin(
        np.minimum(TIMES_S - _START_S, 0) * 2 * np.pi / rng.uniform(8, 16)
    )
    turned = digging + np.radians(rng.uniform(6, 30)) * np.maximum(TIMES_S - _START_S, 0)
    return _staged(0j, worker, np.exp(1j * turned))


def _running_away(body: Body, rng: np.random.Generator) -> Staged:
    """They keep ahead of it, and then fall."""
    speed_mps = rng.uniform(2.8, 3.6)
    run = np.minimum(_steadily(speed_mps), 0) + body.length_m / 2 + rng.uniform(6, 12)
    return _staged(_steadily(speed_mps), run + _in_its_way(body, rng))


def _passing(clear_m: float) -> Stage:
    def stage(body: Body, rng: np.random.Generator) -> Staged:
        return _staged(_steadily(rng.uniform(1.5, 8)), 1j * (_half_width_m(body) + clear_m))

    return stage


def _driving_off(body: Body, rng: np.random.Generator) -> Staged:
    worker = -_half_length_m(body) - rng.uniform(4, 8) + _in_its_way(body, rng)
    return _staged(_from_rest(rng.uniform(1.5, 5)), worker)


def _standing_by(body: Body, rng: np.random.Generator) -> Staged:
    beside, ahead = 1j * (_half_width_m(body) + 7), _half_length_m(body) + 7
    return _staged(0j, beside if rng.random() < 0.5 else ahead)


def _crossing_behind(body: Body, rng: np.random.Generator) -> Staged:
    """They reach its track four to six seconds after its tail has passed."""
    speed_mps = rng.uniform(2, 6)
    behind_m = _half_length_m(body) + speed_mps * rng.uniform(4, 6)
    return _staged(_steadily(speed_mps), -behind_m + 1j * (_steadily(1.3) - _half_width_m(body)))


STRIKES: dict[str, Stage] = {
    "ahead": _ahead,
    "crossing": _crossing,
    "stepping out": _stepping_out,
    "overtaking": _overtaking,
    "reversing from rest": _reversing_from_rest,
    "round a bend": _round_a_bend,
    "creeping after a wait": _creeping_after_a_wait,
    "slewing": _slewing,
    "running away": _running_away,
}
CLEAR_CASES: dict[str, Stage] = {
    "passing 4 m clear": _passing(4),
    "passing 8 m clear": _passing(8),
    "passing 14 m clear": _passing(14),
    "driving off": _driving_off,
    "standing by, 7 m off": _standing_by,
    "crossing behind": _crossing_behind,
}
