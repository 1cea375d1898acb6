"""A front prepares an encoder's features, so that any head can read them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from sportsrec_encoders.contract import Signature
from sportsrec_encoders.heads.examples import Batch, Examples
from sportsrec_encoders.heads.head import Head
from sportsrec_encoders.heads.past import Past


class Front(nn.Module):
    """`forward` maps features (B, T, ...) and a `Past` to (B, T, D). It learns without labels."""

    def __init__(self, signature: Signature) -> None:
        super().__init__()
        self.signature = signature

    def fit(self, examples: Examples, rng: np.random.Generator) -> None:
        pass

    def augment(self, features: Tensor, rng: np.random.Generator) -> Tensor:
        return features


class Fronted(Head):
    def __init__(self, front: Front, make_head: Callable[[Signature], Head]) -> None:
        super().__init__(signature := front.signature)
        width = front(torch.zeros(1, 1, *signature.shape), Past()).shape[-1]
        self.front, self.head = front, make_head(replace(signature, shape=(width,), layout=None))
        self.takes_advice, self.aligns = self.head.takes_advice, self.head.aligns

    def forward(self, features: Tensor, past: Past) -> tuple[Tensor, Tensor]:
        return self.head(self.front(features, past), past)

    def augment(self, features: Tensor, labels: Tensor, rng: np.random.Generator) -> Tensor:
        return self.front.augment(features, rng)

    def fit(self, examples: Examples, rng: np.random.Generator) -> None:
        def prepared(batch: Batch, rng: np.random.Generator | None) -> Batch:
            features = self.front.augment(batch.features, rng) if rng else batch.features
            return batch._replace(features=self.front(features, examples.past()))

        self.front.fit(examples, rng)
        unlabelled = examples.unlabelled and replace(examples.unlabelled, transform=prepared)
        self.head.fit(replace(examples, transform=prepared, unlabelled=unlabelled), rng)
