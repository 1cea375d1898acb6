"""Linear classifiers that are fitted batch by batch in closed form, and kept as plain weights."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sportsrec_encoders.heads.scaling import spread

_STRIP = 384


class Discriminant(nn.Module):
    """Linear discriminant analysis of the rows, and least squares on their directions.

    The first is sharper. The second is steadier with few clips, and on rows unlike those it learnt
    from. Each comes once for each of its shrinkages, which pull the covariance towards its
    diagonal. What suits a dataset varies widely, so the fusion is given the choice.

    Each column is brought to its own scale, unless all have `one_unit`.
    """

    origin: Tensor
    scale: Tensor

    def __init__(
        self,
        width: int,
        classes: int,
        analyses: Sequence[float],
        regressions: Sequence[float],
        one_unit: bool = False,
    ) -> None:
        super().__init__()
        self._one_unit = one_unit
        self.register_buffer("origin", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))
        self.analysis = _Linear(width, classes, analyses)
        self.regression = _Linear(width, classes, regressions)

    def forward(self, rows: Tensor) -> Tensor:
        """(..., width) → logits (..., M, K)."""
        rows = (rows - self.origin) / self.scale
        return torch.cat([self.analysis(rows), self.regression(F.normalize(rows, dim=-1))], -2)

    @torch.no_grad()
    def fit(self, batches: Iterable[tuple[Tensor, Tensor]]) -> None:
        """Each batch is rows (N, width) and labels (N,), with every class about equally often."""
        plain, directions = _Moments(self.analysis), _Moments(self.regression)
        for index, (rows, labels) in enumerate(batches):
            if index == 0:
                self.origin[:], self.scale[:] = rows.mean(0), spread(rows)
                if self._one_unit:
                    self.scale[:] = self.scale.mean()
            rows = (rows - self.origin) / self.scale
            plain.add(rows, labels)
            directions.add(F.normalize(rows, dim=-1), labels)

        means, within = plain.means(), plain.covariance(within_classes=True)
        weight = self.analysis.solve(within, means)
        self.analysis.bias[:] = -(weight * (means / 2 + plain.centre())).sum(-1)
        weight = self.regression.solve(directions.covariance(False), directions.means())
        self.regression.bias[:] = -weight @ directions.centre()


class _Linear(nn.Module):
    weight: Tensor
    bias: Tensor

    def __init__(self, width: int, classes: int, shrinkages: Sequence[float]) -> None:
        super().__init__()
        self.shrinkages = shrinkages
        self.register_buffer("weight", torch.zeros(len(shrinkages), classes, width))
        self.register_buffer("bias", torch.zeros(len(shrinkages), classes))

    def forward(self, rows: Tensor) -> Tensor:
        logits = F.linear(rows, self.weight.flatten(0, 1), self.bias.flatten())
        return logits.unflatten(-1, self.bias.shape)

    def solve(self, covariance: Tensor, means: Tensor) -> Tensor:
        level = covariance.diag().mean() + 1e-3 * means.square().mean() + 1e-9
        diagonal = level * torch.eye(len(covariance), device=covariance.device)
        for member, shrinkage in enumerate(self.shrinkages):
            factor = torch.linalg.cholesky(covariance.lerp(diagonal, shrinkage))
            self.weight[member] = torch.cholesky_solve(means.T, factor).T
        return self.weight


class _Moments:
    def __init__(self, linear: _Linear) -> None:
        _, classes, width = linear.weight.shape
        self._counts = linear.weight.new_zeros(classes, 1)
        self._sums = linear.weight.new_zeros(classes, width)
        self._products = linear.weight.new_zeros(width, width)

    def add(self, rows: Tensor, labels: Tensor) -> None:
        self._counts += torch.bincount(labels, minlength=len(self._counts))[:, None]
        self._sums.index_add_(0, labels, rows)
        # Only the lower triangle, which is half the work and all that Cholesky's method reads.
        for start in range(0, rows.shape[1], _STRIP):
            strip = slice(start, start + _STRIP)
            self._products[start:, strip].addmm_(rows[:, start:].T, rows[:, strip])

    def centre(self) -> Tensor:
        return self._sums.sum(0) / self._counts.sum()

    def means(self) -> Tensor:
        """Each class's, from the centre."""
        return self._sums / self._counts.clamp(min=1) - self.centre()

    def covariance(self, within_classes: bool) -> Tensor:
        about = self.centre() + within_classes * self.means()
        return (self._products - self._sums.T @ about) / self._counts.sum()
