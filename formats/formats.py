"""Tells a file's format from its first characters, since apps name their files as they please."""

import re
from typing import Literal

Format = Literal["xml", "json", "trajnet", "eth-ucy", "nmea", "csv"]


def format_of(content: bytes) -> Format:
    # Dropping the zeros of UTF-16, and any byte-order mark, leaves plain ASCII to look at.
    start = content[:2000].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if start.startswith((b"<", b"PK\x03\x04")):
        return "xml"
    if re.match(rb'{\s*"(scene|track)"\s*:\s*{', start):
        return "trajnet"
    if start.startswith((b"{", b"[")):
        return "json"
    has_header = re.search(rb"(?i)\b(x|lat)", start)
    if not has_header and re.search(rb"(?m)^([\d.,eE+-]+[ \t]+){3}[\d.,eE+-]+\s*$", start):
        return "eth-ucy"
    return "nmea" if re.search(rb"\$[A-Z]{5},", start) else "csv"
