"""Self-contained HTML pages, and the geometry of the line charts in them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from jinja2 import Environment, FileSystemLoader

WIDTH, HEIGHT = 440, 220

Line = tuple[Any, Any]  # x and y


class Chart(NamedTuple):
    """`lines` are SVG points by name, and ticks are positions with their labels.

    `band` is the outline of a shaded region, if any.
    """

    title: str
    x_label: str
    lines: dict[str, str]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    band: str


def line_chart(
    title: str,
    x_label: str,
    lines: Mapping[str, Line],
    y_range: tuple[float, float] | None = None,
    band: Line | None = None,
) -> Chart:
    """x runs from 0. A line of one point is a dot, and points that are NaN are left out."""
    shapes = [*lines.values(), *([band] if band else [])]
    xs, ys = (np.concatenate([shape[axis] for shape in shapes]) for axis in (0, 1))
    low, high = y_range or (np.nanmin(ys), np.nanmax(ys))
    right, y_step = max(xs.max(), 1e-9), _tick(max(high - low, 1e-3))
    bottom = np.floor(low / y_step)
    low, high = y_step * bottom, y_step * max(np.ceil(high / y_step - 1e-9), bottom + 1)

    def points(x: Any, y: Any) -> str:
        share = (np.clip(y, low, high) - low) / (high - low)
        placed = np.column_stack([WIDTH * np.array(x) / right, HEIGHT * (1 - share)])
        placed = placed[np.isfinite(placed).all(1)]
        return " ".join(
            f"{a:.1f},{b:.1f}" for a, b in placed.repeat(2 if len(placed) == 1 else 1, 0)
        )

    x_ticks = [
        (round(WIDTH * x / right, 1), f"{x:.4g}") for x in np.arange(0, 1.001 * right, _tick(right))
    ]
    levels = np.arange(low, high + y_step / 2, y_step).round(9) + 0
    y_ticks = [(round(HEIGHT * (high - y) / (high - low), 1), f"{y:.4g}") for y in levels]
    drawn = {name: points(*line) for name, line in lines.items()}
    return Chart(title, x_label, drawn, x_ticks, y_ticks, points(*band) if band else "")


def render_page(template: Path, **values: Any) -> str:
    """All text is escaped. A template can include `page.css` and import `charts.jinja`."""
    loader = FileSystemLoader([template.parent, Path(__file__).with_name("page")])
    environment = Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.globals.update(WIDTH=WIDTH, HEIGHT=HEIGHT)
    return environment.get_template(template.name).render(**values)


def _tick(span: float) -> float:
    decade = 10 ** np.floor(np.log10(span / 5))
    return float(next(size * decade for size in (1, 2, 5, 10) if span / (size * decade) <= 7))
