"""Whether an alarm was heard before a machine struck someone."""

from collections.abc import Sequence
from typing import NamedTuple

_HEARD_FROM_S, _HEARD_UNTIL_S = 10.0, 3.0
_JOIN_GAPS_UP_TO_S = 2.0


class Sounding(NamedTuple):
    start_s: float
    end_s: float


def is_heard(soundings: Sequence[Sounding], strike_s: float) -> bool:
    """It sounded at some time from 10 to 3 s before, and it sounds in the last 3 s."""
    in_time_s = strike_s - _HEARD_UNTIL_S
    return all(
        any(each.start_s <= end_s and each.end_s > start_s for each in soundings)
        for start_s, end_s in [(strike_s - _HEARD_FROM_S, in_time_s), (in_time_s, strike_s)]
    )


def lead_s(soundings: Sequence[Sounding], strike_s: float) -> float:
    """For how long it had been sounding, with no real break."""
    since_s = strike_s
    for each in reversed(soundings):
        if each.start_s < since_s <= each.end_s + _JOIN_GAPS_UP_TO_S:
            since_s = each.start_s
    return strike_s - since_s
