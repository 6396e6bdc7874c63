"""CSV as phones and spreadsheets save it: any usual separator, under any title."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Mapping
from itertools import islice

import pandas as pd

from banksman.core.errors import InputError

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 50
_ROWS_AT_ONCE = 50_000
_UNIT = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]\s*$")


class CsvTable:
    """The columns of a CSV file that go by one of their known names.

    `aliases` gives the names of each column, best first, as `plain_name` spells them. The header
    must have all the columns of one of `required`.
    """

    def __init__(self, text: str, aliases: Mapping[str, str], *required: Collection[str]) -> None:
        if not text.strip():
            raise InputError("is empty")
        self._text = text
        self._places: dict[str, int] = {}
        for line_number, line in enumerate(islice(self._lines(), _HEADER_WITHIN_LINES), 1):
            for separator in _SEPARATORS:
                titles = next(csv.reader([line[:5000]], delimiter=separator), [])
                places = _find_columns(titles, aliases)
                is_header = any(set(columns) <= set(places) for columns in required)
                if len(places) > len(self._places) or is_header:
                    self._places, self._titles = places, titles
                    self._header_line, self.separator = line_number, separator
                if is_header:
                    self._refuse_twins()
                    return
        lacking = ([name for name in each if name not in self._places] for each in required)
        missing, needed = min(lacking, key=len), " or ".join(map(",".join, required))
        raise InputError(f"no column for {', '.join(missing)}: the header needs {needed}")

    def __contains__(self, column: str) -> bool:
        return column in self._places

    def title(self, column: str) -> str:
        return self._titles[self._places[column]].strip()

    def ignore(self, *columns: str) -> None:
        self._places = {k: v for k, v in self._places.items() if k not in columns}

    def unread_titles(self) -> list[str]:
        """Of the other columns that have anything in them."""
        filled = {
            place for _, row in self._rows() for place, cell in enumerate(row) if cell.strip()
        }
        return [self._titles[place].strip() for place in sorted(filled - {*self._places.values()})]

    def chunks(self) -> Iterator[pd.DataFrame]:
        """The cells as stripped text, indexed by line number."""
        rows = self._rows()
        while chunk := dict(islice(rows, _ROWS_AT_ONCE)):
            columns = {
                name: [row[place].strip() for row in chunk.values()]
                for name, place in self._places.items()
            }
            yield pd.DataFrame(columns, index=list(chunk), dtype=object)

    def _lines(self) -> Iterator[str]:
        return io.StringIO(self._text, newline=None)

    def _refuse_twins(self) -> None:
        titles = [title.strip().lower() for title in self._titles]
        for place in self._places.values():
            if titles.count(titles[place]) > 1:
                raise InputError(f"line {self._header_line}: two columns are {titles[place]!r}")

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        lines = islice(self._lines(), self._header_line, None)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
        width = len(self._titles)
        try:
            for row in reader:
                line_number = self._header_line + reader.line_num
                if not "".join(row).strip() or row == self._titles:
                    continue
                if len(row) != width:
                    if row[0].startswith("#"):
                        continue
                    row = self._squared(row, line_number)
                yield line_number, row
        except csv.Error as error:
            raise InputError(f"line {self._header_line + reader.line_num}: {error}") from error

    def _squared(self, row: list[str], line_number: int) -> list[str]:
        """Spreadsheets drop and add empty cells at the end of a row. Anything else is damage."""
        width = len(self._titles)
        if any(cell.strip() for cell in row[width:]):
            raise InputError(
                f"line {line_number}: {len(row)} cells under {width} titles; if numbers have "
                "decimal commas, separate the cells with semicolons"
            )
        return row + [""] * (width - len(row))


def plain_name(title: str) -> str:
    """`Horizontal Accuracy (m)` as `horizontalaccuracy`."""
    return re.sub(r"[\W_]", "", _UNIT.sub("", title).lower())


def _find_columns(titles: list[str], aliases: Mapping[str, str]) -> dict[str, int]:
    names = [plain_name(title) for title in titles]
    places = {}
    for column, known in aliases.items():
        if found := [names.index(name) for name in known.split() if name in names]:
            places[column] = found[0]
    return places
