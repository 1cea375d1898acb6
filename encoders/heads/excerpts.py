"""Examples from untrimmed recordings: excerpts that end anywhere, with a label for every step."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch

from sportsrec_encoders.heads.examples import Batch, Examples
from sportsrec_encoders.timeline import Retiming
from sportsrec_env.data.recordings import Event

_IDLE_SHARE, _WARM_UP = 0.2, 0.6
_ACTION_STEPS, _EVENNESS = 90, 0.75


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
        return self.labels[self._pieces(times)]

    def progress(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What share of the label's time has gone by, and how long that time is in all."""
        pieces = self._pieces(times)
        seconds = np.diff(self.changes)[pieces]
        return (times - self.changes[pieces]) / seconds, seconds

    def stretches(self, longest: float) -> list[tuple[float, float, int]]:
        """Start, end and label of pieces that together make up the recording."""
        return [
            (*ends, label)
            for (start, end), label in zip(pairwise(self.changes), self.labels, strict=True)
            for ends in pairwise(np.linspace(start, end, int((end - start) / longest) + 2))
        ]

    def _pieces(self, times: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.changes[1:-1], times, "right")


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

    def passages(self, steps: int) -> Examples:
        return replace(Passages(**vars(self)), max_steps=steps)

    def count_steps(self) -> int:
        return round(sum(script.changes[-1] for script in self.scripts) / self.step_seconds)

    def _seen(self, recording: int, times: np.ndarray) -> np.ndarray:
        timeline = self.timelines[recording]
        return timeline.values[np.searchsorted(timeline.times[1:], times, "right")]

    def _play(self, indices: np.ndarray, rng: np.random.Generator | None) -> Batch:
        features, labels = [], []
        for recording, start, end in self.stretches[indices]:
            place, tempo = (rng.random(), np.exp(rng.normal(0, 0.2))) if rng else (0.5, 1)
            before = np.arange(1 - self.max_steps, 1) * self.step_seconds * tempo
            times = start + place * (end - start) + before
            features.append(self._seen(int(recording), times))
            labels.append(self.scripts[int(recording)].at(times))
        lengths = [self.max_steps] * len(indices)
        batch = self._on_device(np.stack(features), np.stack(labels), lengths)
        return batch._replace(warm_up=_WARM_UP)


class Passages(Excerpts):
    """Long excerpts around a stretch, which begin no sooner than their recording does."""

    def _play(self, indices: np.ndarray, rng: np.random.Generator | None) -> Batch:
        parts = [self._passage(stretch, rng) for stretch in self.stretches[indices]]
        features, labels, lengths, worth = map(np.stack, zip(*parts, strict=True))
        batch = self._on_device(features, labels, lengths)
        return batch._replace(worth=torch.as_tensor(worth, dtype=torch.float32, device=self.device))

    def _passage(
        self, stretch: np.ndarray, rng: np.random.Generator | None
    ) -> tuple[np.ndarray, np.ndarray, int, np.ndarray]:
        recording, _, end = stretch
        script, steps = self.scripts[int(recording)], np.arange(self.max_steps)
        times = steps * self.step_seconds
        if rng:
            times = Retiming.draw(rng, self.step_seconds)._replace(delay=0).apply(times)
        first = end - times[-1] * (rng.uniform(0.5, 1) if rng else 1)
        times = times + max(first, rng.random() * self.step_seconds if rng else 0)
        labels, (share, seconds) = script.at(times), script.progress(times)
        # An action counts the same however long it lasts, and least where it has barely begun.
        acting = share.clip(0.05, 1) * (_ACTION_STEPS * self.step_seconds / seconds) ** _EVENNESS
        worth = np.where(labels == self.labels.max(), 1, acting)
        if first > 0:  # the head cannot yet know what went before
            worth *= np.minimum(3 * steps / len(steps), 1)
        length = max(int((times <= script.changes[-1]).sum()), 1)
        return self._seen(int(recording), times), labels, length, worth
