"""Push frames or poses in, and get a decision out as soon as the agent has one."""

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike

import numpy as np

from sportsrec_agents.live.intake import Intake
from sportsrec_encoders.branch import PICTURES
from sportsrec_encoders.streaming import Step
from sportsrec_env.bank import write_clock
from sportsrec_env.data import Stream
from sportsrec_env.envs.batched import join_parts
from sportsrec_env.envs.glimpses import GLIMPSES_FILE, Glimpses
from sportsrec_env.errors import reading
from sportsrec_env.ids import RECOGNISE, SENSE


@dataclass(frozen=True)
class Decision:
    """`evidence` has a row of class probabilities for each step that was seen.

    `label` is None only if an agent of the user's own waits on the last step.
    """

    label: str | None
    confidence: float
    seconds: float
    evidence: np.ndarray


class Recognizer(Intake):
    """Recognises one action. `reset()` readies it for the next.

    With a run of `SportsRecSense-v0`, only the frames that the agent asks for are encoded.

    Attributes:
        decision: None until there is one.
        evidence: A row for each step so far.
    """

    envs = RECOGNISE, SENSE

    @property
    def is_done(self) -> bool:
        return self.decision is not None

    def reset(self) -> None:
        super().reset()
        self.decision: Decision | None = None
        self.evidence: list[np.ndarray] = []
        if self._glimpses:
            self._looked, self._encoder.skipped = (
                self._glimpses.none(1, self.task.classes),
                PICTURES,
            )

    def push(
        self, sample: np.ndarray | None = None, time: float | None = None, **streams: np.ndarray
    ) -> Decision | None:
        """Take one moment, at `time` seconds on any clock. Once there is a decision, it stands.

        `sample` is a uint8 RGB frame (H, W, 3), a pose, or a sample of the run's only stream. Give
        several streams by name: `push(rgb=frame, pose=pose, time=t)`. A pose is (J, C) in the run's
        `layout`, with NaN for unknown joints, or (J, C + 1) with a score. While no pose has been
        pushed, poses are estimated from the frames.
        """
        self._push(sample, time, streams)
        return self.decision

    def finish(self) -> Decision:
        """Say that the action is over, which forces a decision."""
        if not self.decision:
            self._consider([self._encoder.finish()])
        assert self.decision
        return self.decision

    def recognise(self, clip: str | PathLike[str] | Mapping[str, Stream]) -> Decision:
        """The decision on a file, or on a clip's streams, read no further than it needs."""
        streams = clip if isinstance(clip, Mapping) else self.open(clip)
        deque(self.follow(streams), 0)
        return self.finish()

    @cached_property
    def _glimpses(self) -> Glimpses | None:
        if self.task.env != SENSE:
            return None
        with reading(path := self.run.folder / "model" / GLIMPSES_FILE, "part of a run"):
            weights = np.load(path, allow_pickle=False)
        return Glimpses(
            [b.stream in PICTURES for b in self.pipeline.branches], self.task.horizon, weights
        )

    def _consider(self, steps: Iterable[Step]) -> None:
        task = self.task
        for step in steps:
            parts = self._parts(step)
            self.observation = observation = join_parts(parts, task.evidence)[0]
            self.evidence.append(evidence := parts["evidence"][0])
            mask = np.arange(task.actions) < (task.classes if observation[-1] else task.actions)
            action = int(self._player.act(observation[None], mask[None])[0])
            if self._glimpses:
                self._encoder.skipped = () if action > task.classes else PICTURES
            if (named := action < task.classes) or not mask[-1]:
                self.decision = Decision(
                    label=task.class_names[action] if named else None,
                    confidence=float(evidence[action]) if named else 0.0,
                    seconds=round(step.number * self.pipeline.step_seconds, 6),
                    evidence=np.array(self.evidence),
                )
                return

    def _parts(self, step: Step) -> dict[str, np.ndarray]:
        embedding, number = step.embedding[None], np.array([step.number])
        if not self._glimpses:
            write_clock(clock := np.empty((1, 2)), number, step.after_end, self.task.horizon)
            return {"embedding": embedding, "evidence": step.evidence[:1], "clock": clock}
        streams = step.evidence[None, 1:]
        if not self._encoder.skipped:
            self._glimpses.look(self._looked, np.array([0]), streams, number)
        return self._glimpses.observe(
            self._looked, embedding, streams, number, np.array([step.after_end])
        )
