"""Nearest neighbours under dynamic time warping, one step at a time."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sportsrec_encoders.heads.past import Past

_BARRED = -1e4
_SLACK, _DRIFT = 2, 1 / 3  # how far a match may lead or lag: in steps, and as a share of them
_FADING = 4.0  # in a stream, a step's weight falls by e to this power over the memory


class Warping(nn.Module):
    """How like each class's best template the steps so far are, in each of several views.

    A step may stay on a template's step, or go on by one or two. From a clip's start, a match keeps
    roughly in time. In a stream it may begin anywhere, and its old steps fade.
    """

    templates: Tensor  # (views, width, steps × classes × each), of unit length
    foreign: Tensor  # (steps, classes × each): steps of another label, at which no match may end

    def __init__(self, views: int, width: int, steps: int, classes: int, each: int) -> None:
        super().__init__()
        self.steps, self.classes, self.each = steps, classes, each
        self.register_buffer("templates", torch.zeros(views, width, steps * classes * each))
        self.register_buffer("foreign", torch.zeros(steps, classes * each))

    def remember(self, x: Tensor, labels: Tensor) -> None:
        """`x` is (classes × each, steps, views, width) by class, and `labels` are its steps'."""
        self.templates[:] = x.permute(2, 3, 1, 0).flatten(2)
        self.foreign[:] = (labels != labels[:, -1:]).T * _BARRED

    def forward(self, x: Tensor, past: Past) -> Tensor:
        """Unit vectors (B, T, views, width) → logits (B, T, views, classes)."""
        count = past.count(x)
        kept = 1 - min(_FADING / past.memory, 1) if past.memory else 1

        def advance(paths: Tensor, step: Tensor, count: Tensor) -> tuple[Tensor, Tensor]:
            before = F.pad(paths, (0, 0, 2, 0), value=_BARRED)
            paths = paths.maximum(before[:, :, 1:-1]).maximum(before[:, :, :-2])
            likeness = (step.transpose(0, 1) @ self.templates).transpose(0, 1)
            paths = likeness.reshape(paths.shape).add(paths, alpha=kept)
            if past.memory:
                ends = paths + self.foreign
            else:
                ends = paths = paths + self._out_of_time(count - 1)
            return paths, ends.amax(2).unflatten(-1, (self.classes, self.each)).amax(-1)

        best = past.scan(advance, (len(self.templates), *self.foreign.shape), x, count)
        likeness = best * (1 - kept) if past.memory else best / count
        return -((1 - likeness).clamp(min=0) + 0.01).log()

    def _out_of_time(self, step: Tensor) -> Tensor:
        """`step` (B, 1, 1) → (B, 1, steps, 1)."""
        step = step.clamp(max=self.steps - 1)
        gap = (torch.arange(self.steps, device=step.device) - step).abs()
        return ((gap > _SLACK + _DRIFT * step + 0.01) * _BARRED)[..., None]
