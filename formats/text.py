"""Text from the files that users bring."""

import gzip
import unicodedata
import zlib
from pathlib import Path

import charset_normalizer

from banksman.core.errors import InputError

# In order of belief: on a short file, the library can rank Windows-1252 above valid UTF-8.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if its name ends in .gz."""
    try:
        content = path.read_bytes()
        return gzip.decompress(content) if path.suffix.lower() == ".gz" else content
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot be read: {error}") from error


def decode(content: bytes) -> str:
    """Text as editors and spreadsheets save it: UTF-8, UTF-16 or Windows-1252."""
    matches = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=1.0)
    match = min(matches, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
    if match is None:
        raise InputError("is not text: save it as UTF-8")
    return unicodedata.normalize("NFC", str(match))
