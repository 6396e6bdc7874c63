"""Lists in pages."""

import base64
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Annotated, Any, Generic, TypeVar

import msgspec
from msgspec import Meta, Struct

from banksman.core.errors import InputError

Item = TypeVar("Item")
Moment = Annotated[datetime, Meta(tz=True)]
Id = Annotated[int, Meta(ge=1, le=999_999_999)]

_FAR_FUTURE_S = 1e10


class Page(Struct, Generic[Item]):
    """`next` is the `cursor` of the next page, or null on the last."""

    items: list[Item]
    next: str | None = None


class Span(Struct, kw_only=True):
    start: Moment | None = None
    end: Moment | None = None

    @property
    def span_s(self) -> tuple[float, float]:
        start_s = self.start.timestamp() if self.start else 0.0
        return start_s, self.end.timestamp() if self.end else _FAR_FUTURE_S

    def __post_init__(self) -> None:
        for name, moment in [("start", self.start), ("end", self.end)]:
            if moment and not 1971 <= moment.year <= 2200:
                raise ValueError(f"{name}: must be between the years 1971 and 2200")


class Paging(Span, kw_only=True):
    limit: Annotated[int, Meta(ge=1, le=1000)] = 100
    cursor: str | None = None
    next: str | None = None  # the same as `cursor`, under the name that the reply gives it

    def position(self, wanted: Any) -> Any:
        cursor = self.cursor or self.next
        try:
            return (
                msgspec.json.decode(base64.urlsafe_b64decode(cursor + "=="), type=wanted)
                if cursor
                else None
            )
        except ValueError as error:
            raise InputError("cursor: must be the `next` of an earlier page") from error

    def page(self, found: Sequence[Item], position_of: Callable[[Item], object]) -> Page[Item]:
        """`found` holds one more than the limit if there is another page."""
        items = list(found[: self.limit])
        if len(found) <= self.limit:
            return Page(items)
        position = msgspec.json.encode(position_of(items[-1]))
        return Page(items, base64.urlsafe_b64encode(position).decode().rstrip("="))
