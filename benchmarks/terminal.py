"""Tables in a terminal."""

import sys
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text


def printable(text: str) -> str:
    """One line, without the characters by which a name could steer a terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def print_table(title: str, cells: Sequence[Sequence[object]]) -> None:
    """The first row holds the headings. Columns of numbers are set to the right."""
    headings, *rows = ([printable(str(cell)) for cell in row] for row in cells)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index, heading in enumerate(headings):
        numeric = all(row[index].lstrip("+-")[:1] in "0123456789" for row in rows)
        table.add_column(Text(heading), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    console = Console(width=None if sys.stdout.isatty() else 200)
    console.print(Text(printable(title), "bold"), table, "")
