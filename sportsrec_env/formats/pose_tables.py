"""Poses in tables: our CSV, MediaPipe's landmarks, and motion capture's TRC."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from sportsrec_env.data import Layout, Poses
from sportsrec_env.data.layouts import BLAZEPOSE, joint_name, layout_of
from sportsrec_env.data.timing import assumed_fps
from sportsrec_env.data.tracking import follow_athlete
from sportsrec_env.errors import SportsRecError
from sportsrec_env.formats.conventions import mask_placeholders
from sportsrec_env.formats.table import Table, check_no_stray_cells, column_key, read_table

_VISIBILITY = ("v", "vis", "visibility")
_PARTS = "|".join(["x", "y", "z", "score", "conf", "confidence", *_VISIBILITY])
_NAMED = re.compile(rf"(?P<joint>.+?)[\W_]+(?P<part>{_PARTS})\W*", re.IGNORECASE)
_NUMBERED = re.compile(rf"(?P<part>{_PARTS})[\W_]*(?P<joint>\d+)", re.IGNORECASE)
_TIMES = ("time", "time_s", "seconds", "t")
_FRAMES = ("frame", "frame_id", "frame_idx", "frame_index", "frame_number")
_SUMMARIES = ("total", "totals", "grand_total", "sum", "average", "mean")


def read_pose_table(path: Path, fps: float | None, layout: Layout | None) -> Poses:
    """A row is a person at a moment. Rows of one moment are different people."""
    table = read_table(
        path, lambda keys: len(_joint_columns(keys)) > 0, "`<joint>_x` and `<joint>_y`"
    )
    check_no_stray_cells(table)
    _check_no_summary(table)
    columns = _named(path, _joint_columns(table.headings), layout)
    layout = layout_of(columns)
    parts = [columns[joint] for joint in layout.joints]
    named = {name for part in parts for name in part}
    # MediaPipe's y points down, and its z is a rough guess, on another scale than x and y.
    is_mediapipe = named & {*_VISIBILITY} or (layout == BLAZEPOSE and named <= {*"xyz"})
    axes = "xyz" if "z" in named and not is_mediapipe else "xy"
    for joint, part in columns.items():
        if lacking := set(axes) - set(part):
            raise SportsRecError(f"{path}: has no column {joint}_{min(lacking)}. Add it.")

    people = np.ones((len(table.rows), len(parts), len(axes) + 1))
    points = table.numbers([part[axis] for part in parts for axis in axes])
    people[..., :-1] = points.reshape(len(people), len(parts), len(axes))
    scores = {
        joint: column
        for joint, part in enumerate(parts)
        for name, column in part.items()
        if name not in ("x", "y", "z")
    }
    people[:, list(scores), -1] = np.nan_to_num(table.numbers(list(scores.values())), nan=1)
    mask_placeholders(people)

    times, moment = np.unique(_times(table, fps), return_inverse=True)
    people = people[np.argsort(moment, kind="stable")]
    frames = np.split(people, np.cumsum(np.bincount(moment))[:-1]) if len(times) else []
    return follow_athlete(times, frames, layout)


def read_trc(path: Path, fps: float | None, layout: Layout | None) -> Poses:
    """A marker's name heads three columns, and y points up."""
    table = read_table(path, lambda keys: keys[:2] == ["frame", "time"], "`Frame#` and `Time`")
    kept = [index for index, row in enumerate(table.rows) if row[0].strip()]
    table = replace(
        table, rows=[table.rows[row] for row in kept], lines=[table.lines[row] for row in kept]
    )
    markers = {
        joint_name(heading.rpartition(":")[2]): column
        for column, heading in enumerate(table.headings)
        if heading and column > 1
    }
    layout = layout_of(markers)
    columns = [markers[joint] + axis for joint in layout.joints for axis in range(3)]
    points = table.numbers(columns).reshape(len(kept), len(markers), 3)
    times = _times(table, fps)
    return Poses(times - times[:1], points, np.isfinite(points).all(-1) & points.any(-1), layout)


def _check_no_summary(table: Table) -> None:
    """Without a column of times, a spreadsheet's last row of sums would pass for a pose."""
    if table.rows and column_key(first := table.rows[-1][0]) in _SUMMARIES:
        raise SportsRecError(
            f"{table.path}: line {table.lines[-1]} is {first!r}, and not a pose. Delete it."
        )


def _joint_columns(headings: list[str]) -> dict[str, dict[str, int]]:
    """For each joint, the column of each of its parts."""
    joints: dict[str, dict[str, int]] = {}
    for column, heading in enumerate(headings):
        if match := _NAMED.fullmatch(heading) or _NUMBERED.fullmatch(heading):
            joints.setdefault(joint_name(match["joint"]), {})[match["part"].lower()] = column
    return {
        joint: parts
        for joint, parts in joints.items()
        if {"x", "y"} & set(parts) and joint not in ("box", "bbox")
    }


def _named(
    path: Path, columns: dict[str, dict[str, int]], layout: Layout | None
) -> dict[str, dict[str, int]]:
    """Numbered joints get the names of `layout`. Thirty-three of them are MediaPipe's."""
    numbers = {joint: re.fullmatch(r"\D*(\d+)", joint) for joint in columns}
    order = {int(match[1]): joint for joint, match in numbers.items() if match}
    if len(order) < len(columns):
        return columns
    layout = layout or BLAZEPOSE
    if len(order) != len(layout.joints):
        raise SportsRecError(
            f"{path}: its {len(order)} joints are numbered, not named. Give their --layout."
        )
    return {name: columns[order[n]] for name, n in zip(layout.joints, sorted(order), strict=True)}


def _times(table: Table, fps: float | None) -> np.ndarray:
    key = next((key for key in (*_TIMES, *_FRAMES) if key in table.keys), None)
    if key is None:
        for heading in table.headings:
            if "time" in column_key(heading) and not fps:
                raise SportsRecError(
                    f"{table.path}: the unit of {heading!r} is not known. Give a column `time` "
                    "in seconds, or --fps."
                )
        return np.arange(len(table.rows)) / assumed_fps(fps)
    (values,) = table.number_columns(key)
    for row in np.flatnonzero(~np.isfinite(values)):
        raise SportsRecError(f"{table.path}: line {table.lines[row]} has no {key}. Fill it in.")
    return values if key in _TIMES else values / assumed_fps(fps)
