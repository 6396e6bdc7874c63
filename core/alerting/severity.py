"""How close an alert has come, and whether supervisors are asked about it."""

from banksman.core.alerting.alerts import Alert, Closest
from banksman.core.alerting.policy import Level, Reading

_CLOSING_COUNTS_FOR_S = 5.0
_CLOSER_BY_M = 0.02
_WALKING_PACE_MPS = 0.8
_STAYED_FOR_S = 20.0


def note_approach(alert: Alert, reading: Reading, now_s: float) -> None:
    fastest_mps, fastest_s = alert.fastest
    if reading.closing_mps >= 0.9 * fastest_mps or now_s - fastest_s > _CLOSING_COUNTS_FOR_S:
        alert.fastest = fastest_mps, _ = max(reading.closing_mps, 0.0), now_s
    if reading.distance_m < alert.closest.distance_m - _CLOSER_BY_M:
        is_uncertain = abs(reading.clearance_m) < reading.error_m
        alert.closest = Closest(reading.distance_m, fastest_mps, is_uncertain)


def is_near_miss(alert: Alert, reading: Reading, now_s: float) -> bool:
    """Of danger that is heard: anything but a brief drift across the edge, or a harmless place."""
    if reading.clearance_m > 0 and not reading.passed_through:
        return False
    if reading.is_machine_moving is not None:
        return reading.is_machine_moving or (
            reading.may_swing and -reading.clearance_m >= reading.error_m
        )
    return (
        -reading.clearance_m >= reading.error_m
        or alert.fastest[0] >= _WALKING_PACE_MPS
        or reading.passed_through
        or (alert.heard is Level.DANGER and now_s - alert.danger_s >= _STAYED_FOR_S)
    )
