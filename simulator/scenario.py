"""The scenario file. Places are [east, north] in metres from the site's origin."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct, field

from banksman.core.errors import InputError, blaming
from banksman.core.geometry.arrays import Points, from_xy
from banksman.core.site.bodies import MachineType
from banksman.core.site.hazards import AppliesTo
from banksman.core.site.rules import AreaKind, Shield
from banksman.core.validation import Latitude, Longitude, Name, convert
from banksman.formats.named_rules import NamedAction, Names, Verb
from banksman.formats.toml_settings import read_toml

_BUILT_IN = Path(__file__).parent / "scenarios"
MAX_FIXES = 20_000_000

Metres = Annotated[float, Meta(ge=-5000, le=5000)]
Spot = tuple[Metres, Metres]
Corners = Annotated[list[Spot], Meta(min_length=2)]
Share = Annotated[float, Meta(ge=0, le=1)]
Amount = Annotated[float, Meta(ge=0, le=3600)]
Count = Annotated[int, Meta(ge=1, le=5000)]


class Strict(Struct, forbid_unknown_fields=True, kw_only=True):
    pass


class Gps(Strict):
    mean_error_m: Amount = 4.0
    correlation_s: Annotated[float, Meta(ge=1)] = 35.0
    jumps_per_hour: Amount = 45.0
    dropouts_per_hour: Amount = 6.0
    dropout_s: Annotated[float, Meta(ge=1)] = 4.0
    delay_s: Amount = 0.2


class Area(Strict):
    at: Spot
    radius_m: Amount = 4.0


class Shape(Strict):
    name: Name
    circle: Spot | None = None
    polygon: Annotated[list[Spot], Meta(min_length=3)] | None = None
    corridor: Corners | None = None
    radius_m: float | None = None

    def __post_init__(self) -> None:
        if [self.circle, self.polygon, self.corridor].count(None) != 2:
            raise ValueError("needs one of circle, polygon and corridor")


class FixedHazard(Shape, kw_only=True):
    buffer_m: float | None = None
    applies_to: AppliesTo = "people"


class Marking(Shape, kw_only=True):
    """A walkway, rest area, intersection or obstacle, as a supervisor would mark it."""

    kind: AreaKind
    shields_from: Shield | None = None


class Group(Strict):
    name: Name
    count: Count = 1

    @property
    def names(self) -> list[str]:
        numbered = [f"{self.name}-{number}" for number in range(1, self.count + 1)]
        return numbered if self.count > 1 else [self.name]


class Crew(Group):
    """Workers who go between `areas`, take one set `walk`, or operate a fleet's machines."""

    areas: list[str] = []
    walk: Corners | None = None
    still_share: Annotated[float, Meta(ge=0, le=0.99)] = 0.7
    caution: tuple[Share, Share] = (0.0, 1.0)
    operates: str | None = None
    # The hazards and fleets whose alerts are not sounded for them.
    permitted: list[str] = []
    shift_s: tuple[int, int] | None = None
    # Where they arrive, and take their breaks.
    base: str | None = None
    breaks_s: list[tuple[int, int]] = []

    def __post_init__(self) -> None:
        if sum(map(bool, [self.areas, self.walk, self.operates])) != 1:
            raise ValueError("needs one of areas, walk and operates")
        if self.shift_s and not 0 <= self.shift_s[0] < self.shift_s[1]:
            raise ValueError("shift_s: must run forwards")


class Fleet(Group, kw_only=True):
    route: Corners
    pattern: Literal["shuttle", "loop"] = "shuttle"
    speed_mps: Annotated[float, Meta(ge=0.1, le=30)] = 3.0
    stop_s: tuple[Amount, Amount] = (5.0, 30.0)
    reverse_m: Amount = 0.0
    # Without one, only an operator's phone shows where it is.
    has_tracker: bool = True
    radius_m: float | None = None
    buffer_m: float | None = None
    applies_to: AppliesTo | None = None


class ScenarioAction(Strict):
    """As in a file of actions. `walk_off` is getting out of a machine without scanning out."""

    t: Annotated[float, Meta(ge=0)]
    action: Verb | Literal["walk_off"]
    track: str = ""
    target: str = ""
    minutes: Annotated[float, Meta(gt=0, le=60)] = 15.0

    def named(self) -> NamedAction:
        verb: Verb = "leave" if self.action == "walk_off" else self.action
        return NamedAction(
            t=self.t, action=verb, track=self.track, target=self.target, minutes=self.minutes
        )


class Line(Strict):
    """One worker who goes round the benches of an assembly line."""

    benches: Corners
    speed_mps: Annotated[float, Meta(ge=0.1, le=3)] = 1.0
    stop_s: Amount = 2.0
    timing_spread: Share = 0.05


class Crossing(Strict):
    """Groups who start on a ring around the origin, and walk to its far side."""

    workers: Annotated[int, Meta(ge=1, le=100)] = 5
    ring_m: Annotated[float, Meta(ge=1, le=100)] = 4.2
    speed_mps: Annotated[float, Meta(ge=0.1, le=3)] = 1.0


