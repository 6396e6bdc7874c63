"""Properties that look like settings but are not. Whoever wrote one may be counting on it."""

import re
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from functools import lru_cache

# Ours, misspelt, cut short by a shapefile, or given to something that does not take them.
_OURS = ("appliesto", "carriedby", "hazardtype", "machinetype", "schedule", "sensitivity")
_SURE_WORD = re.compile(r"expir\w*|until|limits?|headroom|clearance|schedule\w*")
_SETTING_WORD = re.compile(
    r"valid\w*|starts?|begins?|ends?|deadline|duration|ttl|(time)?span|hours|days"
    r"|(in)?active|enabled?|disabled?"
    r"|max(imum)?|min(imum)?|threshold|(max|min)?(speed|height|width|weight)(limit)?"
    r"|radius|diameter|buffer|margin|distance|setback|standoff|swing|antenna"
    r"|sensitivity|severity|priority|warn\w*|alarms?|alerts?|muted?|silent|permit(s|ted)?"
    r"|exempt\w*|allowed|applies|shields"
)
_UNIT = re.compile(r"m|cm|mm|ft|feet|met(re|er)s|kmh|kph|mph|mps|sec(ond)?s|minutes|deg|kg|kv")
# How a shape is drawn, where it lies, what a GIS measured of it, and who edited it.
_GIS_WORD = re.compile(
    r"stroke|fill|marker|icon|label|font|text|symbol|style|colou?r|opacity|outline|zoom|scale"
    r"|shape|geom(etry)?|area|perimeter|ele(v|vation)?|alt(itude)?|accuracy"
    r"|[xyz]|lat(itude)?|lon(gitude)?|lng|easting|northing|created|edited|updated|modified"
)


def stray_settings(
    properties: Mapping[str, object], applied: Collection[str] = (), of_machine: bool = False
) -> list[str]:
    """The names, as given, of those that have a value and are not among the `applied`."""
    return [
        name
        for name, value in properties.items()
        if name.lower() not in applied
        and _has_value(value)
        and looks_like_setting(name, of_machine)
    ]


@lru_cache(maxsize=256)  # each feature of a file has the same names
def looks_like_setting(name: str, of_machine: bool = False) -> bool:
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:100]).lower())
    # A GIS works out the length of a shape, but only a person gives a machine's.
    if any(map(_SURE_WORD.fullmatch, words)) or (of_machine and "length" in words):
        return True
    if not words or any(map(_GIS_WORD.fullmatch, words)) or words == ["line", "width"]:
        return False
    return bool(
        any(map(_SETTING_WORD.fullmatch, words))
        or (len(words) > 1 and _UNIT.fullmatch(words[-1]))
        or get_close_matches("".join(words), _OURS, cutoff=0.85)
    )


def not_applied(name: str, places: Collection[str] = ()) -> str:
    """What the user is told. `places` are the hazards or lines that have the property."""
    named = list(dict.fromkeys(places))
    where = ", ".join(named[:3]) + (f" and {len(named) - 3} more" if len(named) > 3 else "")
    # JSON can spell half a character, which a reply could not carry.
    name = name.encode(errors="replace").decode()
    return f"{name} is not applied" + (f" to {where}" if where else "")


def _has_value(value: object) -> bool:
    return value not in (None, "", [], ()) and value == value  # not NaN
