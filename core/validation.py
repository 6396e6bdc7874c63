"""Typed values from untrusted ones, with errors that name the field and the cause."""

import re
from typing import Annotated, TypeVar

import msgspec

from banksman.core.errors import InputError

Value = TypeVar("Value")

_NAME_PATTERN = r"\A(?=.*\S)[^\x00-\x1f\x7f\ud800-\udfff]*\Z"
Name = Annotated[str, msgspec.Meta(max_length=120, pattern=_NAME_PATTERN)]
Note = Annotated[str, msgspec.Meta(max_length=2000, pattern=r"\A[^\x00\ud800-\udfff]*\Z")]
Latitude = Annotated[float, msgspec.Meta(ge=-90, le=90)]
Longitude = Annotated[float, msgspec.Meta(ge=-180, le=180)]


def convert(given: object, wanted: type[Value]) -> Value:
    """Numbers may come as text, as they do from forms and spreadsheets."""
    try:
        return msgspec.convert(given, wanted, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(describe(error)) from error


def describe(error: msgspec.ValidationError) -> str:
    """`field: cause`."""
    cause, _, path = str(error).partition(" - at `$")
    field = path.strip("`.")
    if named := re.fullmatch(r"Object (missing required|contains unknown) field `(.*)`", cause):
        field = f"{field}.{named[2]}".lstrip(".")
        cause = "is missing" if named[1].startswith("missing") else "is not a known field"
    elif repr(_NAME_PATTERN) in cause:
        cause = "must be one line of text, not blank"
    cause = (
        cause.replace("`", "").replace("Expected", "expected").replace("Invalid enum", "unknown")
    )
    return f"{field}: {cause}" if field else cause
