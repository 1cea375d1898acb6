"""`gym.make_vec("SportsRec-v0")`: many episodes as a few array operations."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from sportsrec_env.envs.base import VectorView
from sportsrec_env.envs.rules import judge, may_wait
from sportsrec_env.ids import RECOGNISE

_STARTS_AT_ONCE = 8192


class SportsRecVectorEnv(VectorView):
    """`num_envs` copies of `SportsRecEnv`, with the same arguments and an `autoreset_mode`."""

    env_id = RECOGNISE

    def __init__(self, num_envs: int = 1, **arguments: Any) -> None:
        super().__init__(num_envs, **arguments)
        self._state = np.zeros((4, num_envs), np.int64)  # as `Game.starts` lays it out
        self._starts = self._state[:, :0]
        self._starts_rng: np.random.Generator | None = None

    def step(
        self, actions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        rewards, goes_on = self._judge(actions)
        row, label = self._state[0], self._state[2]
        ended = ~goes_on
        same_step = self.autoreset_mode is AutoresetMode.SAME_STEP
        if not same_step:
            # Where the episode had ended before, this step's action means nothing.
            idle = self._ended.nonzero()[0]
            rewards[idle], goes_on[idle] = 0, False
            ended[idle] = self.autoreset_mode is AutoresetMode.DISABLED
        row += goes_on
        info: dict[str, Any] = {"label": np.where(ended, label, -1), "_label": ended.copy()}

        if same_step:
            info = self._same_step(ended, info)
        else:
            if self.autoreset_mode is AutoresetMode.NEXT_STEP:
                self._begin(idle, None)
            self._ended = ended.copy()
        return self.observe(), rewards, ended, np.zeros(self.num_envs, bool), info

    def step_briefly(
        self, actions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, np.ndarray]]:
        """A same-step `step`, whose final observations and `info` are just the endings'."""
        rewards, goes_on = self._judge(actions)
        row, ended = self._state[0], ~goes_on
        row += goes_on
        envs = ended.nonzero()[0]
        final, labels = self._observations.take(row[envs], axis=0), self._state[2][envs]
        self._begin(envs, None)
        return self.observe(), rewards, ended, final, {"label": labels}

    def observe(self) -> np.ndarray:
        return self._observations.take(self._state[0], axis=0)

    def action_masks(self) -> np.ndarray:
        """(num_envs, K + 1): which actions are allowed now."""
        self._check_begun()
        masks = np.ones((self.num_envs, self.wait_action + 1), bool)
        masks[:, -1] = may_wait(self._state[0], self._state[1])
        return masks

    def _judge(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        self._actions, state = self._checked(actions), self._state
        return judge(self._actions, state[2], state[0], state[1], self.wait_action, self.wait_cost)

    def _begin(self, envs: np.ndarray, clips: np.ndarray | None) -> None:
        if clips is not None:
            self._state[:, envs] = self.game.starts(clips)
            return
        if self._starts.shape[1] < len(envs) or self._starts_rng is not self._np_random:
            self._starts_rng = self.np_random
            self._starts = self.game.draw_starts(self.np_random, len(envs) + _STARTS_AT_ONCE)
        self._state[:, envs] = self._starts[:, : len(envs)]
        self._starts = self._starts[:, len(envs) :]

    def _draw(self, env: int) -> np.ndarray:
        row, *_, episode = self._state[:, env]
        return self.viewer.draw(episode, row, self._actions[env] if self._ended[env] else None)
