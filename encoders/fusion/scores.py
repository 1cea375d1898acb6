"""Decision-level fusion: rules that join the branches' own calibrated evidence."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_FLOOR = 1e-3


def _mean(shares: Tensor, values: Tensor) -> Tensor:
    return (shares[..., None] * values).sum(-2) / (shares.sum(-1, keepdim=True) + 1e-9)


def _vote(own: Tensor, present: Tensor, weights: Tensor) -> Tensor:
    """One vote for each branch. The mean evidence breaks ties."""
    votes = (own == own.amax(-1, keepdim=True)) + own / (own.shape[-2] + 1)
    return (_mean(present, votes) + _FLOOR).log()


def _weighted_scores(own: Tensor, present: Tensor, weights: Tensor) -> Tensor:
    return (_mean(present * weights, own) + _FLOOR).log()


def _adaptive(own: Tensor, present: Tensor, weights: Tensor) -> Tensor:
    """At each step, a branch counts by how far its best class leads the next."""
    best, second = own.topk(2).values.unbind(-1)
    return (_mean(present * (best - second + _FLOOR), own) + _FLOOR).log()


def _learned(own: Tensor, present: Tensor, weights: Tensor) -> Tensor:
    """A product of experts, in which any branch can veto a class."""
    return _mean(present * weights, (own + _FLOOR).log())


RULES: dict[str, Callable[[Tensor, Tensor, Tensor], Tensor]] = {
    "vote": _vote,
    "scores": _weighted_scores,
    "adaptive": _adaptive,
    "learned": _learned,
}


class ScoreFusion(nn.Module):
    """A rule, the branches' weights if it has any, and a temperature that calibrates it."""

    def __init__(self, rule: str, branches: int) -> None:
        super().__init__()
        self._rule = RULES[rule]
        self.log_weights = nn.Parameter(torch.zeros(branches), requires_grad=False)
        self.log_sharpness = nn.Parameter(torch.zeros(()), requires_grad=False)

    def forward(self, own: Tensor, present: Tensor) -> Tensor:
        """`own` (..., branches, K) and `present` (..., branches) → (..., K)."""
        return self._logits(own, present).softmax(-1)

    def fit(self, own: Tensor, present: Tensor, labels: Tensor, importance: Tensor) -> None:
        optimiser = torch.optim.LBFGS(
            self.requires_grad_().parameters(), max_iter=40, line_search_fn="strong_wolfe"
        )

        def loss() -> Tensor:
            optimiser.zero_grad()
            logits = self._logits(own, present)
            errors = F.cross_entropy(logits, labels, reduction="none", label_smoothing=_FLOOR)
            total = importance @ errors / importance.sum() + 1e-3 * self.log_weights.square().sum()
            total.backward()
            return total

        optimiser.step(loss)
        self.requires_grad_(False)

    def _logits(self, own: Tensor, present: Tensor) -> Tensor:
        return self.log_sharpness.exp() * self._rule(own, present, self.log_weights.softmax(0))
