"""UTD-MHAD (Chen, Jafari and Kehtarnavaz, 2015): 27 actions by 8 people before a Kinect."""

import re
from functools import partial
from pathlib import Path

import numpy as np

from sportsrec_env.data import ArrayStream, Clip, Dataset, Poses, PoseStream, Stream
from sportsrec_env.data.layouts import UTD_MHAD
from sportsrec_env.data.streams import BulkyStream
from sportsrec_env.data.video import VideoStream
from sportsrec_env.errors import reading
from sportsrec_env.formats.matlab import read_mat
from sportsrec_env.readers.reader import Reader, ReadOptions, available

FPS, INERTIAL_FPS, CLIPS = 30, 50, 861
CLASSES = """
    swipe_left swipe_right wave clap throw arm_cross basketball_shoot draw_x circle_clockwise
    circle_anticlockwise triangle bowling boxing baseball_swing tennis_swing arm_curl tennis_serve
    push knock catch pick_up_and_throw jog walk sit_to_stand stand_to_sit lunge squat
""".split()


def _poses(path: Path) -> Poses:
    (joints,) = read_mat(path, "d_skel")
    points = np.atleast_3d(joints).transpose(2, 0, 1)
    return Poses.at_rate(points, FPS, UTD_MHAD, np.abs(points).sum(-1) > 0)


def _series(path: Path, key: str, time_axis: int, fps: float) -> tuple[np.ndarray, np.ndarray]:
    values = np.moveaxis(read_mat(path, key)[0], time_axis, 0)
    return np.arange(len(values)) / fps, values


def _streams(root: Path, name: str) -> dict[str, Stream]:
    skeleton = root / "Skeleton" / f"{name}_skeleton.mat"
    streams: dict[str, Stream] = {"pose": PoseStream(partial(_poses, skeleton), skeleton)}
    if (video := root / "RGB" / f"{name}_color.avi").exists():
        streams["rgb"] = VideoStream(video)
    if (depth := root / "Depth" / f"{name}_depth.mat").exists():
        streams["depth"] = BulkyStream(partial(_series, depth, "d_depth", -1, FPS), depth)
    if (imu := root / "Inertial" / f"{name}_inertial.mat").exists():
        streams["signals"] = ArrayStream(partial(_series, imu, "d_iner", 0, INERTIAL_FPS), imu)
    return streams


def _skeleton_files(root: Path) -> list[Path]:
    return sorted(root.glob("Skeleton/a*_s*_t*_skeleton.mat"))


def _read(root: Path, options: ReadOptions) -> Dataset:
    clips = []
    for path in _skeleton_files(root):
        name = path.name.removesuffix("_skeleton.mat")
        with reading(path, "a clip named a<class>_s<subject>_t<trial>"):
            action, subject, _ = map(int, re.findall(r"\d+", name))
            label = CLASSES[action - 1]
        split = "train" if subject % 2 else "test"
        clips.append(Clip(name, label, _streams(root, name), f"s{subject}", split))
    labels = {clip.label for clip in clips}
    classes = [name for name in CLASSES if name in labels]
    return available(Dataset("utd-mhad", clips, classes, 4 / FPS, 20, official=True), CLIPS)


READER = Reader(lambda root: bool(_skeleton_files(root)), _read, ("cross-subject",))
