"""How well is the athlete found? Against the silhouettes of J-HMDB (Jhuang et al., 2013)."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from sportsrec_benchmarks.studies import Rows
from sportsrec_encoders.frames.athlete import MATCH, AthleteDetector, Scene, overlaps
from sportsrec_env.data import Clip
from sportsrec_env.formats.matlab import read_mat
from sportsrec_env.progress import tracked
from sportsrec_env.readers import open_dataset

_FRAMES, _GAP = (6, 13), 2  # of each clip, and how far back motion is measured from


def against_silhouettes(folder: Path, seeds: Sequence[int]) -> Rows:
    """The first box that overlaps the silhouette's by half is right, and any other is false."""
    dataset = open_dataset(folder)
    train, test = (
        [scene for clip in dataset.split(split) for scene in _scenes(folder, clip)]
        for split in ("train", "test")
    )
    rows = []
    for rounds in tracked([0, 1, 3], "Mining"):
        detectors = [AthleteDetector(rounds, seed).fit(train) for seed in seeds]
        for clustered in (False, True):
            found = [
                overlaps(
                    each.detect(*scene[:2]) if clustered else each.windows(*scene[:2])[0], scene.box
                )
                for each in detectors
                for scene in test
            ]
            hits, boxes = sum((x >= MATCH).any() for x in found), sum(map(len, found))
            rates = {
                "detection rate": hits / len(found),
                "false-alarm rate": 1 - hits / max(boxes, 1),
            }
            rows.append(
                {
                    "rounds": rounds,
                    "clustered": clustered,
                    **rates,
                    "boxes a frame": boxes / len(found),
                }
            )
    return rows


def _scenes(folder: Path, clip: Clip) -> list[Scene]:
    (masks,) = read_mat(folder / "puppet_mask" / clip.id / "puppet_mask.mat", "part_mask")
    frames = [load() for _, load in islice(clip.streams["rgb"], max(_FRAMES) + 1)]
    scenes = []
    for index in _FRAMES:
        if index < min(len(frames), masks.shape[2]) and (mask := masks[..., index]).any():
            rows, columns = mask.nonzero()
            box = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
            scenes.append(
                Scene(frames[index - _GAP], frames[index], box / np.tile(mask.shape[::-1], 2))
            )
    return scenes
