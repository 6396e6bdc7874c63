"""A list of workers and machines, as CSV."""

from typing import Any

from banksman.core.errors import InputError
from banksman.formats.csv_table import CsvTable
from banksman.formats.text import decode

_ALIASES = {
    "name": "name fullname worker workername employee employeename lastname surname",
    "first_name": "firstname givenname forename",
    "kind": "kind",
    "radius_m": "radiusm radius",
}


def parse_roster(content: bytes) -> dict[int, dict[str, Any]]:
    """Each row's cells that are not empty, by line number."""
    table = CsvTable(decode(content), _ALIASES, ["name"])
    has_surnames = table.title("name").lower().startswith(("last", "sur"))
    rows = {}
    for chunk in table.chunks():
        for line, row in chunk.to_dict("index").items():
            first_name = row.pop("first_name", "")
            row["name"] = f"{first_name * has_surnames} {row['name']}".strip()
            if not any(map(str.isalnum, row["name"])):
                raise InputError(f"line {line}: name {row['name']!r} has no letter or digit")
            row["kind"] = row.get("kind", "").lower()
            row["radius_m"] = row.get("radius_m", "").replace(",", ".")
            rows[line] = {name: cell for name, cell in row.items() if cell}
    if not rows:
        raise InputError("has a header but no names")
    return rows
