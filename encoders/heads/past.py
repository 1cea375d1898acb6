"""Operations over time that look only backwards, and can be continued."""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Past:
    """What a head remembers between calls, so that one forward pass serves clips and live steps.

    Every method takes (B, T, ...) and treats it as the continuation of what the same call was
    given last time. Calls are matched by their order, so a head must make the same calls each
    time. A new `Past()`, or one that carries zeros, is the start of a clip.

    With a `memory`, sums, means and maxima are over that many of the latest steps, which makes any
    head fit for a stream that has no start.
    """

    def __init__(self, carried: list[Tensor] | None = None, memory: int | None = None) -> None:
        self._recalled, self.memory = iter(carried or ()), memory
        self.carried: list[Tensor] = []

    def continued(self) -> "Past":
        """The past of the steps that follow."""
        return Past(self.carried, self.memory)

    def window(self, x: Tensor, steps: int) -> Tensor:
        """`x` with the `steps` before it put in front, as zeros before the clip's start."""
        extended = torch.cat([self._recall(x, steps), x], 1)
        self.carried.append(extended[:, -steps:])
        return extended

    def previous(self, x: Tensor) -> Tensor:
        return self.window(x, 1)[:, :-1]

    def change(self, x: Tensor) -> Tensor:
        """Since the step before, and zero at the start."""
        return (x - self.previous(x)) * (self.count(x) > 1)

    def sum(self, x: Tensor) -> Tensor:
        if self.memory:
            totals = self.window(x, self.memory).cumsum(1)
            return totals[:, self.memory :] - totals[:, : -self.memory]
        return self._keep(self._recall(x) + (x if x.shape[1] == 1 else x.cumsum(1)))

    def count(self, x: Tensor) -> Tensor:
        """1, 2, 3, …, in a shape that broadcasts against `x`."""
        return self.sum(x.new_ones((*x.shape[:2], *[1] * (x.ndim - 2))))

    def mean(self, x: Tensor) -> Tensor:
        return self.sum(x) / self.count(x)

    def max(self, x: Tensor) -> Tensor:
        if self.memory:
            recent = self.window(x, self.memory)[:, 1:].flatten(2).transpose(-2, -1)
            return F.max_pool1d(recent, self.memory, 1).transpose(-2, -1).reshape(x.shape)
        started = self.count(x)[:, :1] > 1
        peak = x if x.shape[1] == 1 else x.cummax(1).values
        return self._keep(torch.where(started, torch.maximum(peak, self._recall(x)), peak))

    def hold(self, x: Tensor, valid: Tensor) -> Tensor:
        """The latest valid value, or zero while there has been none."""

        def advance(held: Tensor, value: Tensor, is_valid: Tensor) -> tuple[Tensor, Tensor]:
            held = torch.where(is_valid, value, held)
            return held, held

        return self.scan(advance, x.shape[2:], x, valid)

    def fading(self, x: Tensor, steps: float) -> Tensor:
        """An exponential mean of (B, T, D) that starts at zero, and fades by e in `steps`."""
        places = torch.arange(x.shape[1], device=x.device)[:, None]
        kept = math.exp(-1 / steps)
        shares = (1 - kept) * (-(places - places.T).abs() / steps).exp().tril()
        return self._keep(shares @ x + kept ** (places + 1) * self._recall(x))

    def scan(
        self, advance: Callable[..., tuple[Tensor, Tensor]], shape: Sequence[int], *inputs: Tensor
    ) -> Tensor:
        """Any recurrence. `advance` takes a state (B, *shape), at first zeros, and one step of each
        input, and gives the next state and that step's output."""
        state, outputs = self._recall(inputs[0].new_empty(len(inputs[0]), 0, *shape))[:, 0], []
        for step in zip(*(x.unbind(1) for x in inputs), strict=True):
            state, output = advance(state, *step)
            outputs.append(output)
        self.carried.append(state[:, None])
        return torch.stack(outputs, 1)

    def lstm(self, layer: nn.LSTM, x: Tensor) -> Tensor:
        """The output of a one-layer LSTM that takes time first, as torch's does by default."""
        zeros = x.new_zeros((*x.shape[:2], layer.hidden_size))
        before = [self._recall(zeros).transpose(0, 1).contiguous() for _ in range(2)]
        output, after = layer(x.transpose(0, 1), tuple(before))
        self.carried += [state.transpose(0, 1) for state in after]
        return output.transpose(0, 1)

    def gru(self, layer: nn.GRU, x: Tensor) -> Tensor:
        """The output of a one-layer GRU that takes the batch first."""
        before = self._recall(x.new_zeros((*x.shape[:2], layer.hidden_size)))
        return self._keep(layer(x, before.transpose(0, 1).contiguous())[0])

    def _recall(self, x: Tensor, steps: int = 1) -> Tensor:
        recalled = next(self._recalled, None)
        return x.new_zeros((x.shape[0], steps, *x.shape[2:])) if recalled is None else recalled

    def _keep(self, result: Tensor) -> Tensor:
        self.carried.append(result[:, -1:])
        return result
