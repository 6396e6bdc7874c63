"""Tracks from files, laid out in metres as a recording for each place."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import tzinfo

import numpy as np
import shapely
from haversine import haversine

from banksman.core.errors import InputError
from banksman.core.geometry.frame import FLOOR, SiteFrame
from banksman.core.recording import Recording
from banksman.core.site.devices import DeviceProfile
from banksman.core.site.hazard_spec import HazardSpec
from banksman.core.site.hazards import Hazard
from banksman.core.site.rules import SiteRules
from banksman.core.tracking.fixes import FIX_COLUMNS
from banksman.formats.named_rules import NO_RULES, NamedRules
from banksman.formats.tracks import Tracks

_log = logging.getLogger(__name__)

# Tracks that start further apart than this get frames of their own, so metres stay true.
_PLACE_KM = 150.0
_FAR_FROM_TRACKS_M = 50_000.0
# A file does not say what sensor a track is from, so its usual accuracy does.
_PRECISE_UNDER_M = 1.0


def lay_out(
    tracks: Tracks,
    specs: Sequence[HazardSpec] = (),
    zone: tzinfo | None = None,
    named: NamedRules = NO_RULES,
) -> list[Recording]:
    """One recording for each place in the tracks. A machine carries the default hazard unless
    one of `specs` is carried by it. One that has an operator needs no track of its own."""
    if not (zone and tracks.on_unix_time) and any(spec.schedule for spec in specs):
        _log.warning("Without dated tracks and a time zone, hazards are in force at all times")
        zone = None
    starts = tracks.fixes.groupby("track", sort=False).first()
    names = list(starts.index)
    accuracy_m = tracks.fixes.groupby("track", sort=False)["accuracy"].median()
    is_precise = ((accuracy_m > 0) & (accuracy_m < _PRECISE_UNDER_M)) | tracks.on_floor
    places: dict[tuple[float, float], dict[int, DeviceProfile]] = {}
    for device, (kind, lat, lon) in enumerate(starts[["kind", "lat", "lon"]].to_numpy()):
        near = (at for at in places if tracks.on_floor or haversine(at, (lat, lon)) < _PLACE_KM)
        profile = DeviceProfile(kind, "precise" if is_precise.iloc[device] else "phone")
        places.setdefault(next(near, (lat, lon)), {})[device] = profile

    machines = list(starts.index[starts["kind"] == "machine"])
    for machine, operator in named.operators.items():
        if machine not in machines and operator in names:
            own = next(each for each in places.values() if names.index(operator) in each)
            own[len(names)] = own[names.index(operator)]._replace(kind="machine")
            names.append(machine)
            machines.append(machine)
    carriers = {str(spec.carried_by) for spec in specs if spec.carried_by is not None}
    if unknown := carriers.difference(machines):
        raise InputError(f"carried_by: no machine's track is called {min(unknown)!r}")
    usual = [HazardSpec(name=m, carried_by=m) for m in machines if m not in carriers]
    specs = [*specs, *(spec.sized(tracks.on_floor) for spec in usual)]

    recordings = []
    for origin, profiles in places.items():
        frame = FLOOR if tracks.on_floor else SiteFrame(*origin)
        rules = SiteRules(areas=[each.to_area(0, frame) for each in tracks.obstacles])
        empty = Recording(
            frame=frame,
            names=names,
            profiles=profiles,
            devices=np.empty(0, int),
            fixes=np.empty(0),
            rules=rules,
        )
        recording = with_fixes_of(empty, tracks)
        hazards = list(_hazards_at(recording, specs, zone))
        recordings.append(named.applied_to(replace(recording, hazards=hazards)))
    placed = {hazard.id for recording in recordings for hazard in recording.hazards}
    if stray := [spec.name for number, spec in enumerate(specs) if number not in placed]:
        message = f"hazard {stray[0]!r} is over 50 km from every track; are lat and lon swapped?"
        if len(stray) == sum(spec.geometry is not None for spec in specs):
            raise InputError(message)
        _log.warning(message)
    return recordings


def _hazards_at(
    recording: Recording, specs: Sequence[HazardSpec], zone: tzinfo | None
) -> Iterator[Hazard]:
    positions = recording.positions()
    east, north = positions.real, positions.imag
    area = shapely.box(east.min(), north.min(), east.max(), north.max())
    devices = {recording.names[device]: device for device in recording.kinds}
    for number, spec in enumerate(specs):
        if spec.carried_by is None:
            hazard = spec.to_hazard(number, recording.frame, zone=zone)
            if area.distance(hazard.core) < _FAR_FROM_TRACKS_M:
                yield hazard
        elif str(spec.carried_by) in devices:
            yield spec.to_hazard(number, recording.frame, devices[str(spec.carried_by)], zone)


def with_fixes_of(recording: Recording, tracks: Tracks) -> Recording:
    """The same place and devices, as another file saw them."""
    devices = tracks.fixes["track"].map({recording.names[each]: each for each in recording.kinds})
    known = devices.notna().to_numpy()
    fixes = tracks.fixes[FIX_COLUMNS].to_numpy(float)
    return replace(recording, devices=devices[known].to_numpy(int), fixes=fixes[known])
