"""Rows as typed values."""

from collections.abc import Iterable
from typing import Any

import msgspec
import sqlalchemy as sa

from banksman.core.validation import Value


class NotFoundError(LookupError):
    """The thing that was asked for does not exist."""


def all_as(result: Iterable[sa.Row[Any]], wanted: type[Value]) -> list[Value]:
    return [msgspec.convert(row._mapping, wanted) for row in result]


def one_as(result: sa.Result[Any], wanted: type[Value], what: str) -> Value:
    found = all_as(result, wanted)
    if not found:
        raise NotFoundError(f"there is no {what}")
    return found[0]
