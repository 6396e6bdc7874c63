"""How far a device's clock is from ours, and how much of that may really be delay."""

import math
from dataclasses import dataclass

from banksman.core.tracking.fixes import LIVE_FOR_S

_STEADY_FOR_S = 10.0
_STEADY_WITH_ROUND_TRIP_S = 2.0
_STEADY_WITHIN_S = 1.5
# No request is this long on its way, so such a change in `sent_at` is the clock being set.
_LONGEST_TRANSIT_S = 60.0
_AHEAD_BY_S = 1.0
_TRANSIT_S = 2.0
# A wrong time zone puts a clock out by whole quarters of an hour.
_ZONE_STEP_S = 900.0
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
    """The offset changes seldom and in steps, so that network jitter never enters a track.

    Fixes that are steadily late look just like those of a slow clock. They are corrected, so that
    they can sound, but coverage stays off unless something shows that it is the clock.
    """

    offset_s: float = 0.0
    # The greatest offset that is known to be the clock's.
    _proven_s: float = 0.0
    _is_known: bool = False
    _candidate_s: float = math.nan
    _candidate_since_s: float = math.nan
    _newest_s: float = math.nan

    @property
    def may_be_delayed(self) -> bool:
        return self.offset_s - self._proven_s > _TRANSIT_S

    def observe(
        self,
        received_s: float,
        newest_fix_s: float,
        sent_s: float | None,
        round_trip_s: float | None = None,
    ) -> float:
        """The seconds to add to this request's times. `round_trip_s` is the last request's."""
        if sent_s is None:
            if newest_fix_s != self._newest_s:  # a repeat says nothing about the clock
                self._observe_fix(received_s, received_s - newest_fix_s)
        else:
            self._observe_sending(received_s, received_s - sent_s, round_trip_s)
        self._newest_s, self._is_known = newest_fix_s, True
        return self.offset_s

    def _observe_fix(self, received_s: float, lag_s: float) -> None:
        error_s = lag_s - self.offset_s
        if -_AHEAD_BY_S <= error_s <= LIVE_FOR_S:
            self._candidate_s = math.nan
        elif abs(lag_s) <= _TRANSIT_S < abs(error_s):
            self._adopt(0.0, is_proven=True)  # the clock has been put right
        elif self._is_steady(received_s, lag_s, _STEADY_FOR_S):
            lag_s = min(lag_s, self._candidate_s)
            is_a_zone = lag_s > _TRANSIT_S and (lag_s + _AHEAD_BY_S) % _ZONE_STEP_S < _TRANSIT_S * 2
            self._adopt(lag_s, is_proven=is_a_zone)

    def _observe_sending(self, received_s: float, lag_s: float, round_trip_s: float | None) -> None:
        error_s = lag_s - self.offset_s
        # A request cannot have spent longer on its way than a whole round trip takes.
        is_quick = round_trip_s is not None and round_trip_s <= _TRANSIT_S
        if -_AHEAD_BY_S <= error_s <= (_TRANSIT_S if is_quick else LIVE_FOR_S):
            self._candidate_s = math.nan
            if is_quick:
                self._proven_s = self.offset_s
        elif error_s < 0 or not self._is_known or lag_s - self._proven_s > _LONGEST_TRANSIT_S:
            self._adopt(lag_s, is_proven=lag_s - self._proven_s > _LONGEST_TRANSIT_S)
        elif self._is_steady(
            received_s, lag_s, _STEADY_WITH_ROUND_TRIP_S if is_quick else _STEADY_FOR_S
        ):
            self._adopt(min(lag_s, self._candidate_s), is_proven=is_quick)

    def _is_steady(self, received_s: float, lag_s: float, for_s: float) -> bool:
        """A backlog's lag shrinks as it drains, so it never counts as steady."""
        if not abs(lag_s - self._candidate_s) <= _STEADY_WITHIN_S:
            self._candidate_s, self._candidate_since_s = lag_s, received_s
        return received_s - self._candidate_since_s >= for_s

    def _adopt(self, offset_s: float, is_proven: bool) -> None:
        self.offset_s, self._candidate_s = round(offset_s, 3), math.nan
        # No delay makes a fix early.
        self._proven_s = self.offset_s if is_proven else min(self._proven_s, self.offset_s)
