"""The one table reader, for text as spreadsheets and people save it."""

import csv
import io
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from sportsrec_env.data.limits import check_file_size
from sportsrec_env.errors import SportsRecError, reading

_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 30
_NO_NUMBER = {"", "na", "n/a", "#n/a", "nan", "null", "none"}


def read_text(path: Path) -> str:
    """UTF-8 or, by its byte-order mark, UTF-16."""
    with reading(path, "text"):
        check_file_size(path)
        content = path.read_bytes()
        return content.decode(json.detect_encoding(content))


def read_lines(path: Path) -> list[str]:
    return [line.strip() for line in read_text(path).splitlines() if line.strip()]


def column_key(heading: str) -> str:
    """`Start (s)` → `start`, `Left Wrist.X` → `left_wrist_x`."""
    return re.sub(r"[\W_]+", "_", re.sub(r"[(\[]s(ec(onds)?)?[)\]]", "", heading.lower())).strip(
        "_"
    )


@dataclass(frozen=True)
class Table:
    """`rows` are as wide as `headings`, and `lines` says where in the file each of them is."""

    path: Path
    headings: list[str]
    rows: list[list[str]]
    lines: list[int]
    delimiter: str

    @cached_property
    def keys(self) -> list[str]:
        return [column_key(heading) for heading in self.headings]

    def texts(self, key: str) -> list[str]:
        """A column, or blanks if there is none of that name."""
        if key not in self.keys:
            return [""] * len(self.rows)
        column = self.keys.index(key)
        return [unicodedata.normalize("NFC", row[column].strip()) for row in self.rows]

    def numbers(self, columns: Sequence[int]) -> np.ndarray:
        """(rows, columns), with NaN for blanks."""
        cells = [row[column] for row in self.rows for column in columns]
        try:
            values = np.array(cells, np.float64)
        except ValueError:
            values = self._parse_slowly(cells, columns)
        return values.reshape(len(self.rows), len(columns))

    def number_columns(self, *keys: str) -> list[np.ndarray]:
        """These columns, all NaN where there is none of that name."""
        there = [key for key in keys if key in self.keys]
        values = dict(zip(there, self.numbers([*map(self.keys.index, there)]).T, strict=True))
        return [values.get(key, np.full(len(self.rows), np.nan)) for key in keys]

    def _parse_slowly(self, cells: list[str], columns: Sequence[int]) -> np.ndarray:
        with_commas = [cell for cell in cells if "," in cell]
        thousands = all(re.fullmatch(r"\s*-?[1-9]\d{0,2},\d{3}\s*", cell) for cell in with_commas)
        ambiguous = any("." in cell for cell in cells) or (thousands and self.delimiter != ";")
        values = np.full(len(cells), np.nan)
        for index, cell in enumerate(cells):
            text = cell.strip().replace("−", "-")
            try:
                if text.lower() not in _NO_NUMBER:
                    values[index] = float(text if ambiguous else text.replace(",", "."))
            except ValueError as error:
                row, column = divmod(index, len(columns))
                raise SportsRecError(
                    f"{self.path}: line {self.lines[row]} has {cell!r} under "
                    f"{self.headings[columns[column]]!r}. Write a plain number, with one kind of "
                    "decimal mark in the file, and no units or thousands separators."
                ) from error
        return values


def read_table(path: Path, is_header: Callable[[list[str]], bool], wanted: str) -> Table:
    """The table below the first line whose `column_key`s satisfy `is_header`.

    `wanted` describes that line, for the error if there is none.
    """
    text = io.StringIO(read_text(path), newline=None)
    with reading(path, "a table"):
        for above, line in enumerate(islice(text, _LINES_ABOVE_HEADER), 1):
            for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                if is_header([column_key(cell) for cell in cells]):
                    return _read_rows(path, text, cells, above, delimiter)
    raise SportsRecError(f"{path}: has no header line with {wanted}. Add one.")


def _read_rows(
    path: Path, text: io.StringIO, cells: list[str], above: int, delimiter: str
) -> Table:
    headings = [cell.strip() for cell in cells]
    for key, count in Counter(filter(None, map(column_key, headings))).items():
        if count > 1:
            raise SportsRecError(f"{path}: has {count} columns called {key!r}. Keep one.")
    rows, lines = [], []
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
    for row in reader:
        if "".join(row).strip() not in ("", "```") and row != cells:
            rows.append(row)
            lines.append(above + reader.line_num)
    width = max(map(len, [headings, *rows]))
    for row in (headings, *rows):
        row += [""] * (width - len(row))
    return Table(path, headings, rows, lines, delimiter)


def check_no_stray_cells(table: Table) -> None:
    """A cell to the right of the last heading means that its row has slipped."""
    named = max(index for index, heading in enumerate(table.headings) if heading) + 1
    for row, line in zip(table.rows, table.lines, strict=True):
        if any(map(str.strip, row[named:])):
            raise SportsRecError(
                f"{table.path}: line {line} has more cells than the header. Put quotes around a "
                f"cell that holds {table.delimiter!r}."
            )
