"""What a device's holder can count on."""

from typing import Literal, NamedTuple

from banksman.core.device import Device, Trouble, is_parked
from banksman.core.operations.contact import STILL_COVERED_FOR_S
from banksman.core.tracking.fixes import GOOD_ACCURACY_M, LIVE_FOR_S
from banksman.core.tracking.forecasts import MOVING_MPS

CoverageState = Literal["warnings_on", "tracked_only", "trial", "not_tracked"]
Reason = (
    Trouble
    | Literal[
        "no_fix",
        "low_accuracy",
        "delayed",
        "slow_reporting",
        "signal_lost",
        "machine_not_tracked",
        "paused",
        "off_shift",
        "parked",
        "engine_stalled",
    ]
)


class Coverage(NamedTuple):
    state: CoverageState
    reason: Reason | None = None


PAUSED = Coverage("not_tracked", "paused")
ENGINE_STALLED = Coverage("not_tracked", "engine_stalled")


def coverage_of(device: Device, machine: Device | None, is_trial: bool, now_s: float) -> Coverage:
    """An operator's is the worse of their phone's and their `machine`'s."""
    if now_s < device.contact.paused_until_s:
        return PAUSED
    reason = _weak_link(device, now_s)
    if reason is None and machine and _weak_link(machine, now_s):
        reason = "machine_not_tracked"
    if reason == "signal_lost" and device.shift is None:
        reason = "parked" if is_parked(device) else "off_shift"
    if reason:
        return Coverage("not_tracked", reason)
    if is_trial:
        return Coverage("trial")
    return Coverage("warnings_on" if device.contact.can_warn else "tracked_only")


def _weak_link(device: Device, now_s: float) -> Reason | None:
    contact, fix, forecast = device.contact, device.fix, device.forecast
    if contact.usual_interval_s > LIVE_FOR_S and contact.lost_at_s and not contact.trouble:
        return "slow_reporting"
    if now_s - contact.heard_s > LIVE_FOR_S:
        return "signal_lost"
    if contact.trouble:
        return contact.trouble
    if fix is None or forecast is None:
        return "no_fix"
    # A precise sensor, unlike a browser, goes on reporting while its wearer stands.
    may_be_still = device.profile.grade == "phone" and forecast.speed_mps < MOVING_MPS
    if now_s - fix.time_s > (STILL_COVERED_FOR_S if may_be_still else LIVE_FOR_S):
        return "no_fix"
    if fix.accuracy_m > GOOD_ACCURACY_M:
        return "low_accuracy"
    return "delayed" if contact.may_be_delayed else None
