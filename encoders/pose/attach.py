"""Giving poses to the clips of a dataset that have only video."""

import inspect
from dataclasses import replace
from functools import cached_property

import numpy as np
from safetensors.numpy import load_file, save

from sportsrec_encoders.identity import estimator_key
from sportsrec_encoders.pose.estimator import (
    POSES_A_SECOND,
    NoEstimator,
    PoseEstimator,
    PoseFollower,
    PoseModel,
    estimator_name,
    open_estimator,
)
from sportsrec_env.data import Clip, Dataset, Poses, PoseStream, Stream, tracking
from sportsrec_env.errors import reading
from sportsrec_env.storage import atomically, cache_folder, digest


class EstimatedPoses(PoseStream):
    """Estimated when first wanted, and cached apart from what encoders make of them."""

    def __init__(self, video: Stream, estimator: PoseEstimator, key: str) -> None:
        super().__init__(self._cached)
        self._video, self._estimator, self._key = video, estimator, key
        self.estimator_name = estimator_name(estimator)

    @cached_property
    def fingerprint(self) -> str:
        return digest(self._video.fingerprint, self._key)

    def _cached(self) -> Poses:
        path = cache_folder("poses", f"{self.fingerprint}.safetensors")
        if not path.exists():
            follower = PoseFollower(self._estimator)
            moments = [follower.pose(t, load()) for t, load in self._video if follower.is_due(t)]
            arrays = {
                name: np.concatenate([getattr(moment, name) for moment in moments])
                for name in ("times", "points", "valid")
            }
            with atomically(path) as draft:
                draft.write_bytes(save(arrays))
        with reading(path, "cached poses, which are safe to delete"):
            return Poses(**load_file(path), layout=self._estimator.layout)


def with_estimated_poses(dataset: Dataset, model: PoseModel | None, required: bool) -> Dataset:
    """With no estimator at hand, the dataset stays as it is, with a note, unless `required`."""
    lacking = {
        clip for clip in dataset.clips if "rgb" in clip.streams and "pose" not in clip.streams
    }
    given = (clip.streams["pose"] for clip in dataset.clips if "pose" in clip.streams)
    example = next(given, None)
    if not lacking or (example and next(iter(example)).load().shape[-1] > 3):
        return dataset  # 2D estimates would not go with 3D poses
    try:
        estimator = open_estimator(model)
    except NoEstimator as error:
        if required and not example:
            raise
        note = f"{len(lacking)} videos have no poses, and run on their frames alone. {error}"
        return replace(dataset, notes=[*dataset.notes, note])
    key = digest(estimator_key(estimator), POSES_A_SECOND, inspect.getsource(tracking))

    def with_poses(clip: Clip) -> Clip:
        poses = EstimatedPoses(clip.streams["rgb"], estimator, key)
        cut = clip.cut
        if cut:
            whole = EstimatedPoses(cut.streams["rgb"], estimator, key)
            cut = cut._replace(streams={**cut.streams, "pose": whole})
        return replace(clip, streams={**clip.streams, "pose": poses}, cut=cut)

    note = f"Poses for {len(lacking)} videos are estimated, by {estimator_name(estimator)}."
    clips = [with_poses(clip) if clip in lacking else clip for clip in dataset.clips]
    return replace(dataset, clips=clips, notes=[*dataset.notes, note])


def estimator_of(dataset: Dataset) -> str | None:
    """The name of what estimated poses for these clips, if anything did."""
    streams = (clip.streams.get("pose") for clip in dataset.clips)
    return next((s.estimator_name for s in streams if isinstance(s, EstimatedPoses)), None)
