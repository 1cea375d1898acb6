"""A rule with a few settings, of which the best on the training split are found by trying all."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import torch
from torch import Tensor

from sportsrec_agents.agent import Agent, Report, Task, Training
from sportsrec_encoders.heads.past import Past
from sportsrec_env.envs.batched import BatchedGame

_EPISODES_AT_ONCE, _MOST_EPISODES, _MOST_STEPS = 8192, 1000, 6000


class TunedRule(Agent):
    """`grid` has the values to try for each setting."""

    learns_from = "labels"
    setting: Tensor

    def __init__(self, task: Task, *grid: Sequence[float]) -> None:
        super().__init__(task)
        self._grid = torch.tensor(list(product(*grid)), dtype=torch.float32)
        self.register_buffer("setting", self._grid[0].clone())
        if len(self._grid) == 1:
            self.learns_from = "nothing"

    def choose(self, observations: Tensor, *settings: Tensor) -> Tensor:
        """The actions (B,). Each setting is one number, or (B,)."""
        raise NotImplementedError

    def forward(self, observations: Tensor, past: Past) -> Tensor:
        chosen = torch.eye(self.task.actions)[self.choose(observations, *self.setting)]
        if self.task.rules.must_answer:
            chosen[:, : self.task.classes] += observations[:, self.task.slices["evidence"]] / 2
        return chosen

    def fit(self, game: BatchedGame, training: Training) -> Report:
        if len(self._grid) > 1:
            clips = np.arange(0, game.num_clips, (game.num_clips - 1) // _MOST_EPISODES + 1)
            parts = self._grid.split(max(_EPISODES_AT_ONCE // len(clips), 1))
            scores = np.concatenate([self._scores(game, clips, settings) for settings in parts])
            self.setting[:] = self._grid[scores.argmax()]
        return Report()

    def _scores(self, game: BatchedGame, clips: np.ndarray, settings: Tensor) -> np.ndarray:
        state, each = (
            game.begin(np.tile(clips, len(settings))),
            settings.repeat_interleave(len(clips), 0),
        )
        returns, playing = np.zeros(len(each)), np.ones(len(each), bool)
        for _ in range(_MOST_STEPS):
            rewards, ended = game.advance(
                state, self.choose(torch.from_numpy(game.observe(state)), *each.T).numpy()
            )
            returns += rewards * playing
            if not (playing := playing & ~ended).any():
                break
        return returns.reshape(len(settings), -1).mean(1)
