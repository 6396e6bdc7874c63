"""Positions as users read them: `lat` and `lon` on the map, `x` and `y` on a floor."""

from collections.abc import Iterable
from typing import Annotated, Any, Self

from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import asdict

from banksman.core.geometry.frame import LOCAL, WGS84, Crs

_OnTheMap = Annotated[float, Meta(description="WGS84 degrees. Only for a site on the map.")]
_OnAFloor = Annotated[float, Meta(description="Metres. Only for a floor.")]
_AXIS_NAMES: dict[Crs, dict[str, str]] = {
    WGS84: {"x": "lon", "y": "lat"},
    LOCAL: {"x": "x", "y": "y"},
}


def titled(columns: Iterable[str], crs: Crs) -> list[str]:
    return [_AXIS_NAMES[crs].get(name, name) for name in columns]


class Located(Struct, kw_only=True):
    """A reply with one pair or the other."""

    lat: _OnTheMap | UnsetType = UNSET
    lon: _OnTheMap | UnsetType = UNSET
    x: _OnAFloor | UnsetType = UNSET
    y: _OnAFloor | UnsetType = UNSET

    @classmethod
    def at(cls, crs: Crs, x: float, y: float, **fields: Any) -> Self:
        names = _AXIS_NAMES[crs]
        return cls(**{names["x"]: x, names["y"]: y}, **fields)

    @classmethod
    def of(cls, crs: Crs, record: Struct, **replaced: Any) -> Self:
        """From a stored record with `x`, `y` and the reply's other fields."""
        return cls.at(crs, **asdict(record) | replaced)
