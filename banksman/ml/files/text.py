"""Text from the files that users bring."""

import gzip
import unicodedata
import zlib
from pathlib import Path

import charset_normalizer

from banksman.ml.errors import InputError


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if its name ends in .gz."""
    try:
        content = path.read_bytes()
        return gzip.decompress(content) if path.suffix.lower() == ".gz" else content
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot be read: {error}") from error


def decode(content: bytes) -> str:
    """Text as editors and spreadsheets save it: UTF-8, UTF-16 or Windows-1252."""
    match = charset_normalizer.from_bytes(
        content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0
    ).best()
    if match is None:
        raise InputError("is not text: save it as UTF-8")
    return unicodedata.normalize("NFC", str(match))
