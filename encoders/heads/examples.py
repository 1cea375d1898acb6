"""What a head learns from."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sportsrec_encoders.heads.past import Past
from sportsrec_encoders.timeline import Retiming, Timeline, stack_steps

_FEW_CLIPS = 450


class Batch(NamedTuple):
    """`features` (B, T, ...), `step_labels` (B, T), and `lengths` (B,), after which is padding.

    A share `warm_up` of each clip's steps only fills the head's memory. `worth` (B, T) says how
    much each step counts, where that does not simply rise.
    """

    features: Tensor
    step_labels: Tensor
    lengths: Tensor
    warm_up: float = 0.0
    worth: Tensor | None = None

    @property
    def labels(self) -> Tensor:
        """(B,): those of the last steps."""
        return self.step_labels[:, -1]

    @property
    def real_steps(self) -> Tensor:
        """(B, T): which steps are not padding."""
        return (
            torch.arange(self.features.shape[1], device=self.lengths.device) < self.lengths[:, None]
        )

    def weights(self, least: float = 0.0) -> Tensor:
        """(B, T), rising to 1. The first steps show little but the athlete, to be memorised."""
        if self.worth is not None:
            return self.worth * self.real_steps
        steps = torch.arange(1, self.features.shape[1] + 1, device=self.lengths.device)
        return (least + (1 - least) * steps / self.lengths[:, None]) * self.real_steps

    def part(self, rows: Tensor | slice) -> "Batch":
        """These clips, with no more padding than they need."""
        kept = rows, slice(int(self.lengths[rows].max()))
        worth = None if self.worth is None else self.worth[kept]
        parts = self.features[kept], self.step_labels[kept], self.lengths[rows]
        return Batch(*parts, self.warm_up, worth)

    def sample_rows(
        self, values: Tensor, count: int, rng: np.random.Generator
    ) -> tuple[Tensor, Tensor]:
        """`count` rows of `values` (B, T, D) from each clip, spread over its steps, and labels."""
        places = (np.arange(count) + rng.random((len(values), 1))) / count
        places = self.warm_up + (1 - self.warm_up) * places
        steps = (torch.as_tensor(places, device=values.device) * self.lengths[:, None]).long()
        chosen = torch.arange(len(values), device=values.device)[:, None], steps
        return values[chosen].flatten(0, 1), self.step_labels[chosen].flatten()


@dataclass(frozen=True)
class Examples:
    """Training clips, as one encoder embedded them. Timelines are read when they are drawn.

    Attributes:
        precision: That in which networks are trained.
        memory: That of the `Past` which the head will be given.
        unlabelled: Clips from other conditions, if any. Their labels mean nothing.
        fine_tuning: The head's weights come from another fit, and should move less.
        transform: Is applied to every batch.
    """

    timelines: Sequence[Timeline]
    labels: np.ndarray
    step_seconds: float
    max_steps: int
    device: torch.device
    precision: str = "auto"
    memory: int | None = None
    unlabelled: "Examples | None" = None
    fine_tuning: bool = False
    transform: Callable[[Batch, np.random.Generator | None], Batch] | None = None

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def plenty(self) -> float:
        """From 0 for a few hundred clips, which a network must be kept from memorising, to 1."""
        return 0.0 if self.memory else float(np.clip(len(self) / _FEW_CLIPS - 1, 0, 1))

    def past(self) -> Past:
        """That of a batch's start."""
        return Past(memory=self.memory)

    def passages(self, steps: int) -> "Examples":
        """For a head that remembers long: up to `steps` at a time. Clips are whole already."""
        return self

    def count_steps(self) -> int:
        """About how many there are to learn from."""
        return len(self) * self.max_steps

    def pick(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Indices in random order, with every class equally often and its clips in turn."""
        order = np.lexsort([rng.random(len(self)), self.labels])
        weights = np.cumsum(1 / np.bincount(self.labels)[self.labels[order]])
        places = (np.arange(count) + rng.random()) / count * weights[-1]
        return rng.permutation(order[np.searchsorted(weights[:-1], places)])

    def batch(self, indices: np.ndarray, rng: np.random.Generator | None = None) -> Batch:
        """These clips, step by step. With `rng`, each is played at a tempo of its own."""
        batch = self._play(indices, rng)
        return self.transform(batch, rng) if self.transform else batch

    def batches(self, count: int, size: int, rng: np.random.Generator) -> Iterator[Batch]:
        """`count` picks, in batches of at most `size`."""
        for indices in np.array_split(self.pick(count, rng), -(-count // size)):
            yield self.batch(indices, rng)

    def _play(self, indices: np.ndarray, rng: np.random.Generator | None) -> Batch:
        timelines = [self.timelines[index] for index in indices]
        if rng is not None:
            timelines = [line.retimed(Retiming.draw(rng, self.step_seconds)) for line in timelines]
        lengths = [min(line.count_steps(self.step_seconds), self.max_steps) for line in timelines]
        features = stack_steps(timelines, self.step_seconds, max(lengths))
        labels = self.labels[indices, None].repeat(max(lengths), 1)
        return self._on_device(features, labels, lengths)

    def _on_device(self, *parts: object) -> Batch:
        features, labels, lengths = (torch.as_tensor(part, device=self.device) for part in parts)
        return Batch(features, labels, lengths)
