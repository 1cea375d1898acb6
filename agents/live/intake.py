"""Taking in frames, poses and signals, checked, and turning them into steps for an agent."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache, cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from sportsrec_agents.live.sources import moments
from sportsrec_agents.run import Run
from sportsrec_encoders.branch import EncoderSpec
from sportsrec_encoders.pipeline import Pipeline
from sportsrec_encoders.pose.estimator import (
    NoEstimator,
    PoseEstimator,
    PoseFollower,
    PoseModel,
    open_estimator,
)
from sportsrec_encoders.streaming import Loaders, Step, StreamingEncoder
from sportsrec_env.data import Poses, PoseStream, Stream
from sportsrec_env.data.poses import MIN_SCORE
from sportsrec_env.errors import SportsRecError
from sportsrec_env.play import Player
from sportsrec_env.plugins import is_reference
from sportsrec_env.progress import log
from sportsrec_env.readers.media import Media
from sportsrec_env.readers.reader import ReadOptions


class Intake:
    """What `Recognizer` and `Detector` share.

    Attributes:
        observation: What the agent was last shown.
        pose: The latest pose, given or estimated, as (J, C + 1).
    """

    envs: ClassVar[tuple[str, ...]]  # whose runs it takes

    def __init__(
        self,
        run: Run,
        pipeline: Pipeline,
        pose_model: PoseModel | None = None,
        compiled: bool = True,
    ) -> None:
        self.run, self.pipeline, self.task = run, pipeline, run.task
        self.streams = pipeline.streams
        self.layout, self._axes = pipeline.pose_format()
        self._pose_model = pose_model
        self._player, self._encoder = Player(run.agent), StreamingEncoder(pipeline, compiled)
        self.reset()

    @classmethod
    def load(
        cls,
        run: str | PathLike[str] | Run,
        *,
        encoder: EncoderSpec | None = None,
        agent: Any = None,
        pose_model: PoseModel | None = None,
        device: str = "auto",
        precision: str = "auto",
        compiled: bool = True,
    ) -> Self:
        """`encoder`, `agent` and `pose_model` bring the user's own again, if the run has such.

        Unless `compiled`, a first load is seconds quicker, and each step milliseconds slower.
        """
        run = run if isinstance(run, Run) else Run.load(run, agent)
        if run.task.env not in cls.envs:
            raise SportsRecError(
                f"{run.folder}: is a run of {run.task.env}, and a {cls.__name__} takes one of "
                f"{' or '.join(cls.envs)}."
            )
        pipeline = Pipeline.load(run.folder / "model", encoder, device=device, precision=precision)
        return cls(run, pipeline, pose_model, compiled)

    @property
    def is_done(self) -> bool:
        return False

    def reset(self) -> None:
        self.observation: np.ndarray | None = None
        self.pose: np.ndarray | None = None
        self._encoder.reset()
        self._player.restart()
        self._origin: float | None = None
        self._follower: PoseFollower | None = None
        self._poses_given = False

    def open(
        self, path: str | PathLike[str], pose: Path | None = None, **reading: Any
    ) -> dict[str, Stream]:
        """A file's streams. `fps` and `layout` are those of the run's dataset, unless given."""
        options = ReadOptions.checked(**self.run.record["reading"] | reading)
        return Media(options).streams(Path(path), pose)

    def follow(self, streams: Mapping[str, Stream]) -> Iterator[tuple[float, Loaders]]:
        """Start anew, push a clip's moments and yield each, until no more is needed."""
        self.reset()
        self._check_streams(streams)
        self._poses_given = "pose" in streams
        estimating = "rgb" in streams and not self._poses_given and self._estimator
        used = {
            name: x
            for name, x in streams.items()
            if name in self.streams or (estimating and name == "rgb")
        }
        if isinstance(pose := used.get("pose"), PoseStream) and self.layout:
            used["pose"] = pose.converted(self.layout)
        for time, loaders in moments(used):
            loaders = {name: cache(load) for name, load in loaders.items()}
            self._take(time, loaders)
            yield time, loaders
            if self.is_done:
                return

    def _consider(self, steps: Iterable[Step]) -> None:
        """Show the agent these steps, for as long as it needs any."""
        raise NotImplementedError

    def _push(
        self, sample: np.ndarray | None, time: float | None, streams: dict[str, np.ndarray]
    ) -> None:
        if time is None or (sample is None and not streams):
            raise SportsRecError("`push` needs a sample, and its time in seconds.")
        if sample is not None:
            streams[self._stream_of(np.asarray(sample))] = sample
        # Copied, because cameras reuse their buffers and a sample may wait for its step.
        arrays = {name: self._checked(name, np.array(value)) for name, value in streams.items()}
        self._check_streams(arrays)
        origin = time if self._origin is None else self._origin
        loaders = {name: partial(np.asarray, array) for name, array in arrays.items()}
        self._take(time - origin, loaders)
        self._origin = origin

    def _take(self, time: float, loaders: Loaders) -> None:
        if self.is_done:
            return
        self._encoder.check_time(time)
        self._poses_given |= "pose" in loaders
        if "pose" in loaders:
            self.pose = loaders["pose"]()
        elif "rgb" in loaders and not self._poses_given and self._estimator and self.layout:
            self._follower = self._follower or PoseFollower(self._estimator)
            if self._follower.is_due(time):
                poses = self._follower.pose(time, loaders["rgb"]())
                self.pose = poses.converted(self.layout).packed()[0]
                loaders = {**loaders, "pose": partial(np.asarray, self.pose)}
        self._consider(self._encoder.push(time, loaders))

    @cached_property
    def _estimator(self) -> PoseEstimator | None:
        """What gives poses for plain video, if this run can use such."""
        if self._axes != 2:
            return None
        fitted_on = self.pipeline.pose_estimator
        if fitted_on and is_reference(fitted_on) and not self._pose_model:
            raise SportsRecError(
                f"{self.run.folder}: was made with your pose estimator {fitted_on}, and a file "
                f"never imports code. Supply it again: --pose-model {fitted_on}."
            )
        try:
            estimator = open_estimator(self._pose_model)
        except NoEstimator as error:
            if fitted_on or "rgb" not in self.streams:
                raise
            log.warning(f"The video has no poses, and runs on its frames alone. {error}")
            return None
        if not fitted_on:
            log.warning("Poses are estimated from the video, though this run learnt from others.")
        return estimator

    def _check_streams(self, given: Collection[str]) -> None:
        if self.streams.isdisjoint(given) and not ("rgb" in given and self._axes == 2):
            raise SportsRecError(
                f"This run reads {' and '.join(sorted(self.streams))}, not {' and '.join(given)}."
            )

    def _stream_of(self, sample: np.ndarray) -> str:
        if sample.ndim == 3:
            return "rgb"
        if self.layout and sample.ndim == 2 and sample.shape[1] <= 4:
            return "pose"
        others = self.streams - {"rgb", "pose"}
        if len(others) != 1:
            raise SportsRecError(
                f"A sample of shape {sample.shape} is not plainly one of this run's streams "
                f"({', '.join(sorted(self.streams))}). Give it by name, as in `push(rgb=frame)`."
            )
        return others.pop()

    def _checked(self, stream: str, sample: np.ndarray) -> np.ndarray:
        if stream == "rgb" and (sample.dtype != np.uint8 or sample.shape[2:] != (3,)):
            raise SportsRecError(
                f"A frame is uint8 RGB (H, W, 3), not {sample.dtype} {sample.shape}."
            )
        if stream != "pose" or self.layout is None:
            return sample
        joints, channels = len(self.layout.joints), self._axes + 1
        if sample.shape not in ((joints, channels), (joints, channels - 1)):
            raise SportsRecError(
                f"A pose for this run is ({joints}, {channels - 1}) in the {self.layout.name} "
                f"layout, with or without a column of scores, not {sample.shape}."
            )
        valid = sample[:, -1] >= MIN_SCORE if sample.shape[1] == channels else np.ones(joints, bool)
        return Poses(
            np.zeros(1), sample[None, :, : channels - 1], valid[None], self.layout
        ).packed()[0]
