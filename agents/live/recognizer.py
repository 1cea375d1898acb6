"""Push frames or poses in, and get a decision out as soon as the agent has one."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any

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
from sportsrec_env.bank import write_clock
from sportsrec_env.data import Poses, PoseStream, Stream
from sportsrec_env.data.poses import MIN_SCORE
from sportsrec_env.errors import SportsRecError
from sportsrec_env.play import Player
from sportsrec_env.plugins import is_reference
from sportsrec_env.progress import log
from sportsrec_env.readers.media import Media
from sportsrec_env.readers.reader import ReadOptions


@dataclass(frozen=True)
class Decision:
    """`evidence` has a row of class probabilities for each step that was seen.

    `label` is None only if an agent of the user's own waits on the last step.
    """

    label: str | None
    confidence: float
    seconds: float
    evidence: np.ndarray


class Recognizer:
    """Recognises one action. `reset()` readies it for the next.

    Attributes:
        decision: None until there is one.
        evidence: A row for each step so far.
        observation: What the agent was last shown.
        pose: The latest pose that it was shown, given or estimated, as (J, C + 1).
    """

    def __init__(self, run: Run, pipeline: Pipeline, pose_model: PoseModel | None = None) -> None:
        self.run, self.pipeline, self.task = run, pipeline, run.task
        self.streams = pipeline.streams
        self.layout, self._axes = pipeline.pose_format()
        self._pose_model = pose_model
        self._player = Player(run.agent)
        self.reset()

    @classmethod
    def load(
        cls,
        run: str | PathLike[str],
        *,
        encoder: EncoderSpec | None = None,
        agent: Any = None,
        pose_model: PoseModel | None = None,
        device: str = "auto",
        precision: str = "auto",
    ) -> "Recognizer":
        """`encoder`, `agent` and `pose_model` bring the user's own again, if the run has such."""
        loaded = Run.load(run, agent)
        pipeline = Pipeline.load(
            loaded.folder / "model", encoder, device=device, precision=precision
        )
        return cls(loaded, pipeline, pose_model)

    def reset(self) -> None:
        self.decision: Decision | None = None
        self.evidence: list[np.ndarray] = []
        self.observation: np.ndarray | None = None
        self.pose: np.ndarray | None = None
        self._encoder = StreamingEncoder(self.pipeline)
        self._player.restart()
        self._origin: float | None = None
        self._follower: PoseFollower | None = None
        self._poses_given = False

    def push(
        self, sample: np.ndarray | None = None, time: float | None = None, **streams: np.ndarray
    ) -> Decision | None:
        """Take one moment, at `time` seconds on any clock. Once there is a decision, it stands.

        `sample` is a uint8 RGB frame (H, W, 3), a pose, or a sample of the run's only stream. Give
        several streams by name: `push(rgb=frame, pose=pose, time=t)`. A pose is (J, C) in the run's
        `layout`, with NaN for unknown joints, or (J, C + 1) with a score. While no pose has been
        pushed, poses are estimated from the frames.
        """
        if time is None or (sample is None and not streams):
            raise SportsRecError("`push` needs a sample, and its time in seconds.")
        if sample is not None:
            streams[self._stream_of(np.asarray(sample))] = sample
        # Copied, because cameras reuse their buffers and a sample may wait for its step.
        arrays = {name: self._checked(name, np.array(value)) for name, value in streams.items()}
        self._check_streams(arrays)
        origin = time if self._origin is None else self._origin
        loaders = {name: partial(np.asarray, array) for name, array in arrays.items()}
        decision = self._take(time - origin, loaders)
        self._origin = origin
        return decision

    def finish(self) -> Decision:
        """Say that the action is over, which forces a decision."""
        decision = self.decision or self._consider([self._encoder.finish()])
        assert decision
        return decision

    def recognise(self, clip: str | PathLike[str] | Mapping[str, Stream]) -> Decision:
        """The decision on a file, or on a clip's streams, read no further than it needs."""
        streams = clip if isinstance(clip, Mapping) else self.open(clip)
        deque(self.follow(streams), 0)
        return self.finish()

    def open(
        self, path: str | PathLike[str], pose: Path | None = None, **reading: Any
    ) -> dict[str, Stream]:
        """A file's streams. `fps` and `layout` are those of the run's dataset, unless given."""
        options = ReadOptions.checked(**self.run.record["reading"] | reading)
        return Media(options).streams(Path(path), pose)

    def follow(self, streams: Mapping[str, Stream]) -> Iterator[tuple[float, Loaders]]:
        """Start anew, push a clip's moments and yield each, until there is a decision."""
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
            self._take(time, loaders)
            yield time, loaders
            if self.decision:
                return

    def _take(self, time: float, loaders: Loaders) -> Decision | None:
        if self.decision:
            return self.decision
        self._encoder.check_time(time)
        self._poses_given |= "pose" in loaders
        if "pose" in loaders:
            self.pose = loaders["pose"]()
        elif "rgb" in loaders and not self._poses_given and self._estimator and self.layout:
            self._follower = self._follower or PoseFollower(self._estimator)
            if self._follower.is_due(time):
                frame = cache(loaders["rgb"])
                self.pose = self._follower.pose(time, frame()).converted(self.layout).packed()[0]
                loaders = {**loaders, "rgb": frame, "pose": partial(np.asarray, self.pose)}
        return self._consider(self._encoder.push(time, loaders))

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

    def _consider(self, steps: Iterable[Step]) -> Decision | None:
        task = self.task
        for step in steps:
            shown = [step.evidence] if task.evidence else []
            self.observation = np.concatenate([step.embedding, *shown, [0, 0]], dtype=np.float32)
            write_clock(self.observation, step.number, step.after_end, task.horizon)
            self.evidence.append(step.evidence)
            mask = np.append(np.ones(task.classes, bool), not self.observation[-1])
            action = int(self._player.act(self.observation[None], mask[None])[0])
            if action < task.classes or not mask[-1]:
                named = action < task.classes
                self.decision = Decision(
                    label=task.class_names[action] if named else None,
                    confidence=float(step.evidence[action]) if named else 0.0,
                    seconds=round(step.number * self.pipeline.step_seconds, 6),
                    evidence=np.array(self.evidence),
                )
                break
        return self.decision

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
