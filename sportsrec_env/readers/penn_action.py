"""Penn Action (Zhang, Zhu and Derpanis, 2013): 15 actions, with a 2D pose for every frame."""

from functools import partial
from pathlib import Path

import numpy as np

from sportsrec_env.data import Clip, Dataset, Poses, PoseStream, Stream
from sportsrec_env.data.images import ImageStream
from sportsrec_env.data.layouts import PENN_ACTION
from sportsrec_env.errors import attempt
from sportsrec_env.formats.matlab import read_mat
from sportsrec_env.readers.reader import Reader, ReadOptions, available

FPS, CLIPS = 30, 2326


def _poses(path: Path) -> Poses:
    x, y, visible = read_mat(path, "x", "y", "visibility")
    return Poses.at_rate(np.stack([x, y], -1).astype(float), FPS, PENN_ACTION, visible > 0)


def _clip(path: Path) -> Clip:
    action, train = read_mat(path, "action", "train")
    streams: dict[str, Stream] = {"pose": PoseStream(partial(_poses, path), path)}
    if (frames := path.parents[1] / "frames" / path.stem).is_dir():
        streams["rgb"] = ImageStream(frames, FPS)
    return Clip(path.stem, str(action[0]), streams, split="train" if train.item() > 0 else "test")


def _label_files(root: Path) -> list[Path]:
    return sorted(root.glob("labels/[0-9][0-9][0-9][0-9].mat"))


def _read(root: Path, options: ReadOptions) -> Dataset:
    clips, problems = attempt(_clip, _label_files(root))
    dataset = Dataset(
        "penn-action", clips, step_seconds=0.1, horizon=20, official=True, problems=problems
    )
    return available(dataset, CLIPS)


READER = Reader(lambda root: bool(_label_files(root)), _read, ("official",))
