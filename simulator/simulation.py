"""Runs a scenario: true paths, the fixes that phones would report, and the hazards."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from banksman.core.errors import blaming
from banksman.core.geometry.arrays import Points
from banksman.core.geometry.frame import FLOOR, SiteFrame, compass_bearing_deg
from banksman.core.geometry.geojson import Geometry
from banksman.core.playback import Progress
from banksman.core.site.hazard_spec import (
    AreaSpec,
    HazardSpec,
    parse_area,
    parse_feature,
    to_feature,
)
from banksman.core.site.hazards import DEFAULT_RADIUS_M
from banksman.core.tracking.fixes import ACCURACY_PER_SIGMA
from banksman.formats.actions import write_actions
from banksman.formats.clock import Clock
from banksman.formats.csv_output import as_text, replacing
from banksman.formats.named_rules import NamedRules
from banksman.formats.tracks import Tracks, in_order
from banksman.simulator import floors, gps
from banksman.simulator.actions import actions_of, with_rides
from banksman.simulator.machines import attitude, drive
from banksman.simulator.motion import white_noise
from banksman.simulator.scenario import FixedHazard, Floor, Gps, Scenario, Shape, as_points
from banksman.simulator.ways import Ways
from banksman.simulator.workers import Surroundings, Worker

_MOTION, _GPS = range(2)
_SIGNALS = ["facing", "reversing"]


class Simulation(NamedTuple):
    tracks: Tracks
    truth: Tracks
    hazards: list[HazardSpec]
    rules: NamedRules

    def write(self, folder: Path) -> None:
        for name, tracks, columns in [
            (
                "tracks.csv",
                self.tracks,
                ["accuracy", "speed", "bearing", "kind", "delay", *_SIGNALS],
            ),
            ("truth.csv", self.truth, ["kind", *_SIGNALS]),
        ]:
            fixes = tracks.fixes
            names = {track: as_text(track) for track in fixes["track"].unique()}
            delay_s = (fixes["received"] - fixes["t"]).round(3)
            table = fixes.assign(track=fixes["track"].map(names), delay=delay_s)
            with replacing(folder / name) as stream:
                table = table.assign(**{k: fixes[v] for k, v in tracks.coordinates.items()})
                table = table[["track", "t", *tracks.coordinates, *columns]]
                table.dropna(axis=1, how="all").to_csv(stream, index=False)
        areas = [each for each in self.rules.areas if each.kind != "obstacle"]
        shapes: dict[str, Sequence[HazardSpec | AreaSpec]] = {
            "hazards": self.hazards,
            "obstacles": self.tracks.obstacles,
            "areas": areas,
        }
        for name, specs in shapes.items():
            if specs or name == "hazards":
                features = {"type": "FeatureCollection", "features": list(map(to_feature, specs))}
                with replacing(folder / f"{name}.geojson") as stream:
                    json.dump(features, stream, indent=1)
        # A shortened run may end before someone's shift begins.
        present = {"", *self.truth.fixes["track"].unique()}
        if actions := [each for each in self.rules.actions if each.track in present]:
            write_actions(folder / "actions.csv", actions)


def simulate(scenario: Scenario, progress: Progress = int) -> Simulation:
    """`progress` is told of each device's path, and then of its fixes."""
    if scenario.floor:
        return _simulate_floor(scenario, scenario.floor)
    frame = SiteFrame(scenario.lat, scenario.lon)
    fixed = [_fixed_spec(hazard, frame) for hazard in scenario.hazards]
    machines, carried = {}, []
    progress(sum(crew.count for crew in scenario.workers if crew.operates))
    for fleet in scenario.machines:
        for member, name in enumerate(fleet.names):
            machines[name] = drive(
                fleet, member, scenario.duration_s, _rng(scenario, name, _MOTION)
            )
            progress(1)
            sizes = {key: getattr(fleet, key) for key in ("radius_m", "buffer_m", "applies_to")}
            sizes |= {"carried_by": name, "machine_type": scenario.machine_types.get(fleet.name)}
            carried.append(_spec(name, None, sizes, frame))
    site = Surroundings(
        scenario.areas,
        Ways(scenario.walkways, [spec.to_hazard(0, frame) for spec in fixed]),
        np.array(list(machines.values())),
        # People give a machine the same room, whatever its zone.
        np.array([DEFAULT_RADIUS_M if spec.body() else spec.radius_m for spec in carried]),
    )
    workers = {}
    for crew in scenario.workers:
        for name in () if crew.operates else crew.names:
            worker = Worker(crew, site, _rng(scenario, name, _MOTION))
            own = worker.positions(scenario.duration_s)
            workers[name] = with_rides(name, own, scenario, machines)
            progress(1)
    rules = _rules(scenario, frame)
    workers |= {name: machines[machine] for name, machine in scenario.operated.items()}
    untracked = {n for fleet in scenario.machines if not fleet.has_tracker for n in fleet.names}
    shifts_s = {name: crew.shift_s for crew in scenario.workers for name in crew.names}
    true_fixes: list[pd.DataFrame] = []
    fixes: list[pd.DataFrame] = []
    for kind, paths in [("machine", machines), ("worker", workers)]:
        for name, path in paths.items():
            start_s, end_s = shifts_s.get(name) or (0, scenario.duration_s)
            receiver = (kind == "machine" and scenario.machine_gps) or scenario.gps
            observed = _observe(path, receiver, frame, _rng(scenario, name, _GPS))
            true = _table(path, frame)
            if kind == "machine" and scenario.machines_report_facing:
                facing, is_reversing = attitude(path)
                true["facing"] = compass_bearing_deg(facing).round(1)
                true["reversing"] = is_reversing.astype(float)
                observed = observed.join(true[_SIGNALS])
            observed = observed[:0] if name in untracked else observed
            for tables, table in [(true_fixes, true), (fixes, observed)]:
                on_shift = table[(table["t"] >= start_s) & (table["t"] < end_s)]
                tables.append(on_shift.assign(track=name, kind=kind))
            progress(1)
    tracks, truth = (Tracks(in_order(pd.concat(each)), Clock()) for each in (fixes, true_fixes))
    return Simulation(tracks, truth, fixed + carried, rules)


