"""The vector environment on a torch device, for agents that never leave it."""

from typing import Any

import numpy as np
import torch
from gymnasium.error import InvalidAction, ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from torch import Tensor

from sportsrec_encoders.hardware import pick_device
from sportsrec_env.envs.base import GameView, open_game
from sportsrec_env.envs.rules import judge, may_wait
from sportsrec_env.ids import RECOGNISE

# Starts are drawn on the host for this many steps at once, so that a step waits for no transfer.
_STEPS_AT_ONCE = 64


class TorchVectorEnv(GameView, VectorEnv):
    """`SportsRecVectorEnv` with same-step autoreset, whose bank and tensors stay on `device`.

    Actions are not checked to be in range, as that would stall a GPU: any other is a wrong label.
    """

    metadata = {"render_modes": [], "autoreset_mode": AutoresetMode.SAME_STEP}  # noqa: RUF012

    def __init__(self, num_envs: int = 1, *, device: str = "auto", **arguments: Any) -> None:
        self._attach(open_game(RECOGNISE, **arguments), None)
        self.num_envs, self.device = num_envs, pick_device(device)
        self.single_observation_space, self.single_action_space = self.game.spaces()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._rows = torch.tensor(self.game.observations, device=self.device)
        self._starts: list[Tensor] = []
        self._starts_rng: np.random.Generator | None = None
        self._state: Tensor | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Tensor, dict[str, Any]]:
        super().reset(seed=seed)
        chosen = self.game.chosen_starts(options, self.num_envs)
        self._state = self._next_starts() if chosen is None else self._to_device(chosen)
        return self._rows[self._state[0]], {}

    def step(
        self, actions: Tensor | np.ndarray
    ) -> tuple[Tensor, Tensor, Tensor, Tensor, dict[str, Any]]:
        row, last_row, label, _ = state = self._under_way()
        actions = torch.as_tensor(actions, device=self.device)
        if actions.shape != row.shape:
            raise InvalidAction(
                f"Actions are {self.num_envs} integers, not {tuple(actions.shape)}."
            )
        rewards, goes_on = judge(actions, label, row, last_row, self.wait_action, self.wait_cost)
        ended = ~goes_on
        row += goes_on
        final = {
            "final_obs": self._rows[row],
            "final_info": {"label": label.where(ended, -1), "_label": ended},
        }
        self._state = torch.where(ended, self._next_starts(), state)
        info = final | {f"_{key}": ended for key in final}
        return self._rows[self._state[0]], rewards, ended, torch.zeros_like(ended), info

    def action_masks(self) -> Tensor:
        row, last_row, *_ = self._under_way()
        masks = row.new_ones((self.num_envs, self.wait_action + 1), dtype=torch.bool)
        masks[:, -1] = may_wait(row, last_row)
        return masks

    def _under_way(self) -> Tensor:
        if self._state is None:
            raise ResetNeeded("No episodes are under way. Call `reset()` first.")
        return self._state

    def _next_starts(self) -> Tensor:
        if not self._starts or self._starts_rng is not self._np_random:
            self._starts_rng = self.np_random
            drawn = self.game.draw_starts(self.np_random, _STEPS_AT_ONCE * self.num_envs)
            self._starts = list(self._to_device(drawn).split(self.num_envs, 1))
        return self._starts.pop()

    def _to_device(self, starts: np.ndarray) -> Tensor:
        return torch.tensor(starts, device=self.device)
