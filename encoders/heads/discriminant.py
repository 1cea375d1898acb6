"""Linear discriminant analysis, fitted batch by batch, and kept as plain weights."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn


class Discriminant(nn.Module):
    """One classifier for each of `shrinkages`, which pull the covariance towards its diagonal.

    How much shrinkage suits a dataset varies widely, so the fusion is given the choice.
    """

    weight: Tensor
    bias: Tensor

    def __init__(self, width: int, classes: int, shrinkages: Sequence[float]) -> None:
        super().__init__()
        self.shrinkages = shrinkages
        self.register_buffer("weight", torch.zeros(len(shrinkages), classes, width))
        self.register_buffer("bias", torch.zeros(len(shrinkages), classes))

    def forward(self, rows: Tensor) -> Tensor:
        """(..., width) → logits (..., M, K)."""
        logits = nn.functional.linear(rows, self.weight.flatten(0, 1), self.bias.flatten())
        return logits.unflatten(-1, self.bias.shape)

    @torch.no_grad()
    def fit(self, batches: Iterable[tuple[Tensor, Tensor]]) -> None:
        """Each batch is rows (N, width) and labels (N,). Classes count as equally likely."""
        _, classes, width = self.weight.shape
        counts = self.weight.new_zeros(classes, 1)
        sums, products = self.weight.new_zeros(classes, width), self.weight.new_zeros(width, width)
        origin = None
        for rows, labels in batches:
            # Products of uncentred rows would lose the covariance to rounding.
            origin = rows.mean(0) if origin is None else origin
            rows = rows - origin
            counts += torch.bincount(labels, minlength=classes)[:, None]
            sums.index_add_(0, labels, rows)
            products.addmm_(rows.T, rows)
        assert origin is not None

        means, centre = sums / counts.clamp(min=1), sums.sum(0) / counts.sum()
        spread = (products.diag() / counts.sum() - centre**2).clamp(min=0).sqrt()
        scale = spread + 0.05 * spread.mean() + 1e-12
        covariance = (products - sums.T @ means) / counts.sum() / scale / scale[:, None]
        means = (means - centre) / scale
        ridge = (covariance.diag().mean() + 1e-3) * torch.eye(width, device=scale.device)
        for member, shrinkage in enumerate(self.shrinkages):
            factor = torch.linalg.cholesky(covariance.lerp(ridge, shrinkage))
            weight = torch.cholesky_solve(means.T, factor).T
            self.weight[member] = weight / scale
            self.bias[member] = -(weight * (means / 2 + (origin + centre) / scale)).sum(1)
