"""How far a device's clock is from ours."""

import math
from dataclasses import dataclass

from banksman.core.tracking.fixes import LIVE_FOR_S

_STEADY_FOR_S = 10.0
_STEADY_WITHIN_S = 1.5
# No request is this long on its way, so such a change in `sent_at` is the clock being set.
_LONGEST_TRANSIT_S = 30.0
_AHEAD_BY_S = 1.0
_TRANSIT_S = 2.0
# A receiver's week counter wraps every 1,024 weeks, and Apple's clocks count from 2001.
_WRONG_EPOCHS_S = [1024 * 7 * 86_400.0, 2 * 1024 * 7 * 86_400.0, 978_307_200.0]
_REPAIRED_WITHIN_S = 7 * 86_400.0


def repair_s(device_time_s: float, now_s: float) -> float:
    """What to add to a time from a known wrong epoch. Only if it then lands near now."""
    if now_s - device_time_s > _WRONG_EPOCHS_S[0] / 2:
        for shift_s in _WRONG_EPOCHS_S:
            if abs(device_time_s + shift_s - now_s) < _REPAIRED_WITHIN_S:
                return shift_s
    return 0.0


@dataclass(slots=True)
class DeviceClock:
    """The offset changes seldom and in steps, so that network jitter never enters a track."""

    offset_s: float = 0.0
    _is_known: bool = False
    _candidate_s: float = math.nan
    _candidate_since_s: float = math.nan
    _newest_s: float = math.nan

    def observe(self, received_s: float, newest_fix_s: float, sent_s: float | None) -> float:
        """The seconds to add to this request's times."""
        if sent_s is None and newest_fix_s == self._newest_s:
            return self.offset_s  # a repeat says nothing about the clock
        self._newest_s = newest_fix_s
        lag_s = received_s - (newest_fix_s if sent_s is None else sent_s)
        error_s = lag_s - self.offset_s
        was_known, self._is_known = self._is_known, True
        if -_AHEAD_BY_S <= error_s <= (LIVE_FOR_S if sent_s is None else _TRANSIT_S):
            self._candidate_s = math.nan
        elif sent_s is not None and (not was_known or not 0 < error_s < _LONGEST_TRANSIT_S):
            self._adopt(lag_s)
        elif sent_s is None and abs(lag_s) <= _TRANSIT_S < abs(error_s):
            self._adopt(0.0)  # the clock has been put right
        elif not abs(lag_s - self._candidate_s) <= _STEADY_WITHIN_S:
            # A backlog's lag shrinks as it drains, so it never counts as steady.
            self._candidate_s, self._candidate_since_s = lag_s, received_s
        elif received_s - self._candidate_since_s >= _STEADY_FOR_S:
            self._adopt(min(lag_s, self._candidate_s))
        return self.offset_s

    def _adopt(self, offset_s: float) -> None:
        self.offset_s, self._candidate_s = round(offset_s, 3), math.nan
