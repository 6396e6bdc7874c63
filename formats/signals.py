"""What a machine says of itself beside its position, however a file or a sender spells it.

A value that cannot be read is unknown, and never costs its fix.
"""

import math
from collections.abc import Callable

# What loggers and spreadsheets write in place of a value.
UNKNOWN_WORDS = ["", "nan", "na", "n/a", "#n/a", "null", "none", "-", "\\n"]
# A spreadsheet saves TRUE and FALSE in its own language.
_YES = "true t yes y on =true() wahr vrai verdadero verdadeiro vero waar sant sand tosi prawda"
_NO = "false f no n off =false() falsch faux falso onwaar falskt usann falsk epätosi fałsz"
_FLAGS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)


def _number(text: str) -> float:
    number = float(text.replace(",", ".").replace("−", "-").rstrip("°"))
    if not math.isfinite(number):
        raise ValueError(text)
    return number


def _degrees(text: str) -> float | None:
    """Negative is unknown, as it is for a bearing."""
    degrees = _number(text)
    if degrees > 360:
        raise ValueError(text)
    return degrees if degrees >= 0 else None


def _flag(text: str) -> bool:
    if text in _FLAGS:
        return _FLAGS[text]
    if (number := _number(text)) not in (0, 1):
        raise ValueError(text)
    return number == 1


SIGNALS: dict[str, Callable[[str], float | bool | None]] = {
    "facing": _degrees,
    "reversing": _flag,
    "ignition": _flag,
}


def read_signal(name: str, given: object) -> tuple[float | bool | None, bool]:
    """Its value, or None for unknown, and whether what was given could be read."""
    text = str(given).strip().lower()
    try:
        return None if text in UNKNOWN_WORDS else SIGNALS[name](text), True
    except ValueError:
        return None, False
