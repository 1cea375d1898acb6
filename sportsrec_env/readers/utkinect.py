"""UTKinect-Action3D (Xia, Chen and Aggarwal, 2012): untrimmed skeletons of 10 people."""

import re
from functools import partial
from pathlib import Path

import numpy as np

from sportsrec_env.data import Dataset, Poses, PoseStream
from sportsrec_env.data.layouts import KINECT
from sportsrec_env.data.recordings import Event, cut_up
from sportsrec_env.errors import reading
from sportsrec_env.formats.table import read_lines
from sportsrec_env.readers.reader import Reader, ReadOptions, available

FPS, CLIPS = 30, 199
# Protocol N holds out subject N.
PROTOCOLS = tuple(map(str, range(1, 11)))


def _find_labels(root: Path) -> Path | None:
    return next(iter([*root.glob("actionLabel.txt"), *root.glob("*/actionLabel.txt")]), None)


def _poses(path: Path) -> Poses:
    """A row starts with its frame's number, and of rows with the same number the last holds."""
    rows = np.loadtxt(path, ndmin=2)
    rows = rows[np.append(np.diff(rows[:, 0]) > 0, True)]
    points = rows[:, 1:].reshape(len(rows), len(KINECT.joints), 3)
    return Poses((rows[:, 0] - rows[0, 0]) / FPS, points, points.any(-1), KINECT)


def _read(root: Path, options: ReadOptions) -> Dataset:
    labels = _find_labels(root) or root / "actionLabel.txt"
    segments: dict[str, list[tuple[str, float, float]]] = {}
    with reading(labels, "UTKinect's labels"):
        for line in read_lines(labels):
            action, colon, frames = line.partition(":")
            if not colon:
                listed = segments[action] = []
            elif np.isfinite(ends := [float(frame) for frame in frames.split()]).all():
                listed.append((re.sub("([A-Z])", r"_\1", action).lower(), ends[0], ends[1]))

    files = {path.stem.removeprefix("joints_"): path for path in root.rglob("joints_s*.txt")}
    clips = []
    for name in sorted(segments.keys() & files.keys()):
        with reading(files[name], "skeletons"):
            first = float(np.loadtxt(files[name], usecols=0, max_rows=1))
        events = [
            Event(label, max(start - first, 0) / FPS, (end - first) / FPS)
            for label, start, end in segments[name]
        ]
        poses, subject = PoseStream(partial(_poses, files[name]), files[name]), int(name[1:3])
        split = "test" if str(subject) == options.protocol else "train"
        clips += cut_up(name, {"pose": poses}, events, f"s{subject}", split)
    return available(Dataset("utkinect", clips), CLIPS)


READER = Reader(lambda root: root.is_dir() and bool(_find_labels(root)), _read, PROTOCOLS)
