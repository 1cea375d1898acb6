"""Push frames or poses in, and get a decision out as soon as the agent has one."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from os import PathLike
from typing import Any

import numpy as np

from sportsrec_agents.run import Run
from sportsrec_encoders.branch import EncoderSpec
from sportsrec_encoders.pipeline import Pipeline
from sportsrec_encoders.streaming import Loaders, Step, StreamingEncoder
from sportsrec_env.bank import write_clock
from sportsrec_env.data import Layout, Poses
from sportsrec_env.errors import SportsRecError
from sportsrec_env.play import Player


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

    def __init__(self, run: Run, pipeline: Pipeline) -> None:
        self.run, self.pipeline, self.task = run, pipeline, run.task
        self.streams = {branch.stream for branch in pipeline.branches}
        self.layout: Layout | None = next(
            filter(None, (s.layout for s in pipeline.signatures)), None
        )
        self._player = Player(run.agent)
        self.reset()

    @classmethod
    def load(
        cls,
        run: str | PathLike[str],
        *,
        encoder: EncoderSpec | None = None,
        agent: Any = None,
        pose_model: str | PathLike[str] | None = None,
        device: str = "auto",
        precision: str = "auto",
    ) -> "Recognizer":
        """`encoder` and `agent` bring the user's own again, if the run was made with such."""
        loaded = Run.load(run, agent)
        folder = loaded.folder / "model"
        return cls(
            loaded,
            Pipeline.load(
                folder, encoder, pose_model=pose_model, device=device, precision=precision
            ),
        )

    def reset(self) -> None:
        self.decision: Decision | None = None
        self.evidence: list[np.ndarray] = []
        self.observation: np.ndarray | None = None
        self._encoder = StreamingEncoder(self.pipeline)
        self._player.restart()
        self._origin: float | None = None

    def push(
        self, sample: np.ndarray | None = None, time: float | None = None, **streams: np.ndarray
    ) -> Decision | None:
        """Take one moment, at `time` seconds on any clock. Once there is a decision, it stands.

        `sample` is a uint8 RGB frame (H, W, 3), a pose, or a sample of the run's only stream. Give
        several streams by name: `push(rgb=frame, pose=pose, time=t)`. A pose is (J, C) in the run's
        `layout`, with NaN for unknown joints, or (J, C + 1) with a score, which is 0 for those.
        """
        if time is None:
            raise SportsRecError("`push` needs the sample's time in seconds.")
        if sample is not None:
            streams[self._stream_of(np.asarray(sample))] = sample
        # Copied, because cameras reuse their buffers and a sample may wait for its step.
        arrays = {name: self._checked(name, np.array(value)) for name, value in streams.items()}
        self._origin = time if self._origin is None else self._origin
        loaders = {name: partial(np.asarray, array) for name, array in arrays.items()}
        return self.push_lazily(time - self._origin, loaders)

    def push_lazily(self, time: float, loaders: Loaders) -> Decision | None:
        """`push` for a clip's samples, which are loaded only if a step sees them."""
        if lacking := self.pipeline.inputs.isdisjoint(loaders) and set(loaders):
            raise SportsRecError(
                f"This run reads {' and '.join(sorted(self.pipeline.inputs))}, not "
                f"{' and '.join(sorted(lacking))}."
            )
        return self.decision or self._consider(self._encoder.push(time, loaders))

    def finish(self) -> Decision:
        """Say that the action is over, which forces a decision."""
        decision = self.decision or self._consider([self._encoder.finish()])
        assert decision
        return decision

    def _consider(self, steps: Iterable[Step]) -> Decision | None:
        task = self.task
        for step in steps:
            shown = [step.evidence] if task.evidence else []
            self.observation = np.concatenate([step.embedding, *shown, [0, 0]], dtype=np.float32)
            write_clock(self.observation, step.index, step.after_end, task.horizon)
            self.evidence.append(step.evidence)
            mask = np.append(np.ones(task.classes, bool), not self.observation[-1])
            action = int(self._player.act(self.observation[None], mask[None])[0])
            if action < task.classes or not mask[-1]:
                named = action < task.classes
                self.decision = Decision(
                    label=task.class_names[action] if named else None,
                    confidence=float(step.evidence[action]) if named else 0.0,
                    seconds=round(step.index * self.pipeline.step_seconds, 6),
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
        joints, channels = self.pipeline.sample_shape("pose")
        if sample.shape not in ((joints, channels), (joints, channels - 1)):
            raise SportsRecError(
                f"A pose for this run is ({joints}, {channels - 1}) in the {self.layout.name} "
                f"layout, with or without a column of scores, not {sample.shape}."
            )
        valid = sample[:, -1] > 0 if sample.shape[1] == channels else np.ones(joints, bool)
        return Poses(
            np.zeros(1), sample[None, :, : channels - 1], valid[None], self.layout
        ).packed()[0]
