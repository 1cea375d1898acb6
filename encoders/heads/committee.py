"""The final head, advised by those that were fitted for the folds."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from sportsrec_encoders.heads.head import Head
from sportsrec_encoders.heads.past import Past

# The chair has learnt from all clips, and each adviser from most.
_ADVISERS_SAY = 2 / 3


class Committee(Head):
    """The embedding is the chair's, and the logits are everyone's mean."""

    def __init__(self, chair: Head, advisers: Sequence[Head]) -> None:
        super().__init__(chair.signature)
        self.chair, self.advisers = chair, nn.ModuleList(advisers)

    def forward(self, features: Tensor, past: Past) -> tuple[Tensor, Tensor]:
        embedding, logits = self.chair(features, past)
        advice = torch.stack([adviser(features, past)[1] for adviser in self.advisers]).mean(0)
        return embedding, logits + _ADVISERS_SAY * (advice - logits)
