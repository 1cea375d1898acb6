"""Features extractors for Stable-Baselines3 policies."""

import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor

_TOP = 3


def with_odds(shares: Tensor) -> Tensor:
    """(..., N) from 0 to 1 → (..., 2N): those and their log odds, scaled for a network."""
    return torch.cat([4 * shares - 2, ((shares + 1e-3) / (1.001 - shares)).log() / 3], -1)


class Rescaled(BaseFeaturesExtractor):
    """The observation, scaled so that a freshly initialised network can tell its parts apart.

    `noise` blurs the embedding in training, so that clips cannot be memorised by it.
    """

    noise: Tensor

    def __init__(self, observation_space: spaces.Box, noise: float = 0.0) -> None:
        super().__init__(observation_space, observation_space.shape[0])
        self._noisy = noise > 0
        self.register_buffer("noise", noise * torch.tensor(observation_space.low < 0), False)

    def forward(self, observations: Tensor) -> Tensor:
        if self.training and self._noisy:
            observations = observations + self.noise * torch.randn_like(observations)
        return 4 * observations


class Confidence(BaseFeaturesExtractor):
    """How sure the evidence is, whatever of, and the clock: too little to memorise a clip by."""

    def __init__(self, observation_space: spaces.Box, evidence: slice) -> None:
        self._top = min(_TOP, evidence.stop - evidence.start)
        super().__init__(observation_space, 2 * self._top + 2)
        self._evidence = evidence

    def forward(self, observations: Tensor) -> Tensor:
        top = observations[..., self._evidence].topk(self._top).values
        return torch.cat([with_odds(top), 4 * observations[..., -2:] - 2], -1)
