"""A causal ST-GCN: graph convolutions over the body, and convolutions over the steps so far."""

import warnings

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sportsrec_encoders.heads.layers import clip_dropout
from sportsrec_encoders.heads.past import Past

# Importing it warns of deprecations in parts that we do not use.
with warnings.catch_warnings(action="ignore"):
    from torch_geometric.nn.dense import DenseGraphConv

_WIDTH, _BLOCKS, _HIDDEN = 32, 2, 256


class _Block(nn.Module):
    def __init__(self, adjacency: Tensor, learned: bool, time: str, dilation: int) -> None:
        super().__init__()
        self.adjacency = nn.Parameter(adjacency.clone(), requires_grad=learned)
        self.spatial = DenseGraphConv(_WIDTH, _WIDTH)
        self.temporal: nn.Module | None = None
        if time == "convolution":
            self.temporal = nn.Conv2d(_WIDTH, _WIDTH, (3, 1), dilation=(dilation, 1))
        elif time == "gru":
            self.temporal = nn.GRU(_WIDTH, _WIDTH, batch_first=True)
        self.reach = 2 * dilation

    def forward(self, x: Tensor, past: Past) -> Tensor:
        """(B, T, J, width) → the same."""
        spread = self.spatial(x.flatten(0, 1), self.adjacency).relu().view_as(x)
        if self.temporal is None:
            return (x + spread).relu()
        if isinstance(self.temporal, nn.GRU):
            by_joint = past.gru(self.temporal, spread.transpose(1, 2).flatten(0, 1).float())
            return (x + by_joint.unflatten(0, (len(x), -1)).transpose(1, 2)).relu()
        window = past.window(spread, self.reach)
        return (x + self.temporal(window.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)).relu()


class GraphNetwork(nn.Module):
    """Joint features (B, T, J, F) → an embedding (B, T, E) and logits (B, T, K).

    The classifier sees the present, the running mean and the running maximum. The maximum matters
    most: it remembers that a telling moment has happened. `time` is how a block looks back: by a
    `convolution`, a `gru` for each joint, or `none`.
    """

    def __init__(
        self, adjacency: Tensor, features: int, classes: int, learned: bool, time: str
    ) -> None:
        super().__init__()
        joints = len(adjacency)
        self.lift = nn.Linear(features, _WIDTH)
        self.identity = nn.Parameter(0.3 * torch.randn(joints, _WIDTH))
        self.blocks = nn.ModuleList(
            _Block(adjacency, learned, time, 1 + depth) for depth in range(_BLOCKS)
        )
        self.body = nn.Linear(joints * _WIDTH, _HIDDEN)
        self.history = nn.Linear(3 * _HIDDEN, _HIDDEN)
        self.classify = nn.Linear(_HIDDEN, classes)

    def forward(self, x: Tensor, past: Past) -> tuple[Tensor, Tensor]:
        x = self.lift(x)
        x = (x + self.identity.to(x.dtype)).relu()
        for block in self.blocks:
            x = block(x, past)
        x = self.body(clip_dropout(x.flatten(2), 0.1, self.training))
        x = F.layer_norm(x, [_HIDDEN]).relu()
        x = clip_dropout(torch.cat([x, past.mean(x), past.max(x)], -1), 0.3, self.training)
        embedding = F.layer_norm(self.history(x), [_HIDDEN]).relu()
        return embedding, self.classify(embedding)
