"""Fusion: from each branch's embedding and logits to one embedding and calibrated evidence."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Projection(nn.Module):
    """Concatenates the branches' embeddings, and projects them to unit vectors."""

    def __init__(self, widths: Sequence[int], embedding_dim: int) -> None:
        super().__init__()
        self.widths = list(widths)
        self.linear = nn.Linear(sum(widths), embedding_dim).requires_grad_(False)

    def forward(self, concatenated: Tensor) -> Tensor:
        return F.normalize(self.linear(concatenated), dim=-1).clamp(-1, 1)

    def fit(self, rows: Tensor) -> None:
        """Principal components, in which every branch has the same say."""
        centre = rows.mean(0)
        spreads = [part.var(0, correction=0).sum().sqrt() for part in rows.split(self.widths, 1)]
        scale = torch.cat([(s + 1e-6).expand(w) for s, w in zip(spreads, self.widths, strict=True)])
        scaled = (rows - centre) / scale
        axes = torch.linalg.eigh(scaled.T @ scaled).eigenvectors.flip(1)[
            :, : self.linear.out_features
        ]
        self.linear.weight.zero_()[: axes.shape[1]] = axes.T / scale
        self.linear.bias[:] = -self.linear.weight @ centre

    def imitate(self, rows: Tensor, targets: Tensor) -> None:
        """Ridge regression, which brings a fold's embedding into the final model's space."""
        centre = rows.mean(0)
        gram = (rows - centre).T @ (rows - centre)
        gram.diagonal().mul_(1.01).add_(1e-3 * gram.diagonal().mean() + 1e-6)
        self.linear.weight[:] = torch.linalg.solve(gram, (rows - centre).T @ targets).T
        self.linear.bias[:] = targets.mean(0) - self.linear.weight @ centre


class Evidence(nn.Module):
    """Softmax regression on the concatenated logits of every branch's classifiers.

    Each classifier has one weight for all classes, which drifts smoothly as the clip unfolds.
    One such regression gives the fused evidence, and one more each branch's own.
    """

    uses: Tensor
    weight: Tensor

    def __init__(self, members: Sequence[int], horizon: int) -> None:
        super().__init__()
        self.horizon = horizon
        own = torch.eye(len(members)).repeat_interleave(torch.tensor(members), 1)
        self.register_buffer(
            "uses", torch.cat([torch.ones(1, sum(members)), own]), persistent=False
        )
        self.register_buffer("weight", torch.zeros(3, *self.uses.shape))

    def forward(self, logits: Tensor, step: Tensor) -> Tensor:
        """`logits` (..., M, K) at `step` (...) → probabilities (..., 1 + branches, K)."""
        return self._weigh(logits, step, self.weight).softmax(-1)

    def fit(
        self, logits: Tensor, step: Tensor, labels: Tensor, importance: Tensor, clips: int
    ) -> None:
        """Maximum likelihood, on rows whose logits come from models that never saw them."""
        logits = logits - logits.mean(-1, keepdim=True)
        unit = self.uses / (logits.square().mean((0, 2)).sqrt() + 1e-6)
        log_weight = torch.zeros_like(self.weight, requires_grad=True)
        targets = labels[:, None].expand(-1, len(self.uses))
        optimiser = torch.optim.LBFGS([log_weight], max_iter=60, line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            optimiser.zero_grad()
            weighed = self._weigh(logits, step, F.softplus(log_weight) * unit).transpose(1, 2)
            # Platt's smoothing: so many clips without an error do not prove certainty.
            errors = F.cross_entropy(
                weighed, targets, reduction="none", label_smoothing=1 / (clips + 2)
            )
            total = importance @ errors.sum(1) / importance.sum()
            total = total + log_weight.diff(dim=0).square().sum() * 0.05 / clips
            total.backward()
            return total

        optimiser.step(loss)
        self.weight[:] = F.softplus(log_weight.detach()) * unit

    def _weigh(self, logits: Tensor, step: Tensor, weight: Tensor) -> Tensor:
        late = (step / self.horizon).clamp(max=1)
        blend = torch.stack([(1 - late) ** 2, 2 * late * (1 - late), late**2], -1)
        weights = (blend @ weight.flatten(1)).unflatten(-1, weight.shape[1:])
        return (weights[..., None] * logits[..., None, :, :]).sum(-2)
