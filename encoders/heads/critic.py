"""Adversarial alignment: embeddings learn to confuse a critic who tells two conditions apart."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

# A critic that lags behind is fooled by any change at all, so it takes several updates for each.
_WIDTH, _UPDATES, _LEARNING_RATE = 64, 5, 5e-3


class Critic:
    def __init__(self, device: torch.device) -> None:
        self._judge = nn.Sequential(nn.LazyLinear(_WIDTH), nn.SiLU(), nn.Linear(_WIDTH, 1)).to(
            device
        )
        self._optimiser = torch.optim.Adam(
            self._judge.parameters(), _LEARNING_RATE, weight_decay=1e-3
        )

    def confusion(self, labelled: Tensor, unlabelled: Tensor) -> Tensor:
        """Learn from these embeddings (N, E), and return the loss of each passing for the other."""
        rows = torch.cat([labelled, unlabelled]).float()
        for _ in range(_UPDATES):
            ours, theirs = self._judge(rows.detach()).split([len(labelled), len(unlabelled)])
            self._optimiser.zero_grad()
            (F.softplus(-ours).mean() + F.softplus(theirs).mean()).backward()
            self._optimiser.step()
        ours, theirs = self._judge(rows).split([len(labelled), len(unlabelled)])
        return (F.softplus(ours).mean() + F.softplus(-theirs).mean()) / 2
