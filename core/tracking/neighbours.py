"""Who is near each fix, for the forecasters that want to know."""

from dataclasses import replace
from itertools import groupby

import numpy as np

from banksman.core.geometry.arrays import Flags, Integers, Points, to_xy
from banksman.core.tracking.forecaster import Forecaster, Histories
from banksman.core.tracking.tracks import Step

_SEEN_WITHIN_S = 1.1
_KEPT_FOR_S = 30.0
_REACH_M = 10.0
# People give way to a machine from further off.
_MACHINE_NEARNESS = 0.3
_ALL_PAIRS_UP_TO = 20_000


class Neighbourhood:
    """Keeps each device's latest history, so that a neighbour's is never resampled twice."""

    def __init__(self, forecaster: Forecaster) -> None:
        self._count, self._step_s = forecaster.neighbour_count, forecaster.step_s
        self._devices: list[int] = []
        self._positions = np.empty((0, forecaster.history_steps), complex)
        self._time_s = np.empty(0)
        self._is_machine = np.empty(0, bool)

    def surround(self, steps: list[Step], histories: Histories) -> Histories:
        """Each fix sees those received before it, and the others of its own instant."""
        kept = len(self._devices)
        devices = self._devices + [step.fix.device for step in steps]
        positions = np.concatenate([self._positions, histories.positions])
        time_s = np.append(self._time_s, [step.fix.time_s for step in steps])
        is_machine = np.append(self._is_machine, histories.is_machine)
        here, weight = positions[:, -1].copy(), np.where(is_machine, _MACHINE_NEARNESS, 1.0)

        latest = dict(zip(self._devices, range(kept), strict=True))
        chosen = np.full((len(devices), self._count), -1)
        for _, group in groupby(range(kept, len(devices)), lambda r: steps[r - kept].fix.instant):
            rows = np.array(list(group))
            latest.update((devices[row], row) for row in rows.tolist())
            known = np.fromiter(latest.values(), int)
            known = known[np.abs(time_s[known] - time_s[rows[0]]) <= _SEEN_WITHIN_S]
            near = self._candidates(here, is_machine, rows, known)
            apart_m = np.abs(here[near] - here[rows, None]) * weight[near]
            apart_m[near == rows[:, None]] = np.inf
            nearest = apart_m.argsort(axis=1, kind="stable")[:, : self._count]
            in_reach = np.take_along_axis(apart_m, nearest, 1) <= _REACH_M
            chosen[rows, : nearest.shape[1]] = np.where(
                in_reach, np.take_along_axis(near, nearest, 1), -1
            )

        chosen, theirs = chosen[kept:], positions[chosen[kept:]]
        lag_steps = (time_s[kept:, None] - time_s[chosen]) / self._step_s
        moves = np.diff(theirs)
        theirs += lag_steps[..., None] * np.concatenate([moves, moves[..., -1:]], axis=-1)
        theirs[chosen < 0] = np.nan

        stay = [row for row in latest.values() if time_s[-1] - time_s[row] < _KEPT_FOR_S]
        self._devices = [devices[row] for row in stay]
        self._positions, self._time_s = positions[stay], time_s[stay]
        self._is_machine = is_machine[stay]
        return replace(
            histories, neighbours=theirs, neighbour_is_machine=is_machine[chosen] & (chosen >= 0)
        )

    def _candidates(
        self, here: Points, is_machine: Flags, rows: Integers, known: Integers
    ) -> Integers:
        """[rows, some]: everyone or, in a crowd, the nearest people and the nearest machines."""
        if len(rows) * len(known) <= _ALL_PAIRS_UP_TO:
            return np.broadcast_to(known, (len(rows), len(known)))
        from scipy.spatial import KDTree  # slow to import, and seldom needed

        found = []
        for group in (known[is_machine[known]], known[~is_machine[known]]):
            if ranks := list(range(1, min(self._count + 1, len(group)) + 1)):
                found.append(group[KDTree(to_xy(here[group])).query(to_xy(here[rows]), ranks)[1]])
        return np.hstack(found)
