"""The figures of the HTML page, as geometry for its template."""

from typing import NamedTuple

import numpy as np

from sportsrec_benchmarks.leaderboard.boards import Board, Row
from sportsrec_env.ids import RECOGNISE, SENSE
from sportsrec_env.rendering.pages import Chart, Line, line_chart

_MOST_LINES = 8
_MOST_CLASSES = 60  # beyond which a confusion matrix cannot be read


class Confusion(NamedTuple):
    """`cells` are the row, column, count and share of the row of all that are not empty."""

    name: str
    labels: list[str]
    cells: list[tuple[int, int, float, float]]


def charts_of(board: Board) -> list[Chart]:
    own = {RECOGNISE: accuracy_chart, SENSE: compute_chart}.get(board.example.env)
    return [chart for make in (own, learning_chart) if make and (chart := make(board))]


def compute_chart(board: Board) -> Chart:
    """The fixed schedules as one line, and each other agent as a dot."""
    flops = board.example.settings.get("look_flops", 0)
    points = {
        row.name: (
            row.mean("test", "mean_looks") * (flops / 1e9 or 1),
            row.mean("test", "accuracy"),
        )
        for row in board.rows
        if row.name != "random"
    }
    fixed = sorted(points.pop(name) for name in list(points) if "look" in name.split("-"))
    lines: dict[str, Line] = (
        {"fixed schedules": ([x for x, _ in fixed], [y for _, y in fixed])} if fixed else {}
    )
    lines |= {name: ([x], [y]) for name, (x, y) in list(points.items())[: _MOST_LINES - 1]}
    return line_chart(
        "Accuracy against compute",
        "GFLOPs on pictures, for a clip" if flops else "looks",
        lines or {"": ([0], [0])},
    )


def accuracy_chart(board: Board) -> Chart:
    settings = board.example.settings
    steps = np.arange(settings["horizon"])
    curves = {"the evidence": board.example.scores["accuracy_by_step"]}
    for row in board.rows[: _MOST_LINES - 1]:
        records = [result.records for result in row.results]
        named = [
            ((r.step[:, None] <= steps) & (r.decision == r.label)[:, None]).mean(0) for r in records
        ]
        curves[f"{row.name} "] = np.mean(named, 0)
    lines = {name: (steps * settings["step_seconds"], np.array(y)) for name, y in curves.items()}
    return line_chart("Share of clips rightly named by then", "seconds", lines, (0, 1))


def learning_chart(board: Board) -> Chart | None:
    lines = {}
    for row in board.rows:
        if curves := [np.array(c).T for r in row.results if (c := r.content["learning_curve"])]:
            steps = curves[0][0]
            lines[row.name] = (
                steps / 1000,
                np.mean([np.interp(steps, *curve) for curve in curves], 0),
            )
    lines = dict(list(lines.items())[:_MOST_LINES])
    return line_chart("Return on validation", "thousand steps", lines) if lines else None


def confusion(row: Row) -> Confusion | None:
    labels = row.results[0].content["class_names"]
    if len(labels) > _MOST_CLASSES:
        return None
    counts = row.mean("test", "confusion_matrix")
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1e-9)
    cells = [(int(i), int(j), counts[i, j], shares[i, j]) for i, j in np.argwhere(counts)]
    return Confusion(row.name, labels, cells)
