"""Pre-training without labels: a network's code must be enough to rebuild its input."""

from collections.abc import Iterator
from itertools import cycle, islice
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sportsrec_encoders.heads.examples import Examples
from sportsrec_encoders.heads.training import BATCH, Draws, descend, minibatches

_UPDATES = 200


class Autoencoder(nn.Module):
    """The loss (B, T) of rebuilding each step's features from its code, through a bottleneck."""

    steps = 1

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(width, 2 * (width // 2 + 1))
        self.decode = nn.Sequential(
            nn.Linear(width // 2 + 1, width), nn.GELU(), nn.Linear(width, self.steps * inputs)
        )

    def forward(self, code: Tensor, features: Tensor) -> Tensor:
        return self.error(self.narrow(code).chunk(2, -1)[0], features)

    def error(self, latent: Tensor, features: Tensor) -> Tensor:
        recent = F.pad(features, (0, 0, self.steps - 1, 0)).unfold(1, self.steps, 1).flatten(2)
        return (self.decode(latent) - recent).square().mean(-1)


class Variational(Autoencoder):
    def forward(self, code: Tensor, features: Tensor) -> Tensor:
        mean, log_variance = self.narrow(code).chunk(2, -1)
        latent = mean + (log_variance / 2).exp() * torch.randn_like(mean)
        divergence = (mean.square() + log_variance.exp() - 1 - log_variance).sum(-1)
        return self.error(latent, features) + divergence / features.shape[-1]


class Temporal(Autoencoder):
    """Rebuilds the last few steps, so that the code must hold their motion."""

    steps = 4


OBJECTIVES = {"autoencoder": Autoencoder, "variational": Variational, "temporal": Temporal}


def pretrain(
    network: Any, objective: Autoencoder, draws: Draws, examples: Examples, rng: np.random.Generator
) -> None:
    """Train `network.encode`, on the examples and on any unlabelled clips in turn."""
    sources = [examples, *([examples.unlabelled] if examples.unlabelled else [])]
    streams = [minibatches(draws(source, _UPDATES * BATCH), rng) for source in sources]

    def losses() -> Iterator[Tensor]:
        for batch in map(next, islice(cycle(streams), _UPDATES)):
            code = network.encode(batch.features, examples.past())
            yield objective(code, batch.features)[batch.real_steps].mean()

    objective.to(examples.device)
    descend([*network.train().parameters(), *objective.parameters()], losses(), _UPDATES)
