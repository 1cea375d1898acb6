"""`gym.make_vec("SportsRec-v0")`: many episodes as a few array operations."""

from typing import Any

import numpy as np
from gymnasium.error import InvalidAction, ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from sportsrec_env.envs.base import GameView, open_game
from sportsrec_env.envs.rules import judge, may_wait
from sportsrec_env.errors import SportsRecError

_STARTS_AT_ONCE = 8192


class SportsRecVectorEnv(GameView, VectorEnv):
    """`num_envs` copies of `SportsRecEnv`, with the same arguments.

    `autoreset_mode` is Gymnasium's next-step by default. In same-step mode, an ending's
    observation and label are in `info["final_obs"]` and `info["final_info"]`. When it is disabled,
    an ended episode stays ended, with no more reward, until `reset` is called, for all or with
    `options={"reset_mask": mask}`.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **arguments: Any,
    ) -> None:
        if num_envs < 1:
            raise SportsRecError(f"num_envs must be 1 or more, not {num_envs}.")
        self._attach(open_game(**arguments), render_mode)
        self.num_envs = num_envs
        self.autoreset_mode = self.metadata["autoreset_mode"] = AutoresetMode(autoreset_mode)
        self.single_observation_space, self.single_action_space = self.game.spaces()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._state = np.zeros((4, num_envs), np.int64)  # as `Game.starts` lays it out
        self._starts = self._state[:, :0]
        self._ended = np.zeros(num_envs, bool)
        self._actions: np.ndarray | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        if seed is not None:
            super().reset(seed=seed)
            self._starts = self._starts[:, :0]
        options = dict(options or {})
        envs = np.flatnonzero(options.pop("reset_mask", np.ones(self.num_envs, bool)))
        if (chosen := self.game.chosen_starts(options, self.num_envs)) is None:
            self._restart(envs)
        else:
            self._state[:, envs] = chosen[:, envs]
        self._ended[envs] = False
        self._actions = np.zeros(self.num_envs, np.int64)
        return self.observe(), {}

    def step(
        self, actions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        self._actions = actions = self._checked(actions)
        row, last_row, label, _ = self._state
        rewards, goes_on = judge(actions, label, row, last_row, self.wait_action, self.wait_cost)
        ended = ~goes_on
        if self.autoreset_mode is not AutoresetMode.SAME_STEP:
            # Where the episode had ended before, this step's action means nothing.
            idle = self._ended.nonzero()[0]
            rewards[idle], goes_on[idle] = 0, False
            ended[idle] = self.autoreset_mode is AutoresetMode.DISABLED
        row += goes_on
        # The label where an episode has just ended, and −1 elsewhere.
        info: dict[str, Any] = {"label": (label + 1) * ended - 1, "_label": ended.copy()}

        if self.autoreset_mode is AutoresetMode.SAME_STEP:
            final = {"final_obs": self.observe(), "final_info": info}
            info = final | {f"_{key}": ended.copy() for key in final}
            self._restart(ended.nonzero()[0])
        else:
            if self.autoreset_mode is AutoresetMode.NEXT_STEP:
                self._restart(idle)
            self._ended = ended.copy()
        return self.observe(), rewards, ended, np.zeros(self.num_envs, bool), info

    def action_masks(self) -> np.ndarray:
        """(num_envs, K + 1): which actions are allowed now."""
        masks = np.ones((self.num_envs, self.wait_action + 1), bool)
        masks[:, -1] = may_wait(self._state[0], self._state[1])
        return masks

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        if self._actions is None:
            raise ResetNeeded("There is nothing to render yet. Call `reset()` first.")
        states = zip(self._state[3], self._state[0], self._ended, self._actions, strict=True)
        return tuple(
            self.viewer.draw(episode, row, action if ended else None)
            for episode, row, ended, action in states
        )

    def _checked(self, actions: np.ndarray) -> np.ndarray:
        if self._actions is None:
            raise ResetNeeded("No episodes are under way. Call `reset()` first.")
        actions = np.asarray(actions)
        if actions.dtype.kind in "iu" and actions.shape == (self.num_envs,):
            actions = actions.astype(np.int64, copy=False)
            # Read as unsigned, a negative action is huge, so one pass checks both bounds.
            if actions.view(np.uint64).max() <= self.wait_action:
                return actions
        raise InvalidAction(
            f"Actions are {self.num_envs} integers from 0 to {self.wait_action}: {actions!r}"
        )

    def _restart(self, envs: np.ndarray) -> None:
        if self._starts.shape[1] < len(envs):
            self._starts = self.game.draw_starts(self.np_random, len(envs) + _STARTS_AT_ONCE)
        self._state[:, envs] = self._starts[:, : len(envs)]
        self._starts = self._starts[:, len(envs) :]

    def observe(self) -> np.ndarray:
        """The current observations."""
        return self._observations.take(self._state[0], axis=0)
