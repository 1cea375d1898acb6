"""The figures of the HTML page, as geometry for its template."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sportsrec_benchmarks.leaderboard.boards import Board, Row

WIDTH, HEIGHT = 440, 220
_MOST_LINES = 8
_MOST_CLASSES = 60  # beyond which a confusion matrix cannot be read


class Chart(NamedTuple):
    """`lines` are SVG points by name, and ticks are positions with their labels."""

    title: str
    x_label: str
    lines: dict[str, str]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


class Confusion(NamedTuple):
    """`cells` are the row, column, count and share of the row of all that are not empty."""

    name: str
    labels: list[str]
    cells: list[tuple[int, int, float, float]]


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
    return _chart("Share of clips rightly named by then", "seconds", lines)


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
    return _chart("Return on validation", "thousand steps", lines) if lines else None


def confusion(row: Row) -> Confusion | None:
    labels = row.results[0].content["class_names"]
    if len(labels) > _MOST_CLASSES:
        return None
    counts = row.mean("test", "confusion_matrix")
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1e-9)
    cells = [(int(i), int(j), counts[i, j], shares[i, j]) for i, j in np.argwhere(counts)]
    return Confusion(row.name, labels, cells)


def _chart(title: str, x_label: str, lines: Mapping[str, tuple[np.ndarray, np.ndarray]]) -> Chart:
    right = max(max(x.max() for x, _ in lines.values()), 1e-9)
    decade = 10 ** np.floor(np.log10(right / 5))
    tick = next(size * decade for size in (1, 2, 5, 10) if right / (size * decade) <= 7)
    points = {
        name: " ".join(
            f"{a:.1f},{b:.1f}"
            for a, b in zip(WIDTH * x / right, HEIGHT * (1 - y.clip(0, 1)), strict=True)
        )
        for name, (x, y) in lines.items()
    }
    x_ticks = [(round(WIDTH * x / right, 1), f"{x:.4g}") for x in np.arange(0, 1.001 * right, tick)]
    y_ticks = [(round(HEIGHT * (1 - y), 1), f"{y:.1f}") for y in np.linspace(0, 1, 6)]
    return Chart(title, x_label, points, x_ticks, y_ticks)
