"""A replay buffer of whole episodes, each with the label that its end revealed."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.buffers import BaseBuffer


class EpisodeBuffer(BaseBuffer):
    """`buffer_size` counts episodes. Each is stored by step, from wherever it started."""

    def __init__(
        self,
        buffer_size: int,
        observation_space: spaces.Box,
        action_space: spaces.Discrete,
        device: torch.device,
        n_envs: int,
        optimize_memory_usage: bool,
        horizon: int,
    ) -> None:
        super().__init__(buffer_size, observation_space, action_space, device, n_envs)
        self._horizon = horizon
        # The first rows hold the episodes under way, and the rest are a ring of finished ones.
        self._observations = np.zeros(
            (n_envs + buffer_size, horizon, *observation_space.shape), np.float32
        )
        self._seen = np.zeros(self._observations.shape[:2], bool)
        self._labels = np.zeros(len(self._seen), np.int64)

    def add(
        self,
        obs: np.ndarray,
        next_obs: Any,
        action: Any,
        reward: Any,
        done: np.ndarray,
        infos: list[dict[str, Any]],
    ) -> None:
        envs, step = np.arange(self.n_envs), np.rint(obs[:, -2] * self._horizon).astype(np.int64)
        self._observations[envs, step], self._seen[envs, step] = obs, True
        ended = envs[done]
        slots = self.n_envs + (self.pos + np.arange(len(ended))) % self.buffer_size
        self._observations[slots], self._seen[slots] = self._observations[ended], self._seen[ended]
        self._labels[slots] = [infos[env]["label"] for env in ended]
        self._seen[ended] = False
        self.full |= self.pos + len(ended) >= self.buffer_size
        self.pos = (self.pos + len(ended)) % self.buffer_size

    def everything(self) -> Any:
        """Every finished episode, in the form of a sample."""
        return self._get_samples(np.arange(self.size()))

    def _get_samples(self, batch_inds: np.ndarray, env: Any = None) -> Any:
        """Observations (B, horizon, D), which steps were seen (B, horizon), and labels (B,)."""
        parts = self._observations, self._seen, self._labels
        return [
            torch.as_tensor(part[self.n_envs + batch_inds], device=self.device) for part in parts
        ]
