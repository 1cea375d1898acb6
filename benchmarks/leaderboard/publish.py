"""The whole leaderboard, and its files."""

from collections.abc import Sequence
from pathlib import Path

from sportsrec_benchmarks.leaderboard import charts
from sportsrec_benchmarks.leaderboard.boards import agent_boards, encoder_boards
from sportsrec_benchmarks.leaderboard.tables import Table, agent_table, encoder_table, overall_table
from sportsrec_benchmarks.leaderboard.text import to_csv, to_markdown
from sportsrec_benchmarks.scoring.result import Result
from sportsrec_env.ids import SHORT_NAMES
from sportsrec_env.rendering.pages import render_page
from sportsrec_env.storage import atomically


def make_tables(results: Sequence[Result]) -> list[Table]:
    boards = agent_boards(results)
    overall = overall_table(boards)
    tables = [*map(encoder_table, encoder_boards(results)), *map(agent_table, boards)]
    envs = list(SHORT_NAMES.values())
    tables.sort(key=lambda table: envs.index(table.board.example.env) if table.board else 0)
    return [*([overall] if overall else []), *tables]


def to_html(tables: Sequence[Table]) -> str:
    template = Path(__file__).with_name("page") / "page.jinja"
    return render_page(template, tables=tables, charts=charts)


def publish(tables: Sequence[Table], folder: Path) -> list[Path]:
    texts = {"md": to_markdown(tables), "csv": to_csv(tables), "html": to_html(tables)}
    paths = [folder / f"leaderboard.{suffix}" for suffix in texts]
    for path, text in zip(paths, texts.values(), strict=True):
        with atomically(path) as draft:
            draft.write_text(text, encoding="utf-8", errors="replace")
    return paths
