"""Tables as Markdown and CSV. Whatever a name holds, it stays text."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from sportsrec_benchmarks.leaderboard.statistics import Estimate
from sportsrec_benchmarks.leaderboard.tables import Table
from sportsrec_benchmarks.terminal import printable


def to_markdown(tables: Sequence[Table]) -> str:
    lines = ["# SportsRec leaderboard", "", "Brackets hold 95% intervals."]
    for section, group in groupby(tables, lambda table: table.section):
        lines += ["", f"## {section}"]
        for table in group:
            headings, *rows = ([_escaped(cell) for cell in row] for row in table.main_cells())
            rule = ["--:" if column.style else "---" for column in table.columns if column.main]
            lines += ["", f"### {_escaped(table.title)}", ""]
            lines += [f"| {' | '.join(row)} |" for row in (headings, rule, *rows)]
    return "\n".join(lines) + "\n"


def to_csv(tables: Sequence[Table]) -> str:
    """All rows and columns of every table. An interval's ends have columns of their own."""
    records = []
    for table in tables:
        for row in table.rows:
            record: dict[str, Any] = {"Section": table.section, "Table": table.title}
            for column, value in zip(table.columns, row, strict=True):
                if isinstance(value, Estimate):
                    ends = {
                        f"{column.heading} low": value.low,
                        f"{column.heading} high": value.high,
                    }
                    record |= {column.heading: value.value, **ends}
                else:
                    record[column.heading] = value
            records.append({heading: csv_cell(value) for heading, value in record.items()})
    text = io.StringIO()
    headings = list({heading: None for record in records for heading in record})
    writer = csv.DictWriter(text, headings, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def _escaped(text: str) -> str:
    """Also what would make a link of an address, but not the brackets of an interval."""
    if re.fullmatch(r"[-+.\d]+ \[[-+.\d]+, [-+.\d]+\]", text):
        return text
    return re.sub(r"([\\`*_\[\]<>|&~#$!@:]|(?<=www)\.)", r"\\\1", printable(text))


def csv_cell(value: Any) -> Any:
    if isinstance(value, str):
        # A spreadsheet runs a cell that starts with one of these, also after a semicolon.
        return re.sub(r"(^|;)(?=\s*[=+\-@])", r"\1'", printable(value))
    return value if value is None or isinstance(value, int) else round(float(value), 6)
