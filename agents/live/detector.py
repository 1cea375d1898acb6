"""Push an endless stream in, and get timed events out."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from os import PathLike

import numpy as np

from sportsrec_agents.live.intake import Intake
from sportsrec_encoders.streaming import Step
from sportsrec_env.data import Stream
from sportsrec_env.envs.batched import join_parts
from sportsrec_env.envs.events import Reminder
from sportsrec_env.ids import STREAM


@dataclass(frozen=True)
class Detection:
    """`seconds` is when the action was named, from the stream's start."""

    seconds: float
    label: str
    confidence: float


class Detector(Intake):
    """Names each action of a stream once. It keeps nothing that grows with the stream."""

    envs = (STREAM,)

    def reset(self) -> None:
        super().reset()
        self._reminder = Reminder(self.task.classes, self.pipeline.step_seconds)
        self._memory = self._reminder.none(1)
        self._found: list[Detection] = []

    def push(
        self, sample: np.ndarray | None = None, time: float | None = None, **streams: np.ndarray
    ) -> list[Detection]:
        """As `Recognizer.push`. It returns what was named now, which is mostly nothing."""
        self._push(sample, time, streams)
        return self._hand_over()

    def finish(self) -> list[Detection]:
        """Say that the stream is over, and get what its last samples bring."""
        self._consider([self._encoder.finish()])
        return self._hand_over()

    def detect(self, source: str | PathLike[str] | Mapping[str, Stream]) -> Iterator[Detection]:
        """The events of a file, or of a recording's streams, each as soon as it is named."""
        for _ in self.follow(source if isinstance(source, Mapping) else self.open(source)):
            yield from self._hand_over()
        yield from self.finish()

    def _hand_over(self) -> list[Detection]:
        found, self._found = self._found, []
        return found

    def _consider(self, steps: Iterable[Step]) -> None:
        task = self.task
        for step in steps:
            evidence = step.evidence[:1]
            seen = join_parts(
                self._reminder.observe(self._memory, step.embedding[None], evidence), task.evidence
            )
            self.observation, actions = (
                seen[0],
                self._player.act(seen, np.ones((1, task.actions), bool)),
            )
            self._reminder.note(self._memory, actions, evidence)
            if (action := int(actions[0])) < task.classes:
                seconds = round(step.number * self.pipeline.step_seconds, 6)
                self._found.append(
                    Detection(
                        seconds, task.class_names[action], round(float(evidence[0, action]), 4)
                    )
                )
