"""Fitted encoders, sample by sample. Steps come out with the numbers that a bank has for them."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import torch

from sportsrec_encoders.heads.past import Past
from sportsrec_encoders.pipeline import Pipeline
from sportsrec_env.data.limits import check_length
from sportsrec_env.data.timing import first_step_seeing, steps_reached
from sportsrec_env.errors import SportsRecError

Loaders = Mapping[str, Callable[[], np.ndarray]]


class Step(NamedTuple):
    number: int
    embedding: np.ndarray
    evidence: np.ndarray
    after_end: bool


class StreamingEncoder:
    """A sample is loaded and embedded only if a step sees it. Time and memory a step are flat."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._read = pipeline, pipeline.streams
        self._past, self._next_step, self._time = Past(), 0, -np.inf
        self._unseen: dict[str, Callable[[], np.ndarray]] = {}
        self._features = [
            torch.zeros(1, 1, *signature.shape, device=pipeline.device)
            for signature in pipeline.signatures
        ]
        self._present = torch.zeros(1, 1, len(self._features), device=pipeline.device)

    def check_time(self, time: float) -> None:
        if not time > self._time or time < 0:
            raise SportsRecError(
                f"Times are seconds and must rise, but {time} follows {max(self._time, 0)}. "
                "Push the streams of one moment together."
            )
        check_length("The stream", time)

    def push(self, time: float, samples: Loaders) -> Iterator[Step]:
        """Take the samples of one moment, by stream, and yield the steps that are now complete."""
        self.check_time(time)
        self._time = time
        pace = self._pipeline.step_seconds
        while self._next_step < first_step_seeing(time, pace):
            yield self._step()
        self._unseen.update(samples)
        while self._next_step < steps_reached(time, pace):
            yield self._step()

    def finish(self) -> Step:
        """The first step after the clip's end."""
        if self._time < 0:
            raise SportsRecError("Nothing has been pushed, so there is nothing to recognise.")
        return self._step(after_end=True)

    @torch.inference_mode()
    def _step(self, after_end: bool = False) -> Step:
        samples = {stream: load() for stream, load in self._unseen.items() if stream in self._read}
        self._unseen.clear()
        for index, branch in enumerate(self._pipeline.branches):
            if branch.stream in samples:
                features = torch.from_numpy(branch.embed(samples[branch.stream][None]))[None]
                if features.shape != self._features[index].shape:
                    raise SportsRecError(
                        f"This {branch.stream} gives features of {tuple(features.shape[2:])}, "
                        f"but {branch.name} was fitted on {tuple(self._features[index].shape[2:])}."
                    )
                self._features[index] = features.to(self._pipeline.device)
                self._present[..., index] = 1
        embedding, evidence = self._pipeline.network(self._features, self._present, self._past)
        self._past = self._past.continued()
        self._next_step += 1
        arrays = embedding[0, 0].cpu().numpy(), evidence[0, 0, 0].cpu().numpy()
        return Step(self._next_step - 1, *arrays, after_end)
