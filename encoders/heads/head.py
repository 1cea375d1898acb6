"""What a head is, and what it learns from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from sportsrec_encoders.contract import Signature
from sportsrec_encoders.heads.past import Past
from sportsrec_encoders.timeline import Retiming, Timeline, stack_steps


class Batch(NamedTuple):
    """`features` (B, T, ...), `labels` (B,), and `lengths` (B,), after which steps are padding."""

    features: Tensor
    labels: Tensor
    lengths: Tensor

    @property
    def real_steps(self) -> Tensor:
        """(B, T): which steps are not padding."""
        return (
            torch.arange(self.features.shape[1], device=self.lengths.device) < self.lengths[:, None]
        )

    def sample_rows(
        self, values: Tensor, count: int, rng: np.random.Generator
    ) -> tuple[Tensor, Tensor]:
        """`count` rows of `values` (B, T, D) from each clip, spread over its steps, and labels."""
        places = (np.arange(count) + rng.random((len(values), 1))) / count
        steps = (torch.as_tensor(places, device=values.device) * self.lengths[:, None]).long()
        rows = values[torch.arange(len(values), device=values.device)[:, None], steps]
        return rows.flatten(0, 1), self.labels.repeat_interleave(count)


@dataclass(frozen=True)
class Examples:
    """Training clips, as one encoder embedded them. Timelines are read when they are drawn."""

    timelines: Sequence[Timeline]
    labels: np.ndarray
    step_seconds: float
    max_steps: int
    device: torch.device

    def __len__(self) -> int:
        return len(self.labels)

    def pick(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Indices in random order, with every class equally often and its clips in turn."""
        order = np.lexsort([rng.random(len(self)), self.labels])
        weights = np.cumsum(1 / np.bincount(self.labels)[self.labels[order]])
        places = (np.arange(count) + rng.random()) / count * weights[-1]
        return rng.permutation(order[np.searchsorted(weights[:-1], places)])

    def batch(self, indices: np.ndarray, rng: np.random.Generator | None = None) -> Batch:
        """These clips, step by step. With `rng`, each is played at a tempo of its own."""
        timelines = [self.timelines[index] for index in indices]
        if rng is not None:
            timelines = [line.retimed(Retiming.draw(rng, self.step_seconds)) for line in timelines]
        lengths = [min(line.count_steps(self.step_seconds), self.max_steps) for line in timelines]
        features = stack_steps(timelines, self.step_seconds, max(lengths))
        parts = features, self.labels[indices], lengths
        return Batch(*(torch.as_tensor(part, device=self.device) for part in parts))


class Head(nn.Module):
    """Turns embedded samples into an embedding and class scores for every step.

    A new head is fitted for every fold, and its `state_dict` is what gets saved.
    """

    # For a head whose fit depends on chance: the folds' heads then join it in a `Committee`.
    takes_advice = False

    def __init__(self, signature: Signature) -> None:
        super().__init__()
        self.signature = signature

    def fit(self, examples: Examples, rng: np.random.Generator) -> None:
        raise NotImplementedError

    def forward(self, features: Tensor, past: Past) -> tuple[Tensor, Tensor]:
        """(B, T, ...) → an embedding (B, T, E) and the logits (B, T, M, K) of M classifiers.

        The fusion weighs and calibrates the classifiers. Earlier steps are reached through `past`.
        """
        raise NotImplementedError

    def augment(self, features: Tensor, labels: Tensor, rng: np.random.Generator) -> Tensor:
        """Plausible variants of training clips, for the copies that agents train on."""
        return features
