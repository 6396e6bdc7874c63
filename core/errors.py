"""The one error that is the user's to mend."""

import re
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Input that cannot be used. The message names the place and the cause."""

    @property
    def field(self) -> str | None:
        """The field at fault, where the message begins with one."""
        named = re.match(r"([\w.\[\]]+): ", str(self))
        return named[1] if named else None


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """Put the name of a file, line or field in front of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error
