"""The fused embedding."""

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
