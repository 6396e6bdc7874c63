"""Where devices were, at any time between their fixes."""

import numpy as np

from banksman.core.geometry.arrays import Floats, Integers, Points

# Across a longer gap nobody knows where the device went, and nothing is scored.
MAX_GAP_S = 2.5


class Whereabouts:
    def __init__(self, devices: Integers, time_s: Floats, positions: Points) -> None:
        self._start_s = time_s.min() if len(time_s) else 0.0
        # Each device gets a lane of its own on one axis, so that one search serves all.
        self._lane_ms = 2 * round(1000 * (time_s.max(initial=self._start_s) - self._start_s + 600))
        keys_ms, first = np.unique(self._key_ms(devices, time_s), return_index=True)
        self._keys_ms = np.concatenate([[-(2**61)], keys_ms, [2**61]])
        self._positions = np.concatenate([[np.nan], positions[first], [np.nan]])

    def at(self, devices: Integers, time_s: Floats) -> Points:
        """NaN in a gap, and outside the track."""
        keys_ms = self._key_ms(devices, time_s)
        after = np.searchsorted(self._keys_ms, keys_ms)
        early_ms, gap_ms = self._keys_ms[after] - keys_ms, np.diff(self._keys_ms)[after - 1]
        later = self._positions[after]
        between = later + early_ms / gap_ms * (self._positions[after - 1] - later)
        return np.where(early_ms == 0, later, np.where(gap_ms <= 1000 * MAX_GAP_S, between, np.nan))

    def has_fix_near(self, devices: Integers, time_s: Floats, within_s: float) -> np.ndarray:
        earliest_ms = self._key_ms(devices, time_s - within_s)
        return self._keys_ms[np.searchsorted(self._keys_ms, earliest_ms)] < (
            earliest_ms + 2000 * within_s
        )

    def _key_ms(self, devices: Integers, time_s: Floats) -> Integers:
        half_lane_ms = self._lane_ms // 2
        offset_ms = np.clip(np.rint(1000 * (time_s - self._start_s)), -300_000, half_lane_ms)
        return devices * self._lane_ms + offset_ms.astype(np.int64)
