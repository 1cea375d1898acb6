"""A review as JSON, and as a page with key poses and curves."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sportsrec_agents.coaching.measures import MEASURES, OTHER_SIDE
from sportsrec_agents.coaching.repetitions import POINTS, distances
from sportsrec_agents.coaching.review import Coach, Review
from sportsrec_env.data import Poses
from sportsrec_env.rendering.pages import Chart, line_chart, render_page

_KEY_POSES = 6


class Entry(NamedTuple):
    name: str
    day: date | None
    review: Review


def to_json(entries: Sequence[Entry]) -> dict[str, Any]:
    """The latest clip's review, with its angles, and the history if there are several."""
    name, _, review = entries[-1]
    movement = review.movement
    angles = {
        each.name: [None if np.isnan(x) else x for x in series.round(1).tolist()]
        for each, series in zip(MEASURES, movement.angles.T, strict=True)
        if np.isfinite(series).any()
    }
    progress = [
        {"clip": e.name, "date": str(e.day), **_summary(e.review)} for e in entries if e.day
    ]
    series = {"seconds": movement.poses.times.round(3).tolist(), "angles": angles}
    return {"clip": name, **_summary(review), "progress": progress, **series}


def to_html(coach: Coach, entries: Sequence[Entry]) -> str:
    name, _, review = entries[-1]
    movement = review.movement
    ranks = {correction.measure: rank for rank, correction in enumerate(review.corrections)}
    curves = sorted(_curves(review), key=lambda chart: ranks.get(chart.title, len(ranks)))
    first = np.sort(movement.repetitions[0].times)
    return render_page(
        Path(__file__).with_name("report.jinja"),
        name=name,
        review=review,
        references=len(coach.references),
        faults=[
            (c, *_side_by_side(coach, review, c.seconds, c.measure)) for c in review.corrections
        ],
        key_poses=[
            (t, _figure(movement.poses, t)) for t in np.linspace(first[0], first[-1], _KEY_POSES)
        ],
        curves=curves,
        entries=entries,
        progress=_progress(entries) if len(entries) > 1 else None,
    )


def _summary(review: Review) -> dict[str, Any]:
    return {
        "corrections": [asdict(correction) for correction in review.corrections],
        "severity": round(review.severity, 2),
        "repetitions": review.movement.count,
        "per_minute": review.per_minute and round(review.per_minute, 1),
    }


def _curves(review: Review) -> list[Chart]:
    movement = review.movement
    share, charts = np.linspace(0, 100, POINTS), []
    for index, (own, usual) in enumerate(
        zip(movement.profile[:POINTS].T, review.expected[:POINTS].T, strict=True)
    ):
        if np.isfinite(own - usual).any():
            room = review.room[:POINTS, index]
            band = np.r_[share, share[::-1]], np.r_[usual - room, (usual + room)[::-1]]
            name = MEASURES[OTHER_SIDE[index] if movement.mirrored else index].name
            lines = {"references": (share, usual), "this clip": (share, own)}
            charts.append(line_chart(name, "% of a repetition", lines, band=band))
    return charts


def _progress(entries: Sequence[Entry]) -> Chart:
    days = np.array([entry.day.toordinal() for entry in entries if entry.day], float)
    days -= days[0]
    severities = [entry.review.severity for entry in entries]
    lines = {"edge of good form": (days[[0, -1]], [1, 1]), "worst deviation": (days, severities)}
    return line_chart("Progress", f"days since {entries[0].day}", lines, (0, max(*severities, 1)))


def _side_by_side(coach: Coach, review: Review, seconds: float, measure: str) -> list[Any]:
    """The athlete at that moment, and the most usual reference at the same point of the move."""
    movement = review.movement
    times = np.stack([repetition.times for repetition in movement.repetitions])
    point = np.abs(times - seconds).argmin() % POINTS
    good = min(coach.references, key=lambda m: distances(m.profile[point], review.expected[point]))
    index = [each.name for each in MEASURES].index(measure)
    turned = movement.mirrored != good.mirrored
    twin = MEASURES[OTHER_SIDE[index] if turned else index]
    model = _figure(good.poses, good.repetitions[0].times[point], twin.joints)
    return [
        _figure(movement.poses, seconds, MEASURES[index].joints),
        [(100 - a, b, 100 - c, d, marked) for a, b, c, d, marked in model] if turned else model,
    ]


def _figure(poses: Poses, seconds: float, marked: Sequence[str] = ()) -> list[tuple[Any, ...]]:
    """Bones as x1, y1, x2, y2 in a square of 100, and whether each is marked."""
    packed, joints = poses.packed(), poses.layout.joints
    # The fullest of the frames about that moment, as an estimator may have lost the very one.
    frame = np.argmax(packed[..., -1].mean(1) - 2 * np.abs(poses.times - seconds))
    known, points = (
        packed[frame, :, -1] > 0,
        packed[frame, :, :2] * [1, 1 if packed.shape[2] == 3 else -1],
    )
    if not known.any():
        return []
    low, high = points[known].min(0), points[known].max(0)
    points = (50 + 90 * (points - (low + high) / 2) / ((high - low).max() + 1e-9)).round(1).tolist()
    return [
        (*points[a], *points[b], joints[b] in marked[1:] or {joints[a], joints[b]} <= {*marked})
        for a, b in poses.layout.bones
        if known[a] and known[b]
    ]
