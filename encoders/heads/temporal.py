"""A small trained network over any features, put together from the layers of `layers.py`."""

import math
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sportsrec_encoders.contract import Signature
from sportsrec_encoders.heads import layers
from sportsrec_encoders.heads.examples import Batch, Examples
from sportsrec_encoders.heads.head import Head
from sportsrec_encoders.heads.past import Past
from sportsrec_encoders.heads.pretraining import OBJECTIVES, pretrain
from sportsrec_encoders.heads.scaling import spread, standardised
from sportsrec_encoders.heads.training import DRAW, train
from sportsrec_env.errors import look_up

_TIME: dict[str, Callable[[int], nn.Module]] = {
    "none": lambda width: layers.Nothing(),
    "convolution": layers.Convolutions,
    "gru": layers.Recurrent,
}


class _Network(nn.Module):
    def __init__(self, inputs: int, width: int, classes: int, *stages: nn.Module) -> None:
        super().__init__()
        self.denoise, self.time, self.pool = stages
        self.lift = nn.Linear(inputs, width)
        self.history = nn.Linear(getattr(self.pool, "parts") * width, width)  # noqa: B009
        self.classify = nn.Linear(width, classes)

    def encode(self, x: Tensor, past: Past) -> Tensor:
        """What pre-training teaches: (B, T, D) → (B, T, width)."""
        x = self.lift(F.dropout(x, 0.2, self.training and x.shape[-1] > 100))
        return self.time(F.gelu(self.denoise(x, past)), past)

    def forward(self, x: Tensor, past: Past) -> tuple[Tensor, Tensor]:
        pooled = F.dropout(self.pool(self.encode(x, past), past), 0.3, self.training)
        embedding = F.layer_norm(self.history(pooled), [self.classify.in_features]).relu()
        return embedding, self.classify(embedding)


class TemporalHead(Head):
    """Features are lifted to `width`, then denoised, mixed over time and pooled, as chosen.

    Args:
        shrinkage: Begin with a residual shrinkage block.
        time: `none`, `convolution` or `gru`.
        pooling: `statistics`, `attention`, `segments` or `none`.
        segments: How many, for that pooling.
        pretraining: `none`, `autoencoder`, `variational` or `temporal`. It uses no labels.
    """

    takes_advice = aligns = True
    centre: Tensor
    scale: Tensor

    def __init__(
        self,
        signature: Signature,
        width: int = 96,
        shrinkage: bool = False,
        time: str = "none",
        pooling: str = "statistics",
        segments: int = 3,
        pretraining: str = "none",
    ) -> None:
        super().__init__(signature)
        inputs = math.prod(signature.shape)
        self.register_buffer("centre", torch.zeros(inputs))
        self.register_buffer("scale", torch.ones(inputs))
        poolings: dict[str, Callable[[], nn.Module]] = {
            "statistics": layers.Statistics,
            "attention": lambda: layers.Attention(width),
            "segments": lambda: layers.Segments(segments, signature.horizon),
            "none": layers.Nothing,
        }
        stages = (
            layers.Shrinkage(width) if shrinkage else layers.Nothing(),
            look_up("time", time, _TIME)(width),
            look_up("pooling", pooling, poolings)(),
        )
        self.network = _Network(inputs, width, signature.classes, *stages)
        self._objective = look_up("pretraining", pretraining, {"none": None, **OBJECTIVES})

    def forward(self, features: Tensor, past: Past) -> tuple[Tensor, Tensor]:
        embedding, logits = self.network(self._standardise(features), past)
        return embedding, logits[..., None, :]

    def fit(self, examples: Examples, rng: np.random.Generator) -> None:
        def draws(source: Examples, clips: int) -> Iterator[Batch]:
            for batch in source.batches(math.ceil(clips / DRAW) * DRAW, DRAW, rng):
                yield batch._replace(features=self._standardise(batch.features))

        if not examples.fine_tuning:
            sample = next(examples.batches(2 * DRAW, 2 * DRAW, rng))
            rows = sample.features.flatten(2)[sample.real_steps]
            self.centre[:], self.scale[:] = rows.mean(0), spread(rows)
        if self._objective:
            sizes = len(self.centre), self.network.classify.in_features
            pretrain(self.network, self._objective(*sizes), draws, examples, rng)
        train(self.network, draws, examples, rng)

    def _standardise(self, features: Tensor) -> Tensor:
        return standardised(features.flatten(2), self.centre, self.scale)
