"""The fitted ST-GCN as a features extractor, to fine-tune it with the agent."""

from collections.abc import Callable
from os import PathLike
from typing import Self

import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from sportsrec_encoders.heads.past import Past
from sportsrec_encoders.pipeline import load_skeleton_head
from sportsrec_env.bank import BUILTIN_BANK, Bank


class SkeletonExtractor(BaseFeaturesExtractor):
    """For `MultiInputPolicy` on an environment wrapped in `RawPoses`.

    Args:
        bank: The bank whose ST-GCN to start from.
        frozen: Leave its weights as they are.
    """

    def __init__(
        self,
        observation_space: spaces.Dict,
        bank: str | PathLike[str] = BUILTIN_BANK,
        frozen: bool = False,
    ) -> None:
        head = load_skeleton_head(Bank(bank).path / "model")
        embedding, _ = head(torch.zeros(1, 1, *head.signature.shape), Past())
        super().__init__(observation_space, embedding.shape[-1] + 2)
        self.head = head.requires_grad_(False) if frozen else head

    def forward(self, observations: dict[str, Tensor]) -> Tensor:
        poses, clock = observations["poses"], observations["clock"]
        step = (clock[:, 0] * poses.shape[1]).round().long()
        embedding, _ = self.head(poses[:, : int(step.max()) + 1], Past())
        return torch.cat([embedding[torch.arange(len(step)), step], clock], 1)

    def apply(self, fn: Callable[[nn.Module], None]) -> Self:
        """Ignored, because this is how `ortho_init` would wipe the fitted weights."""
        return self

    def train(self, mode: bool = True) -> Self:
        """Never with dropout: PPO needs the same output while it collects and while it learns."""
        return super().train(False)
