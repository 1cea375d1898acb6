"""The head that an encoder gets if it brings none."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from sportsrec_encoders.contract import Signature
from sportsrec_encoders.heads.discriminant import Discriminant
from sportsrec_encoders.heads.examples import Examples
from sportsrec_encoders.heads.head import Head
from sportsrec_encoders.heads.past import Past
from sportsrec_encoders.heads.scaling import narrowed, narrowing, random_projection

_MAX_CLIPS, _MIN_CLIPS, _ROWS_A_CLIP, _CLIPS_A_BATCH = 20_000, 1000, 6, 256
_MOST_REPEATS = 10  # by then, every step of a clip has been drawn
_EMBEDDING_WIDTH = 64


class Probe(Head):
    """Linear discriminants on running statistics. Override `pool` to use other statistics."""

    analyses: tuple[float, ...] = (0.05, 0.7)
    regressions: tuple[float, ...] = (0.2, 0.9)
    most_width = 1024  # wider features are projected first, as the fit is cubic in their width
    one_unit = False
    warm_up = 0.0  # the share of a clip, from its start, that is not learnt from
    narrow: Tensor | None
    sketch: Tensor
    centre: Tensor

    def __init__(self, signature: Signature) -> None:
        super().__init__(signature)
        self.register_buffer("narrow", narrowing(math.prod(signature.shape), self.most_width))
        pooled = self._pooled(torch.zeros(1, 1, *signature.shape), Past()).shape[-1]
        self.discriminant = Discriminant(
            pooled, signature.classes, self.analyses, self.regressions, self.one_unit
        )
        self.register_buffer("sketch", random_projection(pooled, _EMBEDDING_WIDTH))
        self.register_buffer("centre", torch.zeros(_EMBEDDING_WIDTH))

    def pool(self, features: Tensor, past: Past) -> Tensor:
        """(B, T, D) → (B, T, P): the present, the mean, the maximum and the motion so far."""
        motion = _mean_change(features, past)
        return torch.cat([features, past.mean(features), past.max(features), motion], -1)

    def forward(self, features: Tensor, past: Past) -> tuple[Tensor, Tensor]:
        pooled = self._pooled(features, past)
        logits = self.discriminant(pooled)
        # What tells the classes apart, and beside it, at the same length, a sketch of all the rest.
        verdict = logits[..., -1, :] - logits[..., -1, :].mean(-1, keepdim=True)
        # Not quite to unit length: a verdict of "no idea" would be mere rounding, magnified.
        verdict = verdict * (verdict.square().sum(-1, keepdim=True) + 0.25).rsqrt()
        rest = F.normalize(pooled @ self.sketch - self.centre, dim=-1)
        return torch.cat([verdict, rest], -1), logits

    @torch.no_grad()
    def fit(self, examples: Examples, rng: np.random.Generator) -> None:
        clips = min(max(len(examples), _MIN_CLIPS), _MOST_REPEATS * len(examples), _MAX_CLIPS)
        sketches = []

        def batches() -> Iterator[tuple[Tensor, Tensor]]:
            for batch in examples.batches(clips, _CLIPS_A_BATCH, rng):
                batch = batch._replace(warm_up=max(batch.warm_up, self.warm_up))
                rows, labels = batch.sample_rows(
                    self._pooled(batch.features, examples.past()), _ROWS_A_CLIP, rng
                )
                sketches.append(rows.mean(0) @ self.sketch)
                yield rows, labels

        self.discriminant.fit(batches())
        self.centre[:] = torch.stack(sketches).mean(0)

    def _pooled(self, features: Tensor, past: Past) -> Tensor:
        return self.pool(narrowed(features, self.narrow), past)


class MotionProbe(Probe):
    """For features that say where the body is: where it has been, and where it has moved."""

    analyses, regressions = (0.8,), (0.85,)

    def pool(self, features: Tensor, past: Past) -> Tensor:
        return torch.cat([past.max(features), (_mean_change(features, past) + 1e-4).sqrt()], -1)


class HistogramProbe(Probe):
    """For histograms of motion, which are added up."""

    analyses, regressions = (0.5, 0.95), (0.5, 0.97)
    most_width, one_unit, warm_up = 4096, True, 0.3

    def pool(self, features: Tensor, past: Past) -> Tensor:
        return (past.mean(features).abs() + 1e-4).sqrt()


class Glance(Probe):
    """For samples that are paid for: scores each by itself, and adds nothing to the embedding."""

    def pool(self, features: Tensor, past: Past) -> Tensor:
        return features

    def forward(self, features: Tensor, past: Past) -> tuple[Tensor, Tensor]:
        logits = self.discriminant(self._pooled(features, past))
        return logits.new_zeros((*logits.shape[:2], 1)), logits


def _mean_change(features: Tensor, past: Past) -> Tensor:
    return past.mean(past.change(features).abs())
