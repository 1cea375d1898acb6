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
    One such regression gives the fused evidence, and one more each branch's own. Heads slight
    classes of which they saw few clips, so a class's rarity is weighed in as one more classifier.
    """

    uses: Tensor
    weight: Tensor
    rarity: Tensor

    def __init__(self, members: Sequence[int], classes: int, horizon: int) -> None:
        super().__init__()
        self.horizon = horizon
        uses = torch.ones(1 + len(members), sum(members) + 1)
        uses[1:, :-1] = torch.eye(len(members)).repeat_interleave(torch.tensor(members), 1)
        self.register_buffer("uses", uses, persistent=False)
        self.register_buffer("weight", torch.zeros(3, *uses.shape))
        self.register_buffer("rarity", torch.zeros(classes))

    def forward(self, logits: Tensor, step: Tensor) -> Tensor:
        """`logits` (..., M, K) at `step` (...) → probabilities (..., 1 + branches, K)."""
        return self._weigh(logits, step, self.weight).softmax(-1)

    def fit(self, logits: Tensor, step: Tensor, labels: Tensor, clips_a_class: Tensor) -> None:
        """Maximum likelihood, on rows whose logits come from models that never saw them."""
        self.rarity[:] = clips_a_class.log().mean() - clips_a_class.log()
        clips, importance = float(clips_a_class.sum()), 1 / labels.bincount()[labels]
        logits = logits - logits.mean(-1, keepdim=True)
        unit = self.uses / F.pad(logits.square().mean((0, 2)).sqrt() + 1e-6, (0, 1), value=1)
        log_weight = torch.zeros_like(self.weight, requires_grad=True)
        targets = labels[:, None].expand(-1, len(self.uses))
        optimiser = torch.optim.LBFGS([log_weight], max_iter=60, line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            optimiser.zero_grad()
            weight = F.softplus(log_weight)
            weighed = self._weigh(logits, step, weight * unit).transpose(1, 2)
            # Platt's smoothing: so many clips without an error do not prove certainty.
            smoothing = 1 / (clips + 2)
            errors = F.cross_entropy(weighed, targets, reduction="none", label_smoothing=smoothing)
            doubts = (
                0.05 * log_weight.diff(dim=0).square().sum() + 0.1 * weight[..., -1].square().sum()
            )
            total = importance @ errors.sum(1) / importance.sum() + doubts / clips
            total.backward()
            return total

        optimiser.step(loss)
        self.weight[:] = F.softplus(log_weight.detach()) * unit

    def _weigh(self, logits: Tensor, step: Tensor, weight: Tensor) -> Tensor:
        late = (step / self.horizon).clamp(max=1)
        blend = torch.stack([(1 - late) ** 2, 2 * late * (1 - late), late**2], -1)
        weights = (blend @ weight.flatten(1)).unflatten(-1, weight.shape[1:])
        return weights[..., :-1] @ logits + weights[..., -1:] * self.rarity
