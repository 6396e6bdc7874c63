"""Small made-up sites on a made-up clock, in metres."""

from functools import cache
from typing import NamedTuple

import numpy as np
import shapely

from banksman.core.inputs import Action, in_order
from banksman.core.monitor import DeviceState, SiteMonitor
from banksman.core.site.devices import DeviceProfile
from banksman.core.site.hazards import Hazard
from banksman.core.tracking.fixes import Fix
from banksman.ml.forecasters.catalogue import DEFAULT_MODEL, by_name

WORKER, MACHINE, OTHER, MATE = 1, 2, 3, 4
KINDS = {WORKER: "worker", MACHINE: "machine", OTHER: "machine", MATE: "worker"}
PROFILES = {device: DeviceProfile(kind) for device, kind in KINDS.items()}
CIRCLE = Hazard(1, "pit")
CARRIED = Hazard(2, "dumper", carrier=MACHINE)
OTHER_CARRIED = Hazard(3, "lorry", carrier=OTHER)


forecaster_named = cache(by_name)


def monitor_with(*hazards, model=DEFAULT_MODEL, grade="phone", **options):
    forecaster = forecaster_named(model) if isinstance(model, str) else model
    profiles = {device: each._replace(grade=grade) for device, each in PROFILES.items()}
    return SiteMonitor(forecaster, profiles, hazards, **options)


def box(west, south, east, north, **options):
    return Hazard(1, "box", shapely.box(west, south, east, north), radius_m=0.0, **options)


def pit(at, radius_m=5.0, **options):
    return Hazard(1, "pit", shapely.Point(at.real, at.imag), radius_m, **options)


def fix(device, time_s, position, **measured):
    return Fix(device, time_s, time_s, complex(position), **measured)


def moving(device, start, velocity, seconds, first_s=0.0, every_s=1, **measured):
    return [
        fix(device, first_s + t, start + velocity * t, **measured)
        for t in range(0, seconds, every_s)
    ]


def path(start, *legs):
    """A position for each second, from legs of (velocity, seconds)."""
    steps = np.concatenate([np.full(seconds, velocity, complex) for velocity, seconds in legs])
    return start + np.append(0, steps.cumsum())


def along(device, positions, first_s=0.0, **measured):
    return [fix(device, first_s + t, at, **measured) for t, at in enumerate(positions)]


def heartbeats(device, first_s, seconds):
    return [Fix(device, first_s + t) for t in range(seconds)]


def does(device, kind, time_s, **details):
    return [Action(kind=kind, device=device, received_s=time_s, **details)]


def boards(device, machine=MACHINE, time_s=-1.0, role="operator"):
    return does(device, "board", time_s, machine=machine, role=role)


def step(monitor, *streams, until_s=None):
    inputs = in_order(*streams)
    return monitor.step(inputs, until_s or inputs[-1].received_s)


def run(monitor, *streams, until_s=None):
    return step(monitor, *streams, until_s=until_s).events


class Reply(NamedTuple):
    """What a device was told after one of its fixes, as it then stood."""

    time_s: float
    reason: str | None
    alarms: dict[str, str]  # by hazard, the highest level
    mutes: list[tuple[str, str | None]]  # reason, hazard

    @classmethod
    def of(cls, state: DeviceState, time_s):
        alarms = {a.hazard.name: a.level.label for a, _ in state.alerts[::-1] if a.level > 1}
        mutes = [(each.reason, each.hazard and each.hazard.name) for each in state.mutes]
        return cls(time_s, state.coverage.reason, alarms, mutes)


class Day:
    """Plays inputs one at a time, and keeps each device's replies."""

    def __init__(self, monitor, *streams, until_s=None):
        self.monitor, self.replies = monitor, {device: [] for device in monitor.devices}
        self.events, self.concluded, self.incidents, self.lent = [], [], {}, []
        for each in in_order(*streams):
            self._keep(monitor.step([each], each.received_s))
            if isinstance(each, Fix):
                state = monitor.state(each.device, each.received_s)
                self.replies[each.device].append(Reply.of(state, each.received_s))
        self._keep(monitor.step([], until_s or monitor.now_s))

    def alarms_s(self, device, hazard=None):
        replies = self.replies[device]
        return [r.time_s for r in replies if (hazard in r.alarms if hazard else r.alarms)]

    def reply(self, device, time_s):
        return next(each for each in self.replies[device] if each.time_s >= time_s)

    def hears_in_time(self, device, strike_s, hazard=None):
        """An alarm sounded 3 to 10 s before, and still sounds in the last 3 s."""
        ahead_s = [strike_s - time_s for time_s in self.alarms_s(device, hazard)]
        return any(3 <= s <= 10 for s in ahead_s) and any(0 <= s < 3 for s in ahead_s)

    @property
    def endings(self):
        return [(each.device, each.cause) for each in self.concluded if each.kind == "leave"]

    def _keep(self, output):
        self.events += output.events
        self.concluded += output.concluded
        self.lent += output.lent
        self.incidents |= {each.id: each for each in output.incidents}


def levels(events):
    return [event.level.label for event in events]


def first_time_s(events, level):
    return next(event.time_s for event in events if event.level.label == level)
