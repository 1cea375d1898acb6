"""Feature-level and model-level fusion: one classifier on the embeddings of all branches."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sportsrec_encoders.heads.past import Past

_WIDTH = 96


class WeightedSum(nn.Module):
    """Each embedding is brought to one width, and they are added up with learnt weights."""

    trains_heads = False

    def __init__(self, widths: Sequence[int], classes: int) -> None:
        super().__init__()
        self.maps = nn.ModuleList(nn.Linear(width, _WIDTH, bias=False) for width in widths)
        self.log_weights = nn.Parameter(torch.zeros(len(widths)))
        self.classify = nn.Linear(_WIDTH, classes)

    def forward(self, embeddings: Sequence[Tensor], past: Past) -> tuple[Tensor, Tensor]:
        mixed = self.mix(self._mapped(embeddings), past)
        return mixed, self.classify(mixed)

    def mix(self, mapped: Tensor, past: Past) -> Tensor:
        """(B, T, width, branches) → (B, T, width)."""
        return mapped @ self.log_weights.softmax(0)

    def _mapped(self, embeddings: Sequence[Tensor]) -> Tensor:
        # A whole branch is dropped now and then, or the one that knows its clips best would rule.
        pairs = zip(self.maps, embeddings, strict=True)
        mapped = torch.stack([F.layer_norm(lift(x), [_WIDTH]) for lift, x in pairs], -1)
        return mapped * F.dropout(torch.ones_like(mapped[:, :1, :1]), 0.25, self.training)


class JointModel(WeightedSum):
    """A recurrent network over all branches, trained together with their heads."""

    trains_heads = True

    def __init__(self, widths: Sequence[int], classes: int) -> None:
        super().__init__(widths, classes)
        self.recurrent = nn.GRU(_WIDTH * len(widths), _WIDTH, batch_first=True)

    def mix(self, mapped: Tensor, past: Past) -> Tensor:
        return super().mix(mapped, past) + past.gru(self.recurrent, mapped.flatten(2))


MIXERS = {"sum": WeightedSum, "joint": JointModel}
