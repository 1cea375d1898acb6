"""Examples from untrimmed recordings: excerpts that end anywhere, with a label for every step."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sportsrec_encoders.heads.examples import Batch, Examples
from sportsrec_env.data.recordings import Event

_IDLE_SHARE, _WARM_UP = 0.2, 0.6


class Script(NamedTuple):
    """A recording's labels: `labels[i]` holds from `changes[i]` to `changes[i + 1]` seconds."""

    changes: np.ndarray
    labels: np.ndarray

    @classmethod
    def of(cls, events: Sequence[Event], seconds: float, class_names: Sequence[str]) -> "Script":
        """The last class is idleness. Of events that overlap, the later one holds."""
        changes = np.unique([0, seconds, *(time for event in events for time in event[1:])])
        labels = np.full(len(changes) - 1, len(class_names) - 1)
        for label, *ends in events:
            labels[slice(*np.searchsorted(changes, ends))] = class_names.index(label)
        return cls(changes, labels)

    def at(self, times: np.ndarray) -> np.ndarray:
        return self.labels[np.searchsorted(self.changes[1:-1], times, "right")]

    def stretches(self, longest: float) -> list[tuple[float, float, int]]:
        """Start, end and label of pieces that together make up the recording."""
        return [
            (*ends, label)
            for (start, end), label in zip(pairwise(self.changes), self.labels, strict=True)
            for ends in pairwise(np.linspace(start, end, int((end - start) / longest) + 2))
        ]


@dataclass(frozen=True)
class Excerpts(Examples):
    """An example is a stretch of one label, in which an excerpt ends.

    `stretches` (N, 3) holds each one's index in `timelines` and `scripts`, its start and its end.
    """

    scripts: Sequence[Script] = ()
    stretches: np.ndarray = field(default_factory=lambda: np.zeros((0, 3)))

    def pick(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Idleness has many more looks than any action, and gets a share of its own."""
        picks = super().pick(count, rng)
        idle = rng.choice(np.flatnonzero(self.labels == self.labels.max()), count)
        return np.where(rng.random(count) < _IDLE_SHARE, idle, picks)

    def _play(self, indices: np.ndarray, rng: np.random.Generator | None) -> Batch:
        features, labels = [], []
        for recording, start, end in self.stretches[indices]:
            place, tempo = (rng.random(), np.exp(rng.normal(0, 0.2))) if rng else (0.5, 1)
            before = np.arange(1 - self.max_steps, 1) * self.step_seconds * tempo
            times = start + place * (end - start) + before
            timeline = self.timelines[int(recording)]
            features.append(timeline.values[np.searchsorted(timeline.times[1:], times, "right")])
            labels.append(self.scripts[int(recording)].at(times))
        lengths = [self.max_steps] * len(indices)
        batch = self._on_device(np.stack(features), np.stack(labels), lengths)
        return batch._replace(warm_up=_WARM_UP)
