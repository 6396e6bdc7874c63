"""A spatial index that pairs each device with the hazards it might meet."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import shapely

from banksman.core.device import Device
from banksman.core.site.hazards import Hazard
from banksman.core.site.zones import Zones
from banksman.core.tracking.fixes import Fix, Kind
from banksman.core.tracking.forecasts import (
    MOVING_MPS,
    PROJECT_FOR_S,
    Box,
    ForecastMaker,
    TrackForecast,
)
from banksman.core.tracking.tracks import Step

_CELL_M = 100.0
# A machine that falls silent while moving could be anywhere within this of its last fix.
MAX_GROWTH_M = 30.0
# A body is swept faster, and round more bends, than its best forecast.
_SWEPT_BEYOND_M = 8.0

Cell = tuple[int, int]


class Pair(NamedTuple):
    """A device and a hazard to assess, and the time at which their positions are compared."""

    zone: int
    subject: TrackForecast
    carrier: TrackForecast | None
    time_s: float
    now_s: float
    # The fix that prompted the pair; None for a heartbeat.
    prompt: TrackForecast | None

    @property
    def error_m2(self) -> float:
        """The variance of the measured gap between the two parties."""
        carrier_m2 = self.carrier.position_variance_m2 if self.carrier else 0.0
        return self.subject.position_variance_m2 + carrier_m2


class _Grid:
    """Moving things, each filed under every cell that its box touches."""

    def __init__(self) -> None:
        self._members: defaultdict[Cell, set[int]] = defaultdict(set)
        self._cells: dict[int, tuple[Cell, ...]] = {}

    def place(self, member: int, cells: tuple[Cell, ...]) -> None:
        before = self._cells.get(member, ())
        if before == cells:
            return
        for cell in before:
            self._members[cell].discard(member)
            if not self._members[cell]:
                del self._members[cell]
        for cell in cells:
            self._members[cell].add(member)
        self._cells[member] = cells

    def within(self, cells: tuple[Cell, ...]) -> list[int]:
        found: set[int] = set()
        for cell in cells:
            found.update(self._members.get(cell, ()))
        return sorted(found) if found else []


class Proximity:
    def __init__(self, zones: Zones, devices: Mapping[int, Device]) -> None:
        self._hazards = zones.hazards
        self._devices, self._bodies = devices, zones.bodies
        self._fixed = [zone for zone, hazard in enumerate(self._hazards) if hazard.carrier is None]
        self._fixed_boxes = {
            zone: _grown(self._hazards[zone].core.bounds, self._hazards[zone].outer_radius_m)
            for zone in self._fixed
        }
        self._tree = shapely.STRtree([shapely.box(*box) for box in self._fixed_boxes.values()])
        self._fixed_within = lru_cache(maxsize=20_000)(self._find_fixed)
        self._carried: dict[int, list[int]] = {}
        for zone, hazard in enumerate(self._hazards):
            if hazard.carrier is not None:
                self._carried.setdefault(hazard.carrier, []).append(zone)
        self._off_duty: set[int] = set()
        self._subjects, self._carried_zones = _Grid(), _Grid()
        self._carried_boxes: dict[int, tuple[TrackForecast, Box, Box]] = {}
        # By machine: where it may have been left, while its operator's phone is elsewhere.
        self._left_at: dict[int, tuple[Fix, TrackForecast]] = {}

    def place_subject(self, forecast: TrackForecast) -> None:
        self._subjects.place(forecast.device, _cells(forecast.box))

    def withdraw_subject(self, device: int) -> None:
        """A lost device is no longer warned. What it carries stays a hazard."""
        self._subjects.place(device, ())

    def withdraw_hazards(self, device: int) -> None:
        for zone in self._carried.get(device, ()):
            self._carried_zones.place(zone, ())

    def follow_schedules(self, now_s: float) -> None:
        self._off_duty = {
            zone
            for zone, hazard in enumerate(self._hazards)
            if hazard.schedule and not hazard.schedule.covers(now_s)
        }

    def place_hazards(self, forecast: TrackForecast) -> None:
        for zone in self._carried.get(forecast.device, ()):
            hazard = self._hazards[zone]
            box = _grown(
                forecast.box, hazard.outer_radius_m + (_SWEPT_BEYOND_M if hazard.body else 0)
            )
            silent_box = _grown(box, MAX_GROWTH_M) if forecast.speed_mps >= MOVING_MPS else box
            self._carried_boxes[zone] = forecast, box, silent_box
            self._carried_zones.place(zone, _cells(silent_box))

    def place_where_left(self, machine: int, fix: Fix | None, maker: ForecastMaker) -> None:
        if fix is None:
            self._left_at.pop(machine, None)
        elif machine not in self._left_at or self._left_at[machine][0] is not fix:
            still = fix._replace(device=machine, speed_mps=0.0)
            step = Step(still, self._devices[machine].profile, 0.0, 0j, fix.time_s)
            self._left_at[machine] = fix, maker.standing(step)

    def pairs(self, forecast: TrackForecast, now_s: float, is_fresh: bool) -> Iterator[Pair]:
        """The hazards near a device and, for a machine's fix, the devices near its hazards."""
        device, kind, box = forecast.device, forecast.step.profile.kind, forecast.box
        prompt = forecast if is_fresh else None
        time_s = forecast.time_s if is_fresh else max(now_s, forecast.time_s)
        if device in self._bodies:
            box = _grown(box, self._bodies[device].reach_m)
        cells = _cells(box)
        west, south, east, north = box
        for zone, (low_x, low_y, high_x, high_y) in self._fixed_within(cells):
            # Written out, since this is the commonest test of all.
            is_near = west <= high_x and low_x <= east and south <= high_y and low_y <= north
            if is_near and self._applies(zone, kind):
                yield Pair(zone, forecast, None, time_s, now_s, prompt)
        if not self._carried:
            return
        left = self._left_nearer(forecast) if self._left_at else {}
        for zone, carrier in left.items():
            yield Pair(zone, forecast, carrier, time_s, now_s, prompt)
        for zone in self._carried_zones.within(cells):
            carrier, heard_box, silent_box = self._carried_boxes[zone]
            is_silent = time_s - carrier.time_s > PROJECT_FOR_S
            if (
                _overlap(box, silent_box if is_silent else heard_box)
                and carrier.device != device
                and zone not in left
                and self._applies(zone, kind)
            ):
                yield Pair(zone, forecast, carrier, max(time_s, carrier.time_s), now_s, prompt)
        if is_fresh and device in self._carried:
            yield from self._approached_by(forecast, now_s)

    def _approached_by(self, carrier: TrackForecast, now_s: float) -> Iterator[Pair]:
        for zone in self._carried[carrier.device]:
            _, box, _ = self._carried_boxes[zone]
            for device in self._subjects.within(_cells(box)):
                subject = self._devices[device].forecast
                if (
                    subject
                    and _overlap(subject.box, box)
                    and subject is not carrier
                    and not (self._left_at and zone in self._left_nearer(subject))
                    and self._applies(zone, subject.step.profile.kind)
                ):
                    time_s = max(subject.time_s, carrier.time_s)
                    yield Pair(zone, subject, carrier, time_s, now_s, carrier)

    def _left_nearer(self, subject: TrackForecast) -> dict[int, TrackForecast]:
        """Of a machine's two possible places, someone is judged against the more dangerous."""
        nearer = {}
        for machine, (_, left) in self._left_at.items():
            moving = self._devices[machine].forecast
            for zone in self._carried.get(machine, ()) if machine != subject.device else ():
                hazard = self._hazards[zone]
                if (
                    _overlap(subject.box, _grown(left.box, hazard.outer_radius_m))
                    and self._applies(zone, subject.step.profile.kind)
                    and (
                        moving is None
                        or _nearness(subject, left, hazard) < _nearness(subject, moving, hazard)
                    )
                ):
                    nearer[zone] = left
        return nearer

    def _applies(self, zone: int, kind: Kind) -> bool:
        return zone not in self._off_duty and self._hazards[zone].concerns(kind)

    def _find_fixed(self, cells: tuple[Cell, ...]) -> list[tuple[int, Box]]:
        (west, south), (east, north) = cells[0], cells[-1]
        area = shapely.box(*(_CELL_M * edge for edge in (west, south, east + 1, north + 1)))
        # The box of a long corridor takes in much that is nowhere near it.
        return [
            (zone, self._fixed_boxes[zone])
            for zone in sorted(self._fixed[found] for found in self._tree.query(area))
            if area.distance(self._hazards[zone].core) <= self._hazards[zone].outer_radius_m
        ]


def _nearness(subject: TrackForecast, carrier: TrackForecast, hazard: Hazard) -> tuple[bool, float]:
    """Least for a zone that the subject is in already, and then for the closest approach."""
    gaps_m = [abs(a - b) for a, b in zip(subject.best_path, carrier.best_path, strict=True)]
    return gaps_m[0] > hazard.reach_m, min(gaps_m)


def _cells(box: Box) -> tuple[Cell, ...]:
    west, south, east, north = box
    return _cell_block(west // _CELL_M, south // _CELL_M, east // _CELL_M, north // _CELL_M)


@lru_cache(maxsize=20_000)
def _cell_block(west: float, south: float, east: float, north: float) -> tuple[Cell, ...]:
    return tuple(product(range(int(west), int(east) + 1), range(int(south), int(north) + 1)))


def _grown(box: Box, by_m: float) -> Box:
    return box[0] - by_m, box[1] - by_m, box[2] + by_m, box[3] + by_m


def _overlap(a: Box, b: Box) -> bool:
    return a[0] <= b[2] and b[0] <= a[2] and a[1] <= b[3] and b[1] <= a[3]
