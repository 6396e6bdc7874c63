"""A floor's x and y are stored as `lon` and `lat`. Users get them under their own names."""

from collections.abc import Sequence
from typing import Any

import msgspec

from banksman.server.storage.sites import Site

_ON_A_FLOOR = {"lon": "x", "lat": "y"}


def titled(columns: Sequence[str], site: Site) -> Sequence[str]:
    return [_ON_A_FLOOR.get(name, name) for name in columns] if site.is_floor else columns


def in_site_terms(reply: Any, site: Site | None) -> Any:
    return _renamed(msgspec.to_builtins(reply)) if site and site.is_floor else reply


def describe_floor_terms(schema: dict[str, Any]) -> None:
    """Say so in the JSON schema of a type that has a position."""
    for stored, shown in _ON_A_FLOOR.items():
        if schema.get("properties", {}).get(stored) == {"type": "number"}:
            told = {"type": "number", "description": f"On a floor, in the place of `{stored}`."}
            schema["properties"][shown] = told
            schema["required"].remove(stored)


def _renamed(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_renamed, value))
    if not isinstance(value, dict):
        return value
    names = _ON_A_FLOOR if isinstance(value.get("lat"), float) else {}
    return {names.get(key, key): _renamed(each) for key, each in value.items()}
