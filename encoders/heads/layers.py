"""Causal layers over (B, T, width). Each takes the `Past`, whether or not it looks back."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sportsrec_encoders.heads.past import Past


def clip_dropout(x: Tensor, share: float, training: bool) -> Tensor:
    """Dropout with one mask for all of a clip's steps."""
    return x * F.dropout(torch.ones_like(x[:, :1]), share) if training else x


class Nothing(nn.Module):
    parts = 1

    def forward(self, x: Tensor, past: Past) -> Tensor:
        return x


class Shrinkage(nn.Module):
    """A residual shrinkage block: what is small against a channel's own level counts as noise.

    The level is the running mean, where the original averages over the whole clip.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.transform = nn.Linear(width, width)
        self.share = nn.Sequential(
            nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width), nn.Sigmoid()
        )

    def forward(self, x: Tensor, past: Past) -> Tensor:
        return x + self.shrink(self.transform(x), past)

    def shrink(self, x: Tensor, past: Past) -> Tensor:
        level = past.mean(x.abs())
        return x.sign() * (x.abs() - level * self.share(level)).relu()


class Convolutions(nn.Module):
    """Residual convolutions with growing gaps, which reach 14 steps back."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Conv1d(width, width, 3, dilation=gap) for gap in (1, 2, 4))

    def forward(self, x: Tensor, past: Past) -> Tensor:
        for depth, layer in enumerate(self.layers):
            x = x + layer(past.window(x, 2 * 2**depth).transpose(-2, -1)).transpose(-2, -1).relu()
        return x


class Recurrent(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.gru = nn.GRU(width, width, batch_first=True)

    def forward(self, x: Tensor, past: Past) -> Tensor:
        return past.gru(self.gru, x.float())


class Statistics(nn.Module):
    """The present, the mean and the maximum so far."""

    parts = 3

    def forward(self, x: Tensor, past: Past) -> Tensor:
        return torch.cat([x, past.mean(x), past.max(x)], -1)


class Attention(nn.Module):
    """The present, and a mean of the steps so far in which the telling ones count for more."""

    parts = 2

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Sequential(nn.Linear(width, width // 2 + 1), nn.Tanh())
        self.weigh = nn.Linear(width // 2 + 1, 1)

    def forward(self, x: Tensor, past: Past) -> Tensor:
        weight = (3 * self.weigh(self.score(x)).float().tanh()).exp()
        return torch.cat([x, past.sum(weight * x) / past.sum(weight)], -1)


class Segments(nn.Module):
    """The mean of each segment of the horizon, and of them all. Those to come are zeros.

    Equal parts of the clip would tell its length.
    """

    def __init__(self, segments: int, horizon: int) -> None:
        super().__init__()
        self._segments, self._horizon, self.parts = segments, horizon, segments + 1

    def forward(self, x: Tensor, past: Past) -> Tensor:
        step = past.count(x.float()) - 1
        segment = (step * self._segments // self._horizon).clamp(max=self._segments - 1)
        inside = (segment == torch.arange(self._segments, device=x.device)).float()[..., None]
        means = past.sum(inside * x[:, :, None]) / past.sum(inside).clamp(min=1)
        return torch.cat([means.flatten(2), means.sum(2) / (segment + 1)], -1)
