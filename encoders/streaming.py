"""Fitted encoders, sample by sample. Steps come out with the numbers that a bank has for them."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from sportsrec_encoders.pipeline import Pipeline
from sportsrec_encoders.stepping import Stepper
from sportsrec_env.data.limits import check_length
from sportsrec_env.data.timing import first_step_seeing, steps_reached
from sportsrec_env.errors import SportsRecError

Loaders = Mapping[str, Callable[[], np.ndarray]]


class Step(NamedTuple):
    """`evidence` is (1 + branches, K): the fused one, and then each branch's own."""

    number: int
    embedding: np.ndarray
    evidence: np.ndarray
    after_end: bool


class StreamingEncoder:
    """A sample is loaded and embedded only if a step sees it. Time and memory a step are flat.

    Attributes:
        skipped: Streams whose samples the next step is not to load.
    """

    def __init__(self, pipeline: Pipeline, compiled: bool = True) -> None:
        self._pipeline = pipeline
        self._shapes = [
            *(signature.shape for signature in pipeline.signatures),
            (len(pipeline.branches),),
        ]
        self._stepper = Stepper(pipeline.network, self._shapes, pipeline.network.memory, compiled)
        self.reset()

    def reset(self) -> None:
        self.skipped: Collection[str] = ()
        self._state, self._next_step, self._time = self._stepper.start, 0, -np.inf
        self._unseen: dict[str, Callable[[], np.ndarray]] = {}
        self._embeds = [branch.start() for branch in self._pipeline.branches]
        self._inputs = [np.zeros((1, 1, *shape), np.float32) for shape in self._shapes]

    def check_time(self, time: float) -> None:
        if not time > self._time or time < 0:
            raise SportsRecError(
                f"Times are seconds and must rise, but {time} follows {max(self._time, 0)}. "
                "Push the streams of one moment together."
            )
        check_length("The pause before this sample", time - max(self._time, 0))

    def push(self, time: float, samples: Loaders) -> Iterator[Step]:
        """Take the samples of one moment, by stream, and yield the steps that are now complete."""
        self.check_time(time)
        self._time = time
        pace = self._pipeline.step_seconds
        first_seeing, reached = int(first_step_seeing(time, pace)), steps_reached(time, pace)
        while self._next_step < first_seeing:
            yield self._step()
        self._unseen.update(samples)
        while self._next_step < reached:
            yield self._step()

    def finish(self) -> Step:
        """The first step after the clip's end."""
        if self._time < 0:
            raise SportsRecError("Nothing has been pushed, so there is nothing to recognise.")
        return self._step(after_end=True)

    def _step(self, after_end: bool = False) -> Step:
        due = self._pipeline.streams.intersection(self._unseen).difference(self.skipped)
        samples = {stream: self._unseen.pop(stream)() for stream in due}
        for index, branch in enumerate(self._pipeline.branches):
            if branch.stream in samples:
                features = self._embeds[index](samples[branch.stream][None])[None]
                if features.shape != self._inputs[index].shape:
                    raise SportsRecError(
                        f"This {branch.stream} gives features of {features.shape[2:]}, "
                        f"but {branch.name} was fitted on {self._inputs[index].shape[2:]}."
                    )
                self._inputs[index] = features
                self._inputs[-1][..., index] = 1
        embedding, evidence, self._state = self._stepper(self._inputs, self._state)
        self._next_step += 1
        return Step(self._next_step - 1, embedding[0, 0], evidence[0, 0], after_end)
