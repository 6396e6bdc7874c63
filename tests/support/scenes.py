"""Small made-up sites for the engine, in metres."""

import shapely

from banksman.core.monitor import Engine
from banksman.core.site.hazards import Hazard
from banksman.core.tracking.fixes import Fix
from banksman.ml.forecasters.catalogue import DEFAULT_MODEL, by_name

WORKER, MACHINE, OTHER = 1, 2, 3
KINDS = {WORKER: "worker", MACHINE: "machine", OTHER: "machine"}
CIRCLE = Hazard(1, "pit")
CARRIED = Hazard(2, "dumper", carrier=MACHINE)


def engine_with(*hazards, model=DEFAULT_MODEL, **options):
    forecaster = by_name(model) if isinstance(model, str) else model
    return Engine(forecaster, KINDS, hazards, **options)


def box(west, south, east, north, **options):
    return Hazard(1, "box", shapely.box(west, south, east, north), radius_m=0.0, **options)


def fix(device, time_s, position, **measured):
    return Fix(device, time_s, time_s, complex(position), **measured)


def moving(device, start, velocity, seconds, first_s=0.0, every_s=1, **measured):
    return [
        fix(device, first_s + t, start + velocity * t, **measured)
        for t in range(0, seconds, every_s)
    ]


def heartbeats(device, first_s, seconds):
    return [Fix(device, first_s + t) for t in range(seconds)]


def in_order(*streams):
    return sorted((each for stream in streams for each in stream), key=lambda r: r.received_s)


def run(engine, *streams, until_s=None):
    reports = in_order(*streams)
    return engine.step(reports, until_s or reports[-1].received_s).events


def levels(events):
    return [event.level.label for event in events]


def first_time_s(events, level):
    return next(event.time_s for event in events if event.level.label == level)
