"""The interface that all our agents share."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from torch import Tensor, nn

from sportsrec_encoders.heads.past import Past
from sportsrec_env.envs.family import BaseGame, game_class, make_spaces
from sportsrec_env.ids import RECOGNISE


@dataclass(frozen=True)
class Task:
    """What an agent is built for. It is enough to load one, without a bank."""

    class_names: tuple[str, ...]
    embedding_dim: int
    evidence: bool
    horizon: int
    wait_cost: float
    env: str = RECOGNISE

    @classmethod
    def of(cls, game: BaseGame) -> "Task":
        shape = game.class_names, game.embedding_dim, game.shows_evidence
        return cls(*shape, game.horizon, game.wait_cost, game.env_id)

    @cached_property
    def rules(self) -> type[BaseGame]:
        return game_class(self.env)

    @property
    def classes(self) -> int:
        return len(self.class_names)

    @property
    def actions(self) -> int:
        return self.classes + self.rules.waits

    @cached_property
    def slices(self) -> dict[str, slice]:
        return self.rules.slices(self.classes, self.embedding_dim, self.evidence)

    def spaces(self) -> tuple[Box, Discrete]:
        return make_spaces(self.slices, self.actions)


@dataclass(frozen=True)
class Training:
    """How to train. `folder` receives TensorBoard logs, and a checkpoint to resume from."""

    seed: int = 0
    steps: int | None = None  # by default, the preset's
    device: str = "auto"
    folder: Path | None = None


@dataclass
class Report:
    """What training used, and its learning curve: environment steps and return on `val`."""

    env_steps: int = 0
    curve: list[tuple[int, float]] = field(default_factory=list)
    seconds_before: float = 0.0  # spent before an interruption


class Agent(nn.Module):
    """Scores every action, and takes the best that is allowed. Its `state_dict` is saved."""

    # `labels`, `rewards` or `nothing`. The leaderboard shows it.
    learns_from = "nothing"

    def __init__(self, task: Task) -> None:
        super().__init__()
        self.task = task

    def fit(self, game: Any, training: Training) -> Report:
        """Learn from `game`, which is a training split. `game.on("val")` is for choosing."""
        return Report()

    def forward(self, observations: Tensor, past: Past) -> Tensor:
        """(B, D) → (B, actions)."""
        raise NotImplementedError

    def decide(self, observations: Tensor, past: Past) -> Tensor:
        scores = self(observations, past)
        if not self.task.rules.must_answer:
            return scores.argmax(1)
        # The clock's flag is the action mask: there is no waiting on the last step.
        labels, waits = scores[:, : self.task.classes], scores[:, self.task.classes :]
        return torch.cat(
            [labels, torch.where(observations[:, -1:] > 0, -torch.inf, waits)], 1
        ).argmax(1)

    @torch.no_grad()
    def predict(
        self,
        observation: np.ndarray,
        state: Any = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = True,
    ) -> tuple[np.ndarray, Any]:
        """As in Stable-Baselines3, for one observation or a batch. It is always greedy."""
        if state and episode_start is not None:
            going_on = ~torch.as_tensor(episode_start, dtype=torch.bool).view(-1, 1, 1)
            state = [memory * going_on.to(memory.device) for memory in state]
        past = Past(state)
        device = next(self.parameters(), torch.empty(0)).device
        batch = torch.tensor(np.atleast_2d(observation), dtype=torch.float32, device=device)
        actions = self.decide(batch, past).cpu().numpy()
        return actions.reshape(np.shape(observation)[:-1]), past.carried or None
