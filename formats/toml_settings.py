"""Settings files: experiments and scenarios."""

import tomllib
from pathlib import Path

from banksman.core.errors import InputError, blaming
from banksman.core.validation import Value, convert
from banksman.formats.text import decode, read_bytes


def read_toml(path: Path, wanted: type[Value], **overrides: object) -> Value:
    with blaming(path):
        try:
            return convert(tomllib.loads(decode(read_bytes(path))) | overrides, wanted)
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"not TOML: {error}") from error