def _simulate_floor(scenario: Scenario, floor: Floor) -> Simulation:
    rules, rng = _rules(scenario, FLOOR), _rng(scenario, "floor", _MOTION)
    obstacles = [area for area in rules.areas if area.kind == "obstacle"]
    pace = floor.rate_hz, round(floor.rate_hz * scenario.duration_s), rng
    walks = [floors.work_the_line(floor.line, *pace)] if floor.line else []
    if floor.crossing:
        shapes = [each.to_area(0, FLOOR).shape for each in obstacles]
        walks += floors.cross_the_hall(floor.crossing, shapes, *pace)

    def seen(noise_m: float) -> Tracks:
        tables = []
        for name, first, path in walks:
            path = (path + noise_m * white_noise(_rng(scenario, name, _GPS), len(path))).round(3)
            time_s = ((first + np.arange(len(path))) / floor.rate_hz).round(3)
            table = _table(path, FLOOR).assign(t=time_s, received=time_s, track=name, kind="worker")
            tables.append(table.assign(accuracy=round(max(ACCURACY_PER_SIGMA * noise_m, 0.01), 3)))
        return Tracks(in_order(pd.concat(tables)), Clock(), on_floor=True, obstacles=obstacles)

    hazards = [_fixed_spec(hazard, FLOOR) for hazard in scenario.hazards]
    return Simulation(seen(floor.noise_m), seen(0.0), hazards, rules)


def _rules(scenario: Scenario, frame: SiteFrame) -> NamedRules:
    areas = []
    for each in scenario.markings:
        given = {key: getattr(each, key) for key in ("name", "kind", "radius_m", "shields_from")}
        with blaming(each.name):
            areas.append(parse_area(_feature(_geometry(each, frame), given), frame.is_floor))
    return NamedRules(areas, actions_of(scenario))


def _rng(scenario: Scenario, name: str, purpose: int) -> np.random.Generator:
    """A stream for each device and purpose, so that adding one device changes no other's luck."""
    return np.random.default_rng([scenario.seed, purpose, *name.encode()])


def _table(path: Points, frame: SiteFrame) -> pd.DataFrame:
    lon, lat = frame.unproject(path)
    time_s = np.arange(len(path), dtype=float)
    return pd.DataFrame({"t": time_s, "received": time_s, "lat": lat.round(7), "lon": lon.round(7)})


def _observe(path: Points, phone: Gps, frame: SiteFrame, rng: np.random.Generator) -> pd.DataFrame:
    fixes = _table(path + gps.position_error(phone, len(path), rng), frame)
    velocity = gps.reported_velocity(phone, path, rng)
    fixes["accuracy"] = gps.reported_accuracy_m(phone, len(path), rng).round(1)
    fixes["speed"] = np.abs(velocity).round(2)
    fixes["bearing"] = compass_bearing_deg(velocity).round(1)
    fixes["received"] = (fixes["t"] + gps.delay_s(phone, len(path), rng)).round(3)
    return fixes[gps.has_fix(phone, len(path), rng)]


def _fixed_spec(hazard: FixedHazard, frame: SiteFrame) -> HazardSpec:
    sizes = {key: getattr(hazard, key) for key in ("radius_m", "buffer_m", "applies_to")}
    return _spec(hazard.name, _geometry(hazard, frame), sizes, frame)


def _geometry(shape: Shape, frame: SiteFrame) -> dict[str, Any]:
    corners = frame.to_coordinates(
        as_points(shape.polygon or shape.corridor or [shape.circle or (0, 0)])
    )
    if shape.polygon:
        return {"type": "Polygon", "coordinates": [[*corners, corners[0]]]}
    if shape.corridor:
        return {"type": "LineString", "coordinates": corners}
    return {"type": "Point", "coordinates": corners[0]}


def _spec(
    name: str, geometry: Geometry | None, properties: dict[str, Any], frame: SiteFrame
) -> HazardSpec:
    with blaming(name):
        return parse_feature(_feature(geometry, properties | {"name": name}), frame.is_floor)


def _feature(geometry: Geometry | None, properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "Feature", "geometry": geometry, "properties": properties}
