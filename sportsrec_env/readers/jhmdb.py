"""J-HMDB (Jhuang et al., 2013): videos with a 2D pose for every frame."""

from functools import partial
from pathlib import Path

from sportsrec_env.data import Clip, Dataset, Poses, PoseStream
from sportsrec_env.data.layouts import JHMDB
from sportsrec_env.data.video import VideoStream
from sportsrec_env.formats.matlab import read_mat
from sportsrec_env.readers.hmdb51 import official_entries
from sportsrec_env.readers.reader import Reader, ReadOptions, available

FPS = 30


def _poses(path: Path) -> Poses:
    # `pos_img` can look ahead; `pos_world` does not.
    (points,) = read_mat(path, "pos_world")
    return Poses.at_rate(points.reshape(2, 15, -1).T, FPS, JHMDB)


def _read(root: Path, options: ReadOptions) -> Dataset:
    entries = list(official_entries(root / "splits", options.protocol))
    clips = []
    for label, name, group, split in entries:
        video = root / "ReCompress_Videos" / label / f"{name}.avi"
        joints = root / "joint_positions" / label / video.stem / "joint_positions.mat"
        if video.exists():
            streams = {
                "rgb": VideoStream(video),
                "pose": PoseStream(partial(_poses, joints), joints),
            }
            clips.append(Clip(f"{label}/{video.stem}", label, streams, group, split))
    name = "jhmdb" if len({entry.label for entry in entries}) == 21 else root.resolve().name
    dataset = Dataset(name, clips, step_seconds=0.1, horizon=14, official=True)
    return available(dataset, expected=len(entries))


READER = Reader(lambda root: (root / "joint_positions").is_dir(), _read, ("1", "2", "3"))
