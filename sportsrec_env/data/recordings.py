"""Untrimmed recordings, which the clips of a dataset are cuts of."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sportsrec_env.data.clip import Clip, Cut
from sportsrec_env.data.dataset import Dataset
from sportsrec_env.data.poses import Poses, PoseStream
from sportsrec_env.data.streams import ArrayStream
from sportsrec_env.data.timing import within
from sportsrec_env.errors import SportsRecError

# The class of every moment at which no action is under way.
IDLE = "(no action)"


class Event(NamedTuple):
    label: str
    start: float
    end: float


@dataclass(frozen=True, eq=False)
class Recording(Clip):
    """A clip that is idle but for its `events`, which are in order of their starts."""

    events: tuple[Event, ...] = ()


def as_recordings(dataset: Dataset) -> Dataset:
    """The recordings that the clips were cut from, with `IDLE` as the last class."""
    if all(isinstance(clip, Recording) for clip in dataset.clips):
        return dataset
    cuts: dict[str, list[tuple[Clip, Cut]]] = {}
    for clip in dataset.clips:
        if clip.cut is None:
            raise SportsRecError(
                f"{clip.id}: is not a cut of a longer recording. To find actions in a stream, list "
                "each with its `start` and `end` in a clips.csv."
            )
        cuts.setdefault(clip.cut.recording, []).append((clip, clip.cut))
    recordings = []
    for name, parts in cuts.items():
        first, cut = parts[0]
        if len({clip.split for clip, _ in parts}) > 1:
            raise SportsRecError(f"{name}: has cuts in more than one split. Keep it to one.")
        events = (Event(clip.label, cut.start, cut.end) for clip, cut in parts)
        ordered = tuple(sorted(events, key=lambda event: event.start))
        recordings.append(
            Recording(name, IDLE, cut.streams, first.group, first.split, None, ordered)
        )
    return replace(dataset, clips=recordings, class_names=(*dataset.class_names, IDLE))


def cut_up(
    name: str, streams: Mapping[str, ArrayStream], events: Iterable[Event], group: str, split: str
) -> list[Clip]:
    """A clip for each event of a recording."""
    return [
        Clip(
            f"{name}@{start:.2f}-{end:.2f}",
            label,
            {kind: _part_of(stream, start, end) for kind, stream in streams.items()},
            group,
            split,
            Cut(name, streams, start, end),
        )
        for label, start, end in events
    ]


def cut_times(
    source: Path | None, times: np.ndarray, start: float | None, end: float | None
) -> tuple[slice, np.ndarray]:
    """The samples of a cut, and their times from its start, by default the first sample."""
    start = times.min(initial=np.inf) if start is None else start
    rows = within(times, start, end)
    if len(times) and not len(times[rows]):
        raise SportsRecError(f"{source}: has nothing from {start:g} s on. Check `start` and `end`.")
    return rows, np.maximum(times[rows] - start, 0)


def cut_poses(source: Path | None, poses: Poses, start: float | None, end: float | None) -> Poses:
    rows, times = cut_times(source, poses.times, start, end)
    return replace(poses, times=times, points=poses.points[rows], valid=poses.valid[rows])


def _part_of(stream: ArrayStream, start: float, end: float) -> ArrayStream:
    if isinstance(stream, PoseStream):
        return PoseStream(
            lambda: cut_poses(stream.source, stream.poses(), start, end), stream.source
        )
    return ArrayStream(partial(_cut_arrays, stream, start, end), stream.source)


def _cut_arrays(stream: ArrayStream, start: float, end: float) -> tuple[np.ndarray, np.ndarray]:
    times, values = stream.arrays()
    rows, times = cut_times(stream.source, times, start, end)
    return times, values[rows]
