"""Runs the engine, or just its forecaster, over a recording."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from banksman.core.alerting.alerts import Event
from banksman.core.alerting.policy import Level
from banksman.core.errors import InputError
from banksman.core.geometry.arrays import Floats, Integers
from banksman.core.monitor import Engine, Output
from banksman.core.recording import Recording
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


def play(engine: Engine, recording: Recording, progress: Progress = int) -> Iterator[Output]:
    """The engine's output, up to the end of every alert."""
    for fixes in recording.batches():
        yield engine.step(fixes, fixes[-1].received_s)
        progress(len(fixes))
    if len(recording.devices):
        yield engine.step([], engine.now_s + _ALL_LOST_AFTER_S)


def moments(
    forecaster: Forecaster, recording: Recording, progress: Progress = int
) -> Iterator[Moments]:
    intake = Intake(recording.kinds, forecaster)
    for fixes in recording.batches():
        _, steps, histories = intake.take(fixes)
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
        histories = Intake({0: "worker"}, forecaster).take(walk).histories
        assert histories is not None
        forecasts = forecast_any_age(forecaster, histories)
    except (LookupError, ValueError, TypeError) as error:
        raise InputError(f"this {forecaster.name} model is damaged ({error!r})") from error
    if not forecasts.is_finite:
        raise InputError(f"this {forecaster.name} model gives forecasts that are not finite")


def stretches(events: Iterable[Event], recording: Recording) -> Iterator[Stretch]:
    """The spans at one level. None runs past the end of its track."""
    track_end_s = np.full(len(recording.names), -np.inf)
    np.maximum.at(track_end_s, recording.devices, recording.column("received"))
    since_s: dict[str, float] = {}
    for event in events:
        if event.heard is event.heard_before:
            continue
        if event.heard_before is not Level.CLEAR:
            start_s, last_s = since_s.pop(event.alert_id), float(track_end_s[event.device])
            if start_s <= last_s:
                end_s = min(event.time_s, last_s)
                yield Stretch(event.device, event.hazard, event.heard_before, start_s, end_s)
        if event.heard is not Level.CLEAR:
            since_s[event.alert_id] = event.time_s
