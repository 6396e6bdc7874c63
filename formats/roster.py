"""A list of workers and machines, as CSV."""

import re
from typing import Any, NamedTuple

from banksman.core.errors import InputError
from banksman.core.site.bodies import Body
from banksman.core.site.stray_settings import looks_like_setting
from banksman.formats.csv_table import CsvTable
from banksman.formats.text import decode

_ALIASES = {
    "name": "name fullname worker workername employee employeename lastname surname",
    "first_name": "firstname givenname forename",
    "kind": "kind",
    "radius_m": "radiusm radius",
    "machine_type": "machinetype planttype vehicletype",
    "length_m": "lengthm length",
    "width_m": "widthm width",
    "swing_m": "swingm swing",
    "antenna_forward_m": "antennaforwardm antennaforward",
}
_IN_METRES = re.compile(r"[\W_](m|metres|meters)\W*$", re.IGNORECASE)


class Roster(NamedTuple):
    # Each row's cells that are not empty, by line number.
    rows: dict[int, dict[str, Any]]
    # Columns that look like settings, but are not read.
    stray_titles: list[str]


def parse_roster(content: bytes) -> Roster:
    table = CsvTable(decode(content), _ALIASES, ["name"])
    # A bare `Length` may be in feet, so a size is read only if its title says metres.
    sizes = [each for each in Body._fields if each in table]
    table.ignore(*(each for each in sizes if not _IN_METRES.search(table.title(each))))
    has_surnames = table.title("name").lower().startswith(("last", "sur"))
    rows = {}
    for chunk in table.chunks():
        for line, row in chunk.to_dict("index").items():
            first_name = row.pop("first_name", "")
            row["name"] = f"{first_name * has_surnames} {row['name']}".strip()
            if not any(map(str.isalnum, row["name"])):
                raise InputError(f"line {line}: name {row['name']!r} has no letter or digit")
            row["kind"] = row.get("kind", "").lower()
            for size in ("radius_m", *Body._fields):
                row[size] = row.get(size, "").replace(",", ".")
            rows[line] = {name: cell for name, cell in row.items() if cell}
    if not rows:
        raise InputError("has a header but no names")
    return Roster(
        rows, [each for each in table.unread_titles() if looks_like_setting(each, of_machine=True)]
    )