class Floor(Strict):
    """A precise feed in x and y, in the place of phones."""

    rate_hz: Annotated[float, Meta(ge=1, le=25)] = 10.0
    noise_m: Share = 0.05
    line: Line | None = None
    crossing: Crossing | None = None

    def __post_init__(self) -> None:
        if not (self.line or self.crossing):
            raise ValueError("needs a line or a crossing")


class Scenario(Strict):
    name: Name
    duration_s: Annotated[int, Meta(ge=1)]
    seed: Annotated[int, Meta(ge=0)] = 0
    lat: Latitude = 52.0
    lon: Longitude = 5.0
    gps: Gps = field(default_factory=Gps)
    machine_gps: Gps | None = None
    # By fleet. Those with a type have its body.
    machine_types: dict[str, MachineType] = {}
    machines_report_facing: bool = False
    areas: dict[str, Area] = {}
    walkways: list[Corners] = []
    hazards: list[FixedHazard] = []
    markings: list[Marking] = []
    workers: list[Crew] = []
    machines: list[Fleet] = []
    actions: list[ScenarioAction] = []
    floor: Floor | None = None

    def __post_init__(self) -> None:
        if self.floor is None:
            self._check_crews()
            self._check_actions()
        elif self.workers or self.machines or self.actions:
            raise ValueError("floor: it has a line or a crossing, not workers, machines or actions")
        elif self.floor.rate_hz * self.duration_s > MAX_FIXES / 100:
            raise ValueError(f"duration_s: a floor has at most {MAX_FIXES // 100:,} instants")

    @property
    def operated(self) -> dict[str, str]:
        """By worker, the machine that they operate for their whole shift."""
        fleets = {fleet.name: fleet.names for fleet in self.machines}
        return {
            name: machine
            for crew in self.workers
            for name, machine in zip(crew.names, fleets.get(crew.operates or "", []), strict=False)
        }

    def _check_actions(self) -> None:
        names = Names(
            workers={name for crew in self.workers for name in crew.names},
            machines={name for fleet in self.machines for name in fleet.names},
            hazards={each.name for each in self.hazards},
            areas={each.name for each in self.markings},
        )
        for number, each in enumerate(self.actions):
            if fault := names.fault_in(each.named()):
                raise ValueError(f"actions[{number}].{fault}")
        operated = {
            *self.operated.values(),
            *(a.target for a in self.actions if a.action == "operate"),
        }
        for fleet in self.machines:
            if not (fleet.has_tracker or operated.issuperset(fleet.names)):
                raise ValueError(f"machines.has_tracker: nobody operates every {fleet.name!r}")

    def _check_crews(self) -> None:
        if unknown := {
            name for crew in self.workers for name in [*crew.areas, crew.base] if name
        } - set(self.areas):
            raise ValueError(f"workers.areas: there is no area called {min(unknown)!r}")
        fleets = {fleet.name: fleet.count for fleet in self.machines}
        if unknown := set(self.machine_types) - set(fleets):
            raise ValueError(f"machine_types: there is no fleet called {min(unknown)!r}")
        for crew in self.workers:
            if crew.operates and fleets.get(crew.operates, 0) < crew.count:
                raise ValueError(
                    f"workers.operates: no fleet {crew.operates!r} has {crew.count} machines"
                )
            if unknown := set(crew.permitted) - {*fleets, *(each.name for each in self.hazards)}:
                raise ValueError(f"workers.permitted: nothing is called {min(unknown)!r}")
        names = [name for group in (*self.workers, *self.machines) for name in group.names]
        if not names or len(set(names)) < len(names):
            raise ValueError("needs workers or machines, each with a name of its own")
        if len(names) * self.duration_s > MAX_FIXES:
            raise ValueError(f"duration_s: that makes more than {MAX_FIXES:,} fixes")


def as_points(spots: Sequence[Spot]) -> Points:
    return from_xy(np.array(spots, float))


def built_in_names() -> list[str]:
    return sorted(path.stem for path in _BUILT_IN.glob("*.toml"))


def load_scenario(name_or_file: str, **overrides: int | None) -> Scenario:
    path = Path(name_or_file)
    if name_or_file in built_in_names():
        path = _BUILT_IN / f"{name_or_file}.toml"
    if not path.exists():
        names = ", ".join(built_in_names())
        raise InputError(f"{name_or_file!r} is neither a scenario file nor one of {names}")
    given = _settings(path) | {key: value for key, value in overrides.items() if value is not None}
    with blaming(path):
        return convert(given, Scenario)


def _settings(path: Path) -> dict[str, Any]:
    own: dict[str, Any] = read_toml(path, dict)
    if (base := own.pop("based_on", None)) is None:
        return own
    if base not in built_in_names():
        raise InputError(f"{path}: based_on: must be one of {', '.join(built_in_names())}")
    return _settings(_BUILT_IN / f"{base}.toml") | own
