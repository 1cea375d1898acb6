"""What the single and the vector environments have in common: arguments and attributes."""

from dataclasses import fields
from importlib import import_module
from operator import index
from os import PathLike
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import InvalidAction, ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from sportsrec_env.bank import BUILTIN_BANKS, Bank
from sportsrec_env.envs.family import BaseGame, game_class
from sportsrec_env.errors import SportsRecError, look_up
from sportsrec_env.ids import STREAM

_AUTORESET_MODES = {mode.value: mode for mode in AutoresetMode}


def upward(name: str) -> Any:
    """The one import that points upwards, made only when there is something to encode."""
    return getattr(import_module("sportsrec_encoders"), name)


def open_game(
    env_id: str,
    split: str = "train",
    bank: Bank | str | PathLike[str] | None = None,
    **arguments: Any,
) -> Any:
    """The game that an environment's arguments describe. What is not an option makes a bank."""
    kind = game_class(env_id)
    names = dict.fromkeys(field.name for field in fields(kind.Options))
    options = kind.options_from(arguments)
    encoding = {name: x for name, x in arguments.items() if name not in names and x is not None}
    if env_id not in BUILTIN_BANKS:
        for name in [*encoding, *(["bank"] if bank else [])]:
            look_up("argument", name, names)
        return kind(None, split, options)
    if encoding and bank is not None:
        raise SportsRecError(
            f"A bank is already encoded, so {', '.join(encoding)} cannot apply. Give only one."
        )
    if encoding:
        horizon = {} if env_id == STREAM else {"horizon": options.horizon}
        bank = upward("cached_bank")(env=env_id, **horizon, **encoding)
    return kind(
        bank if isinstance(bank, Bank) else Bank(bank or BUILTIN_BANKS[env_id]), split, options
    )


class GameView:
    """The attributes that `env.unwrapped` offers in every form."""

    metadata: dict[str, Any]
    render_mode: str | None

    def _attach(self, game: BaseGame, render_mode: str | None) -> None:
        if render_mode is not None:
            look_up("render_mode", render_mode, dict.fromkeys(self.metadata["render_modes"]))
        self.game: Any = game
        self.class_names = game.class_names
        self.num_clips = game.num_clips
        self.horizon = game.horizon
        self.step_seconds = game.step_seconds
        self.wait_cost = game.wait_cost
        self.wait_action = game.wait_action
        self.observation_slices = game.observation_slices
        self.render_mode = render_mode
        self.metadata = {**self.metadata, "render_fps": max(round(1 / self.step_seconds), 1)}
        self._last_action = game.wait_action + game.waits - 1
        self._viewer: Any = None
        self._observations: Any = getattr(game, "observations", None)

    @property
    def viewer(self) -> Any:
        if self._viewer is None:
            from sportsrec_env.rendering.viewer import viewer_of

            self._viewer = viewer_of(self.game)
        return self._viewer

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_observations": None, "_viewer": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _observations=getattr(state["game"], "observations", None))


class SingleView(GameView, gymnasium.Env[np.ndarray, Any]):
    metadata = {"render_modes": ["rgb_array", "human"], "render_fps": 10}  # noqa: RUF012

    def _attach(self, game: BaseGame, render_mode: str | None) -> None:
        super()._attach(game, render_mode)
        self.observation_space, self.action_space = game.spaces()
        self._playing = self._begun = False

    def _check_begun(self) -> None:
        if not self._begun:
            raise ResetNeeded("No episode has begun. Call `reset()` first.")

    def _checked(self, action: Any) -> int:
        if not self._playing:
            raise ResetNeeded("No episode is under way. Call `reset()` first.")
        try:
            choice = index(action)
        except TypeError:
            choice = -1
        if not 0 <= choice <= self._last_action:
            raise InvalidAction(
                f"An action is an integer from 0 to {self._last_action}: {action!r}"
            )
        return choice

    def render(self) -> Any:
        if self.render_mode is None:
            gymnasium.logger.warn(
                "Nothing is rendered unless `render_mode` is given to `gym.make`."
            )
            return None
        self._check_begun()
        picture = self._draw()
        return self.viewer.show(picture) if self.render_mode == "human" else picture

    def _draw(self) -> np.ndarray:
        raise NotImplementedError

    def close(self) -> None:
        if self._viewer is not None:
            self._viewer.close()


class VectorView(GameView, VectorEnv):
    """`autoreset_mode` is Gymnasium's next-step by default.

    In same-step mode, an ending's observation and information are in `info["final_obs"]` and
    `info["final_info"]`. When it is disabled, an ended episode stays ended, with no more reward,
    until `reset` is called, for all or with `options={"reset_mask": mask}`.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012
    env_id: str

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
        self._attach(open_game(self.env_id, **arguments), render_mode)
        self.num_envs = num_envs
        if not isinstance(autoreset_mode, AutoresetMode):
            autoreset_mode = look_up("autoreset_mode", autoreset_mode, _AUTORESET_MODES)
        self.autoreset_mode = self.metadata["autoreset_mode"] = autoreset_mode
        self.single_observation_space, self.single_action_space = self.game.spaces()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._ended = np.zeros(num_envs, bool)
        self._actions: Any = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        if seed is not None:
            super().reset(seed=seed)
        options = dict(options or {})
        envs = self._masked(options.pop("reset_mask", np.ones(self.num_envs, bool)))
        clips = self.game.chosen_clips(options, self.num_envs)
        self._begin(envs, None if clips is None else clips[envs])
        self._ended[envs] = False
        self._actions = np.full(self.num_envs, self.wait_action)
        return self.observe(), {}

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        self._check_begun()
        return tuple(map(self._draw, range(self.num_envs)))

    def observe(self) -> Any:
        """The current observations."""
        raise NotImplementedError

    def _begin(self, envs: np.ndarray, clips: np.ndarray | None) -> None:
        """Start these environments on these clips, or at random."""
        raise NotImplementedError

    def _draw(self, env: int) -> np.ndarray:
        raise NotImplementedError

    def _check_begun(self) -> None:
        if self._actions is None:
            raise ResetNeeded("No episodes are under way. Call `reset()` for all first.")

    def _masked(self, reset_mask: Any) -> np.ndarray:
        """The environments that it names."""
        mask = np.asarray(reset_mask)
        if mask.dtype != bool or mask.shape != (self.num_envs,):
            raise SportsRecError(f"'reset_mask' must be {self.num_envs} booleans: {reset_mask!r}")
        if not mask.all():
            self._check_begun()
        return mask.nonzero()[0]

    def _checked(self, actions: np.ndarray) -> np.ndarray:
        self._check_begun()
        actions = np.asarray(actions)
        if actions.dtype.kind in "iu" and actions.shape == (self.num_envs,):
            actions = actions.astype(np.int64, copy=False)
            # Read as unsigned, a negative action is huge, so one pass checks both bounds.
            if np.maximum.reduce(actions.view(np.uint64)) <= self._last_action:
                return actions
        raise InvalidAction(
            f"Actions are {self.num_envs} integers from 0 to {self._last_action}: {actions!r}"
        )

    def _same_step(self, ended: np.ndarray, info: dict[str, Any]) -> dict[str, Any]:
        """Restart what has ended, and return the `info` that tells how it did."""
        final = self.observe()
        self._begin(ended.nonzero()[0], None)
        return {
            "final_obs": final,
            "_final_obs": ended.copy(),
            "final_info": info,
            "_final_info": ended.copy(),
        }
