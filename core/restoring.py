"""Brings a new monitor to where the last one stopped."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from banksman.core.alerting.engine import Engine
from banksman.core.alerting.policy import Level
from banksman.core.device import Device, Machine, Shift
from banksman.core.inputs import Action
from banksman.core.operations import contact, parking
from banksman.core.operations.timeline import Timeline
from banksman.core.operations.turns import Turns
from banksman.core.snapshot import DeviceSnapshot, Records, Snapshot
from banksman.core.tracking.fixes import Fix

_FIXES_AT_ONCE = 256
# Times are stored to the millisecond.
_ROUNDING_S = 0.002


def restore(
    devices: Mapping[int, Device],
    timeline: Timeline,
    engine: Engine,
    snapshot: Snapshot | None,
    records: Records,
    history: Sequence[Fix | Action],
    now_s: float,
) -> None:
    saved = {each.id: each for each in (snapshot.devices if snapshot else ()) if each.id in devices}
    were_lost = {key: s.shift.started_s for key, s in saved.items() if s.shift and s.shift.is_lost}
    for each in saved.values():
        _load(each, devices, timeline)
    concluded = _catch_up(timeline, _prime_tracks(devices, history), now_s)
    timeline.turns.concluded = concluded
    _forecast_again(devices, engine)
    _reopen_alerts(devices, timeline, engine, records, now_s)
    _reopen_shifts(devices, timeline, records, were_lost, now_s)
    engine.configure(engine.zones.hazards, timeline.rules, now_s)
    for device_id, mu_m in records.risk_factors_m.items():
        if device_id in devices:
            engine.risk.restore(device_id, mu_m)
    for device in devices.values():
        timeline.schedule(device)


def _load(saved: DeviceSnapshot, devices: Mapping[int, Device], timeline: Timeline) -> None:
    device = devices[saved.id]
    device.fix, device.contact, device.view = saved.fix, saved.contact, saved.rider_view
    device.motion = saved.motion or device.motion
    if isinstance(device, Machine):
        device.plant = saved.plant or device.plant
        if device.plant.operator not in devices:
            device.plant.operator = None
        device.view = parking.view_of(device)
    elif saved.ride and saved.ride.machine in devices:
        timeline.fleet.seat(device, saved.ride)
    elif saved.ride:
        device.view = None


def _prime_tracks(
    devices: Mapping[int, Device], history: Sequence[Fix | Action]
) -> list[Fix | Action]:
    """Rebuild each track up to its saved fix, and return the rest of the history."""
    earlier, rest = defaultdict(list), []
    for each in history:
        device = devices.get(each.device)
        if isinstance(each, Fix) and device and device.fix and each.time_s <= device.fix.time_s:
            earlier[each.device].append(each)
        else:
            rest.append(each)
    for device in devices.values():
        if device.fix:
            lender = device.plant.lender if isinstance(device, Machine) else None
            for fix in earlier[device.id if lender is None else lender]:
                if fix.time_s < device.fix.time_s:
                    device.track.take(fix)
            device.track.force(device.fix)
    return rest


def _catch_up(timeline: Timeline, history: Sequence[Fix | Action], now_s: float) -> list[Action]:
    """Returns what was concluded on the way, which the last monitor may not have reached."""
    concluded: list[Action] = []
    fixes: list[Fix] = []
    for each in history:
        if isinstance(each, Action) or len(fixes) >= _FIXES_AT_ONCE:
            timeline.take(fixes)
            concluded += timeline.turns.take().concluded
            fixes = []
        if isinstance(each, Action):
            timeline.act(each)
        else:
            fixes.append(each)
    timeline.take(fixes)
    timeline.advance(now_s)
    return concluded + timeline.turns.take().concluded


def _forecast_again(devices: Mapping[int, Device], engine: Engine) -> None:
    placed = [device for device in devices.values() if device.fix]
    for first in range(0, len(placed), _FIXES_AT_ONCE):
        turns = Turns()
        for device in placed[first : first + _FIXES_AT_ONCE]:
            assert device.track.latest
            turns.add_fix(device, device.track.latest._replace(device=device.id))
        for turn, forecast in zip(turns, engine.forecast(turns), strict=True):
            turn.device.forecast = forecast
    for device in devices.values():
        device.judged_view = device.view


def _reopen_alerts(
    devices: Mapping[int, Device],
    timeline: Timeline,
    engine: Engine,
    records: Records,
    now_s: float,
) -> None:
    for alert in records.alerts:
        alert.supported_s[: alert.level + 1] = [now_s] * (alert.level + 1)
        if alert.heard >= Level.WARNING:
            alert.overridden_s = (
                now_s  # for all that is known, a machine has just forced it through
            )
        alert.sounding_s = alert.danger_s = now_s
        alert.is_reported = alert.is_near_miss and alert.heard is Level.DANGER
        engine.book.add(alert)
        device = devices.get(alert.device)
        if device is None or (device.fix is None and _has_signed_off(device, alert.started_s)):
            engine.book.abandon(alert, now_s, "withdrawn")
        else:
            # The silence was ours, so they get the full time to be heard again.
            contact.vouch(device, now_s)


def _has_signed_off(device: Device, since_s: float) -> bool:
    return max(device.contact.shift_end_asked_s, device.contact.paused_until_s) > since_s


def _reopen_shifts(
    devices: Mapping[int, Device],
    timeline: Timeline,
    records: Records,
    were_lost: Mapping[int, float],
    now_s: float,
) -> None:
    missing = {
        device
        for incident in records.incidents
        for device in (incident.ongoing if incident.kind == "lost_signal" else ())
    }
    for device in devices.values():
        started_s, device.shift = records.shifts_started_s.get(device.id), None
        if started_s is None:
            continue
        was_lost = abs(were_lost.get(device.id, -math.inf) - started_s) < _ROUNDING_S
        device.shift = Shift(started_s, now_s, is_lost=was_lost or device.id in missing)
        if device.contact.shift_end_asked_s > started_s:
            timeline.end_shift(device, "requested")
