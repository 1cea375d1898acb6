"""What a head is."""

import numpy as np
from torch import Tensor, nn

from sportsrec_encoders.contract import Signature
from sportsrec_encoders.heads.examples import Examples
from sportsrec_encoders.heads.past import Past


class Head(nn.Module):
    """Turns embedded samples into an embedding and class scores for every step.

    A new head is fitted for every fold, and its `state_dict` is what gets saved.
    """

    # For a head whose fit depends on chance: the folds' heads then join it in a `Committee`.
    takes_advice = False
    aligns = False  # whether `fit` learns from `examples.unlabelled`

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
        """Plausible variants of training clips, whose steps have the `labels` (B, T)."""
        return features
