"""The leaderboard's tables, as cells that every output format shows in its own way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from sportsrec_benchmarks.leaderboard.boards import REFERENCE_AGENT, REWARD_BUDGET, Board, Row
from sportsrec_benchmarks.leaderboard.statistics import (
    Estimate,
    interquartile_mean,
    probability_of_improvement,
)
from sportsrec_benchmarks.scoring.metrics import event_scores
from sportsrec_env.ids import COACH, RECOGNISE, SENSE, STREAM

Value = str | float | Estimate | None


class Column(NamedTuple):
    """`style` formats a number. Only the `main` columns are shown where room is short."""

    heading: str
    style: str = ""
    main: bool = True

    def show(self, value: Value) -> str:
        if isinstance(value, Estimate):
            return "{} [{}, {}]".format(*(format(x, self.style) for x in value))
        return (
            "" if value is None else value if isinstance(value, str) else format(value, self.style)
        )


@dataclass(frozen=True)
class Table:
    """`board` is what it was made from, if one board."""

    section: str
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Value]]
    board: Board | None = None
    charted: bool = False

    def main_cells(self) -> list[list[str]]:
        """The headings, and then the rows."""
        kept = [(index, column) for index, column in enumerate(self.columns) if column.main]
        rows = [[column.show(row[index]) for index, column in kept] for row in self.rows]
        return [[column.heading for _, column in kept], *rows]


Columns = dict[Column, Callable[[Row], Any]]


def _mean(*keys: str) -> Callable[[Row], Any]:
    return lambda row: row.mean(*keys)


def _pooled(key: str) -> Callable[[Row], float]:
    """Over the events of all runs."""
    counts = "hits", "false_alarms", "events", "minutes"
    return lambda row: event_scores(*(row.mean("test", name) for name in counts))[key]


def _pooled_delay(row: Row) -> float | None:
    """Over the hits of all runs."""
    runs = [(r.scores["mean_delay"], r.scores["hits"]) for r in row.results if r.scores["hits"]]
    return sum(delay * hits for delay, hits in runs) / sum(h for _, h in runs) if runs else None


def _costs(key: str) -> Columns:
    return {
        Column("Parameters", ",.0f", False): _mean(key, "parameters"),
        Column("FLOPs", ".3g", False): _mean(key, "flops"),
        Column("Latency (ms)", ".3f", False): _mean(key, "latency_ms"),
    }


def _details(**headings: str) -> Columns:
    return {Column(heading, ".3f", False): _mean("test", key) for key, heading in headings.items()}


_RETURN: Columns = {
    Column("Runs", "d"): lambda row: len(row.results),
    Column("Return", ".3f"): lambda row: row.score,
    Column("Behind the first", "+.3f"): lambda row: row.gap if any(row.gap) else None,
}
_DECISIONS: Columns = {
    Column("Accuracy", ".1%"): _mean("test", "accuracy"),
    Column("Waits", ".1f"): _mean("test", "mean_waits"),
}
_QUALITY = _details(
    macro_recall="Macro recall",
    macro_f1="Macro F1",
    auc="AUC",
    false_alarm_rate="False alarms",
    evidence_mae="Evidence MAE",
    calibration_error="Calibration error",
)
# For each environment, what follows the return.
_SCORES: dict[str, Columns] = {
    RECOGNISE: _DECISIONS
    | _QUALITY
    | _details(earliness="Earliness", harmonic_mean="Harmonic mean"),
    SENSE: _DECISIONS | {Column("Looks", ".2f"): _mean("test", "mean_looks")} | _QUALITY,
    STREAM: {
        Column("Event F1", ".3f"): _pooled("f1"),
        Column("Precision", ".1%"): _pooled("precision"),
        Column("Recall", ".1%"): _pooled("recall"),
        Column("Delay (s)", ".2f"): _pooled_delay,
        Column("False alarms a minute", ".2f"): _pooled("false_alarms_a_minute"),
    },
    COACH: {
        Column("Technique", ".1%"): _mean("test", "technique"),
        Column("Cues", ".1f"): _mean("test", "mean_cues"),
        Column("Worse off", ".1%"): _mean("test", "worse_off"),
    },
}
_STATUS: Columns = {Column("Status"): lambda row: row.status}


def agent_table(board: Board) -> Table:
    columns: Columns = {
        Column("Agent"): lambda row: row.name,
        Column("Learns from"): lambda row: row.results[0].content["learns_from"],
        **_RETURN,
        Column("Training (s)", ".1f"): _mean("train_seconds"),
        **_STATUS,
        **_SCORES[board.example.env],
        Column("Environment steps", ",.0f", False): _mean("env_steps"),
        **_costs("agent_cost"),
    }
    table = replace(_table("Agents", board, columns), charted=True)
    if (oracle := board.example.scores.get("oracle_return")) is None:
        return table
    bound = {"Agent": "hindsight oracle (a bound)", "Return": oracle}
    return replace(
        table, rows=[*table.rows, [bound.get(column.heading) for column in table.columns]]
    )


def encoder_table(board: Board) -> Table:
    whole = {Column("Whole-clip accuracy", ".1%"): _mean("test", "whole_clip_accuracy")}
    columns: Columns = {
        Column("Encoder"): lambda row: row.name,
        Column("Banks", "d"): lambda row: len({r.content["bank_hash"] for r in row.results}),
        **_RETURN,
        **(whole if board.example.env == RECOGNISE else {}),
        **_STATUS,
        **_SCORES[board.example.env],
        **_costs("encoder_cost"),
    }
    return _table(f"Encoders, with {REFERENCE_AGENT}", board, columns)


def overall_table(boards: Sequence[Board]) -> Table | None:
    """The agents that played every task, each task on its board with the most agents."""
    fullest: dict[str, Board] = {}
    for board in sorted(boards, key=lambda board: -len(board.rows)):
        settings = board.example.settings
        if (
            board.example.env == RECOGNISE
            and settings["evidence"]
            and settings["steps"] != REWARD_BUDGET
        ):
            fullest.setdefault(settings["task"], board)
    tasks = [
        {row.name: np.array([r.scores["return"] for r in row.results]) for row in board.rows}
        for board in fullest.values()
    ]
    everywhere = sorted(set.intersection(*map(set, tasks))) if len(tasks) > 1 else []
    if not everywhere:
        return None
    returns = {name: [task[name] for task in tasks] for name in everywhere}
    means = {name: interquartile_mean(by_task) for name, by_task in returns.items()}
    first, *_ = ranked = sorted(means, key=lambda name: -means[name].value)
    rows: list[list[Value]] = [
        [
            rank,
            name,
            means[name],
            None if name == first else probability_of_improvement(returns[first], returns[name]),
        ]
        for rank, name in enumerate(ranked, 1)
    ]
    columns = [
        Column("Rank", "d"),
        Column("Agent"),
        Column("Interquartile mean", ".3f"),
        Column("Chance that the first is better", ".2f"),
    ]
    return Table("Across tasks", ", ".join(sorted(fullest)), columns, rows)


def _table(section: str, board: Board, columns: Columns) -> Table:
    section = section if board.example.env == RECOGNISE else f"{board.example.env}: {section}"
    columns = dict(sorted(columns.items(), key=lambda item: not item[0].main))
    rows = [
        [rank, *(cell(row) for cell in columns.values())] for rank, row in enumerate(board.rows, 1)
    ]
    return Table(section, board.title, [Column("Rank", "d"), *columns], rows, board)
