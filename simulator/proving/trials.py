"""Plays staged encounters through a monitor, and scores what was heard."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from banksman.core.geometry.arrays import Points
from banksman.core.playback import Progress
from banksman.core.site.bodies import Body
from banksman.core.site.devices import DeviceProfile
from banksman.core.site.hazards import BODY_BUFFER_M, BODY_RADIUS_M, Hazard
from banksman.core.tracking.fixes import Fix
from banksman.core.tracking.forecaster import Forecaster
from banksman.ml.evaluation.scoring.strikes import Sounding, is_heard, lead_s
from banksman.simulator.proving.encounters import (
    CLEAR_CASES,
    STEP_S,
    STRIKE_WITHIN_M,
    STRIKES,
    TIMES_S,
    Staged,
)
from banksman.simulator.proving.kits import Kit
from banksman.simulator.proving.receivers import Receiver
from banksman.simulator.proving.soundings import listen

# Encounters share a monitor, so they are laid out far apart.
_APART_M = 2000.0


class _Run(NamedTuple):
    machine_name: str
    body: Body
    kind: str
    strike_s: float
    fixes: list[Fix]


def stage_encounters(
    forecaster: Forecaster,
    machines: Mapping[str, Body],
    kits: Sequence[Kit],
    repeats: int,
    seed: int,
    progress: Progress = int,
) -> pd.DataFrame:
    """A row for each encounter and each zone: the machine's body, and the paper's circle."""
    rows = []
    for kit in kits:
        runs = list(_runs(machines, kit, repeats, seed))
        for zone in ("body", "circle"):
            soundings = _play(forecaster, runs, kit, has_bodies=zone == "body")
            for number, run in enumerate(runs):
                own, is_strike = soundings[2 * number], run.kind in STRIKES
                rows.append(
                    {
                        "positions": kit.name,
                        "speed_reported": kit.worker.reports_speed,
                        "zone": zone,
                        "machine": run.machine_name,
                        "encounter": run.kind,
                        "is_strike": is_strike,
                        "sounded": is_heard(own, run.strike_s) if is_strike else bool(own),
                        "lead_s": lead_s(own, run.strike_s) if is_strike else math.nan,
                    }
                )
            progress(1)
    return pd.DataFrame(rows)


def _runs(machines: Mapping[str, Body], kit: Kit, repeats: int, seed: int) -> Iterator[_Run]:
    """Every kit meets the same encounters."""
    number = 0
    for machine_name, body in machines.items():
        for kind, stage in (STRIKES | CLEAR_CASES).items():
            for repeat in range(repeats if body.swing_m or kind != "slewing" else 0):
                rng = np.random.default_rng([seed, repeat, *f"{machine_name}{kind}".encode()])
                staged = stage(body, rng)
                is_struck = staged.distance_m(body) <= STRIKE_WITHIN_M
                if is_struck.any() == (kind in STRIKES):
                    strike_s = float(TIMES_S[is_struck.argmax()]) if is_struck.any() else math.inf
                    fixes = _observed(staged, body, kit, number, rng)
                    seen = [fix for fix in fixes if fix.received_s <= strike_s]
                    yield _Run(machine_name, body, kind, strike_s, seen)
                    number += 1


def _observed(
    staged: Staged, body: Body, kit: Kit, number: int, rng: np.random.Generator
) -> list[Fix]:
    origin, turn = _APART_M * complex(*divmod(number, 50)), np.exp(2j * np.pi * rng.random())

    def observe(device: int, path: Points, receiver: Receiver) -> tuple[list[Fix], slice]:
        path, each_second = origin + turn * path, slice(rng.integers(10), None, round(1 / STEP_S))
        velocity = np.gradient(path, STEP_S)[each_second]
        return receiver.fixes(
            device, TIMES_S[each_second], path[each_second], velocity, rng
        ), each_second

    antenna = staged.middle + body.antenna_forward_m * staged.facing
    machine, rows = observe(2 * number + 1, antenna, kit.machine)
    if kit.has_signals or body.swing_m:
        is_reversing = (np.gradient(staged.middle) * staged.facing.conj()).real < 0
        signals = zip(
            machine, (turn * staged.facing[rows]).tolist(), is_reversing[rows], strict=True
        )
        machine = [
            fix._replace(facing=way, reversing=float(back) if kit.has_signals else math.nan)
            for fix, way, back in signals
        ]
    return machine + observe(2 * number, staged.worker, kit.worker)[0]


def _play(
    forecaster: Forecaster, runs: Sequence[_Run], kit: Kit, has_bodies: bool
) -> dict[int, list[Sounding]]:
    profiles, hazards = {}, []
    for number, run in enumerate(runs):
        profiles[2 * number] = DeviceProfile("worker", kit.worker.grade)
        profiles[2 * number + 1] = DeviceProfile("machine", kit.machine.grade)
        hazard = Hazard(number, run.machine_name, carrier=2 * number + 1)
        sized = replace(hazard, body=run.body, radius_m=BODY_RADIUS_M, buffer_m=BODY_BUFFER_M)
        hazards.append(sized if has_bodies else hazard)
    soundings = listen(forecaster, profiles, hazards, [run.fixes for run in runs])
    return {2 * number: soundings[2 * number, number] for number in range(len(runs))}
