"""NMEA 0183 logs."""

import logging
from collections.abc import Iterator

import pynmea2

from banksman.core.errors import InputError
from banksman.formats.xml_formats import Row

_log = logging.getLogger(__name__)
_MPS_PER_KNOT = 1852 / 3600


def nmea_rows(text: str) -> Iterator[Row]:
    """From RMC sentences, the only usual ones that carry a date. Serial lines garble a few."""
    damaged, found = [], False
    for number, line in enumerate(text.splitlines(), 1):
        sentence = line[line.find("$") :]
        if sentence[3:6] != "RMC":
            continue
        try:
            # Android's logger puts its own time stamp after the checksum.
            fix = pynmea2.parse(
                sentence[: sentence.index("*") + 3] if "*" in sentence else sentence
            )
            if fix.status != "A":
                continue
            speed_mps = fix.spd_over_grnd and fix.spd_over_grnd * _MPS_PER_KNOT
            row = {"t": fix.datetime.isoformat(), "lat": fix.latitude, "lon": fix.longitude}
        except (ValueError, TypeError, AttributeError):
            damaged.append(number)
            continue
        found = True
        yield row | {"line": number, "speed": speed_mps, "bearing": fix.true_course}
    if damaged:
        _log.warning(
            "Left out %d damaged sentences, the first on line %d", len(damaged), damaged[0]
        )
    if not found:
        raise InputError("has no valid RMC sentence; the others carry no date")
