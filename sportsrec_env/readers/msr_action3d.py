"""MSRAction3D (Li, Zhang and Liu, 2010): 20 actions by 10 people, as skeletons and depth maps."""

import re
from functools import partial
from pathlib import Path

import numpy as np

from sportsrec_env.data import Clip, Dataset, Poses, PoseStream, Stream
from sportsrec_env.data.layouts import MSR_ACTION3D
from sportsrec_env.data.streams import BulkyStream
from sportsrec_env.errors import reading
from sportsrec_env.formats.matlab import read_mat
from sportsrec_env.readers.reader import Reader, ReadOptions, available

FPS, CLIPS = 15, 557
CLASSES = """
    high_arm_wave horizontal_arm_wave hammer hand_catch forward_punch high_throw draw_x draw_tick
    draw_circle hand_clap two_hand_wave side_boxing bend forward_kick side_kick jogging
    tennis_swing tennis_serve golf_swing pick_up_and_throw
""".split()
SUBSETS = {
    "all": range(1, 21),
    "AS1": (2, 3, 5, 6, 10, 13, 18, 20),
    "AS2": (1, 4, 7, 8, 9, 11, 12, 14),
    "AS3": (6, 14, 15, 16, 17, 18, 19, 20),
}
# Each subject makes three attempts. Test one trains on the first, and test two on two of them.
# A protocol that names no test is the third, which trains on the odd subjects.
TRAINING_ATTEMPTS = {"test1": 1, "test2": 2}
PROTOCOLS = (*SUBSETS, *(f"{subset}-{test}" for subset in SUBSETS for test in TRAINING_ATTEMPTS))


def _poses(path: Path) -> Poses:
    # The fourth column, a confidence, is 0 on some good joints. Lost frames are all zero.
    points = np.loadtxt(path).reshape(-1, 20, 4)[..., :3]
    return Poses.at_rate(points, FPS, MSR_ACTION3D, np.abs(points).sum(-1) > 0)


def _depth(path: Path) -> tuple[np.ndarray, np.ndarray]:
    if path.suffix == ".mat":
        maps = np.atleast_3d(read_mat(path, "depth")[0]).transpose(2, 0, 1)
    else:
        values = np.fromfile(path, "<i4")
        frames, columns, rows = values[:3]
        maps = values[3:].reshape(frames, rows, columns)
    return np.arange(len(maps)) / FPS, maps


def _find(root: Path, pattern: str) -> dict[str, Path]:
    files = sorted([*root.glob(f"a??_s??_e??_{pattern}"), *root.glob(f"*/a??_s??_e??_{pattern}")])
    return {path.name[:11]: path for path in files}


def _read(root: Path, options: ReadOptions) -> Dataset:
    subset, _, test = str(options.protocol).partition("-")
    skeletons = _find(root, "skeleton3D.txt")
    depths = _find(root, "sdepth.bin") | _find(root, "sdepth.mat")
    # Ten clips have no usable skeleton, and published results leave them out.
    for listing in root.glob("**/files_used_in_cvpr12_paper.txt"):
        with reading(listing, "a list of clips"):
            used = set(listing.read_text(encoding="utf-8-sig").split())
        skeletons = {name: path for name, path in skeletons.items() if name in used}
    clips = []
    for name, path in skeletons.items():
        action, subject, attempt = map(int, re.findall(r"\d+", name))
        streams: dict[str, Stream] = {"pose": PoseStream(partial(_poses, path), path)}
        if name in depths:
            streams["depth"] = BulkyStream(partial(_depth, depths[name]), depths[name])
        trains = attempt <= TRAINING_ATTEMPTS[test] if test else subject % 2
        if action in SUBSETS[subset]:
            split = "train" if trains else "test"
            clips.append(Clip(name, CLASSES[action - 1], streams, f"s{subject}", split))
    labels = {clip.label for clip in clips}
    classes = [name for name in CLASSES if name in labels]
    dataset = Dataset("msr-action3d", clips, classes, 2 / FPS, 24, official=True)
    return available(dataset, expected=len(clips) + CLIPS - len(skeletons))


READER = Reader(lambda root: bool(_find(root, "skeleton3D.txt")), _read, PROTOCOLS)
