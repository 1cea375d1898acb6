"""What a pose estimator is, which one to use, and following the athlete with it."""

import os
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Protocol

import numpy as np

from sportsrec_env.data import Layout, Poses
from sportsrec_env.data.timing import steps_reached
from sportsrec_env.data.tracking import AthleteTracker
from sportsrec_env.errors import SportsRecError
from sportsrec_env.plugins import instantiate, is_reference, reference_to, require_method
from sportsrec_env.storage import cache_folder

# Poses are estimated this often at most, whatever the video's rate.
POSES_A_SECOND = 15
BLAZEPOSE_FILE = "pose_landmarker_full.task"


class PoseEstimator(Protocol):
    layout: Layout

    def estimate(self, frame: np.ndarray, memory: dict) -> np.ndarray:
        """uint8 RGB (H, W, 3) → (people, J, 3): x and y in pixels, and a score.

        `memory` is empty at the start of a clip, and is for whatever helps with its next frame.
        """
        ...


PoseModel = PoseEstimator | str | PathLike[str]


class NoEstimator(SportsRecError):
    """None was asked for, and the default one is not there."""


def estimator_name(estimator: PoseEstimator) -> str:
    name = reference_to(estimator)
    return "blazepose" if name.startswith("sportsrec_") else name


def open_estimator(model: PoseModel | None = None) -> PoseEstimator:
    """From a BlazePose `.task` file or its folder, `module:Class` or an object."""
    model = model or os.environ.get("SPORTSREC_POSE_MODEL")
    if isinstance(model, str) and is_reference(model) and not Path(model).exists():
        return _with_layout(instantiate(model, "pose estimator", "estimate"))
    if model and not isinstance(model, str | PathLike):
        return _with_layout(require_method(model, "pose estimator", "estimate"))
    missing = SportsRecError if model else NoEstimator
    if not find_spec("ai_edge_litert"):
        raise missing('Estimating poses needs the extra `pose`: pip install ".[pose]".')

    from sportsrec_encoders.pose.blazepose import BlazePose

    if model and isinstance(model, str | PathLike):
        return BlazePose(Path(model, BLAZEPOSE_FILE) if Path(model).is_dir() else Path(model))
    folders = [cache_folder("models")]
    if data := os.environ.get("SPORTSREC_DATA"):
        folders.append(Path(data, "models"))
    for folder in folders:
        if (folder / BLAZEPOSE_FILE).is_file():
            return BlazePose(folder / BLAZEPOSE_FILE)
    raise missing(
        f"Estimating poses needs MediaPipe's {BLAZEPOSE_FILE}: put it in {folders[0]}, or name it "
        "with --pose-model."
    )


def _with_layout(estimator: PoseEstimator) -> PoseEstimator:
    if not isinstance(getattr(estimator, "layout", None), Layout):
        raise SportsRecError(
            f"The pose estimator {reference_to(estimator)} does not name its joints. Give it a "
            '`layout`, such as `sportsrec_env.data.get_layout("coco")`.'
        )
    return estimator


class PoseFollower:
    """The athlete's pose in one clip, frame by frame. Files and live input both go through it."""

    def __init__(self, estimator: PoseEstimator) -> None:
        self._estimator, self._tracker = estimator, AthleteTracker()
        self._memory: dict = {}
        self._done = 0

    def is_due(self, time: float) -> bool:
        return steps_reached(time, 1 / POSES_A_SECOND) > self._done

    def pose(self, time: float, frame: np.ndarray) -> Poses:
        """One moment's `Poses`, with no valid joint if the athlete is not seen."""
        self._done = steps_reached(time, 1 / POSES_A_SECOND)
        layout = self._estimator.layout
        try:
            people = np.asarray(self._estimator.estimate(frame, self._memory), np.float64)
        except Exception as error:
            raise SportsRecError(
                f"The pose estimator {estimator_name(self._estimator)} failed on a frame of shape "
                f"{frame.shape} ({type(error).__name__}: {error})."
            ) from error
        if people.size and people.shape[1:] != (len(layout.joints), 3):
            raise SportsRecError(
                f"The pose estimator gave {people.shape}, not (people, {len(layout.joints)}, 3)."
            )
        athlete = self._tracker.pick(time, people)
        points = np.full((len(layout.joints), 2), np.nan) if athlete is None else athlete
        valid = ~np.isnan(points).any(-1)
        return Poses(np.array([time]), points[None].astype(np.float32), valid[None], layout)
