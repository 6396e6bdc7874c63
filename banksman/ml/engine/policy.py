"""Which level an encounter deserves. Raise at once, clear slowly."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from banksman.ml.hazards import Hazard, Sensitivity


class Level(IntEnum):
    CLEAR = 0
    BUFFER = 1
    WARNING = 2
    DANGER = 3

    @property
    def label(self) -> str:
        return self.name.lower()


class Trigger(NamedTuple):
    """Warn when the chance of entry within `lead_s` reaches `probability`."""

    lead_s: float
    probability: float


TRIGGERS: dict[Sensitivity, Trigger] = {
    "low": Trigger(5.0, 0.5),
    "normal": Trigger(6.0, 0.25),
    "high": Trigger(8.0, 0.15),
}
# A warning stays while the chance is at least this share of the one that raises it.
_KEEP_SHARE = 0.5
# A level stays until its zone is this far behind, so that noise at the edge cannot toggle it.
_KEEP_WITHIN_M = 2.0
# How long a level outlasts the last reason for it.
HOLD_S = {Level.DANGER: 2.0, Level.WARNING: 2.0, Level.BUFFER: 10.0}


@dataclass(slots=True)
class Reading:
    """One assessment of a device against a hazard."""

    clearance_m: float
    passed_through: bool  # outside at both fixes, but inside between them
    probability: float  # of entry within the hazard's lead time
    growth_m: float


def supported_level(reading: Reading, hazard: Hazard, current: Level) -> Level:
    """The highest level that this reading gives a reason for."""
    clearance_m = reading.clearance_m
    if clearance_m <= 0 or reading.passed_through:
        return Level.DANGER
    if current is Level.DANGER and clearance_m <= _KEEP_WITHIN_M:
        return Level.DANGER
    needed = TRIGGERS[hazard.sensitivity].probability
    if current >= Level.WARNING:
        needed *= _KEEP_SHARE
    if reading.probability >= needed or clearance_m <= reading.growth_m:
        return Level.WARNING
    if clearance_m <= hazard.buffer_m + (_KEEP_WITHIN_M if current else 0.0):
        return Level.BUFFER
    return Level.CLEAR
