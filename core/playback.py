"""Runs a monitor, or just its forecaster, over a recording."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from banksman.core.alerting.alerts import Event, MuteReason
from banksman.core.alerting.policy import Level
from banksman.core.alerting.risk import RiskSettings
from banksman.core.errors import InputError
from banksman.core.geometry.arrays import Floats, Integers
from banksman.core.inputs import in_order
from banksman.core.monitor import Output, SiteMonitor
from banksman.core.recording import Recording
from banksman.core.site.devices import DeviceProfile
from banksman.core.site.hazards import Hazard
from banksman.core.tracking.dead_reckoning import forecast_any_age
from banksman.core.tracking.fixes import Fix
from banksman.core.tracking.forecaster import Forecaster, Histories
from banksman.core.tracking.intake import Intake

_ALL_LOST_AFTER_S = 300.0

# Told of each batch of fixes as it is done.
Progress = Callable[[int], object]


class Moments(NamedTuple):
    """Fixes that a forecaster has enough history for."""

    devices: Integers
    time_s: Floats
    histories: Histories


class Stretch(NamedTuple):
    device: int
    hazard: Hazard
    level: Level
    start_s: float
    end_s: float
    mute: MuteReason | None  # what kept a higher level from being heard


def monitor_for(
    forecaster: Forecaster, recording: Recording, risk: RiskSettings | None = None
) -> SiteMonitor:
    placed = forecaster.placed(recording.frame)
    return SiteMonitor(placed, recording.profiles, recording.hazards, recording.rules, risk)


def play(monitor: SiteMonitor, recording: Recording, progress: Progress = int) -> Iterator[Output]:
    """The monitor's output, up to the end of every alert."""
    changes, done = recording.changes, 0
    changes_s = [change.received_s for change in changes]
    for fixes in recording.batches():
        due = bisect_right(changes_s, fixes[-1].received_s)
        inputs = in_order(changes[done:due], fixes) if due > done else fixes
        done = due
        yield monitor.step(inputs, fixes[-1].received_s)
        progress(len(fixes))
    if len(recording.devices):
        end_s = monitor.now_s + _ALL_LOST_AFTER_S
        yield monitor.step(changes[done : bisect_right(changes_s, end_s)], end_s)


def moments(
    forecaster: Forecaster, recording: Recording, progress: Progress = int
) -> Iterator[Moments]:
    intake = Intake(recording.profiles, forecaster)
    for fixes in recording.batches():
        steps, histories = intake.take(fixes)
        progress(len(fixes))
        if histories is None:
            continue
        ready = histories.known_s >= forecaster.min_history_s
        if ready.any():
            devices = np.array([step.fix.device for step in steps])
            time_s = np.array([step.fix.time_s for step in steps])
            yield Moments(devices[ready], time_s[ready], histories[ready])


def require_working(forecaster: Forecaster) -> None:
    """Try it on a short walk. A forecast of NaN would raise no warning, and so pass for quiet."""
    walk = [Fix(0, t, t, complex(t)) for t in range(forecaster.history_steps + 2)]
    try:
        histories = Intake({0: DeviceProfile()}, forecaster).take(walk).histories
        assert histories is not None
        forecasts = forecast_any_age(forecaster, histories)
    except (LookupError, ValueError, TypeError) as error:
        raise InputError(f"this {forecaster.name} model is damaged ({error!r})") from error
    if not forecasts.is_finite:
        raise InputError(f"this {forecaster.name} model gives forecasts that are not finite")


def stretches(events: Iterable[Event], recording: Recording) -> Iterator[Stretch]:
    """The spans at one level, as heard, and under one mute. None runs past the end of its track."""
    track_end_s = np.full(len(recording.names), -np.inf)
    np.maximum.at(track_end_s, recording.devices, recording.column("received"))
    running: dict[str, Stretch] = {}
    for event in events:
        before = running.get(event.alert_id)
        mute = event.mute if event.level >= Level.WARNING else None
        if before and (before.level, before.mute) == (event.heard, mute):
            continue
        # A machine that only its operator's phone follows has no track of its own.
        last_s = track_end_s[event.device] if track_end_s[event.device] > -np.inf else event.time_s
        if before and running.pop(event.alert_id).start_s <= last_s:
            yield before._replace(end_s=min(event.time_s, float(last_s)))
        if event.heard is not Level.CLEAR:
            running[event.alert_id] = Stretch(
                device=event.device,
                hazard=event.hazard,
                level=event.heard,
                start_s=event.time_s,
                end_s=event.time_s,
                mute=mute,
            )
