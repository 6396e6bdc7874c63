"""Where counts are kept: by period, hazard and, for experiments, device."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from banksman.core.geometry.arrays import Floats, Integers
from banksman.ml.evaluation.scoring.episodes import Span, count_episodes
from banksman.ml.evaluation.scoring.tally import Tally

ALL = -1


class Key(NamedTuple):
    period: int
    hazard: int
    device: int


class Ledger:
    """A site keeps hazards apart. An experiment keeps devices apart instead, to resample them."""

    def __init__(self, horizons: int, period_s: float, by_device: bool) -> None:
        self.horizons = horizons
        self.period_s = period_s
        self._by_device = by_device
        self.tallies: dict[Key, Tally] = {}
        # Given devices and times, says which to count. The rest only lend their context.
        self.counts_only: Callable[[Any, Any], Any] | None = None

    def add_rows(
        self, time_s: Floats, hazards: Integers, devices: Integers, counts: Floats
    ) -> None:
        """Add `counts` [rows, n] to the first n counts of each row's tally."""
        if self.counts_only:
            kept = self.counts_only(devices, time_s)
            time_s, hazards, devices, counts = (
                each[kept] for each in (time_s, hazards, devices, counts)
            )
        periods = (time_s // self.period_s).astype(int)
        members = devices if self._by_device else hazards
        order = np.lexsort([members, periods])
        changes = (np.diff(periods[order], prepend=np.nan) != 0) | (
            np.diff(members[order], prepend=np.nan) != 0
        )
        firsts = np.flatnonzero(changes)
        for row, total in zip(order[firsts], np.add.reduceat(counts[order], firsts), strict=True):
            tally = self._tally(time_s[row], hazards[row], devices[row])
            tally.counts[: len(total)] += total

    def add_episodes(
        self, device: int, hazard: int, warned: Sequence[Span], inside: Sequence[Span]
    ) -> None:
        for time_s, counts, lead_bin in count_episodes(warned, inside):
            if self.counts_only and not self.counts_only(device, time_s):
                continue
            tally = self._tally(time_s, hazard, device)
            tally.parts["episodes"] += counts
            if lead_bin is not None:
                tally.parts["leads"][lead_bin] += 1

    def total(self) -> Tally:
        return Tally.total(self.horizons, (tally.counts for tally in self.tallies.values()))

    def _tally(self, time_s: float, hazard: int, device: int) -> Tally:
        period = int(time_s // self.period_s)
        key = Key(period, ALL, int(device)) if self._by_device else Key(period, int(hazard), ALL)
        if key not in self.tallies:
            self.tallies[key] = Tally(self.horizons)
        return self.tallies[key]
