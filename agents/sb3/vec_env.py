"""The native vector environment, in the form that Stable-Baselines3 expects."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from sportsrec_env.envs.base import VectorView
from sportsrec_env.envs.wrappers import VectorStopOrWait
from sportsrec_env.errors import SportsRecError
from sportsrec_env.ids import RECOGNISE, env_id

_SPACES = ("observation_space", "action_space")


def make_sb3_env(
    num_envs: int = 64, env: str = RECOGNISE, *, stop_or_wait: bool = False, **arguments: Any
) -> "SB3VecEnv":
    """Takes the arguments of `gym.make(env)`."""
    envs = gymnasium.make_vec(
        env_id(env), num_envs, autoreset_mode=AutoresetMode.SAME_STEP, **arguments
    )
    return SB3VecEnv(VectorStopOrWait(envs) if stop_or_wait else envs)


class SB3VecEnv(VecEnv):
    """An ending's `info` also has `terminal_observation`, and `episode` as from a `Monitor`."""

    reward_scale = 1.0

    def __init__(self, envs: VectorEnv) -> None:
        if not isinstance(envs.unwrapped, VectorView):
            raise SportsRecError(
                f"{envs.unwrapped} is not one of SportsRec's native vector environments. Use "
                "`make_sb3_env`, or Stable-Baselines3's `make_vec_env`."
            )
        if envs.metadata["autoreset_mode"] is not AutoresetMode.SAME_STEP:
            raise SportsRecError(
                "Stable-Baselines3 resets on the same step. Use `make_sb3_env`, or give "
                '`gym.make_vec` autoreset_mode="SameStep".'
            )
        self.native: Any = envs
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)
        self.metadata["render_fps"] = envs.metadata["render_fps"]
        self._returns = np.zeros(self.num_envs)
        self._steps, self._started = 0, [0] * self.num_envs

    def reset(self) -> np.ndarray:
        seed, given = self._seeds[0], np.array([bool(each) for each in self._options])
        if not given.all():
            observations, _ = self.native.reset(seed=seed)
            seed = None
        if given.any():
            keys = {key for each in self._options for key in each}
            options = {key: [each.get(key, 0) for each in self._options] for key in keys}
            mask = {} if given.all() else {"reset_mask": given}
            observations, _ = self.native.reset(seed=seed, options=options | mask)
        self._reset_seeds()
        self._reset_options()
        self._returns[:], self._started = 0, [self._steps] * self.num_envs
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        step = getattr(type(self.native), "step_briefly", _step_briefly)
        observations, rewards, ended, final, revealed = step(self.native, self._actions)
        self._returns += rewards
        self._steps += 1
        envs, started, steps = ended.nonzero()[0], self._started, self._steps
        infos: list[dict[str, Any]] = [{} for _ in repeat(None, self.num_envs)]
        places, totals = envs.tolist(), self._returns[envs].tolist()
        for env, total, last in zip(places, totals, final, strict=True):
            info = infos[env]
            info["terminal_observation"] = last
            info["episode"] = {"r": total, "l": steps - started[env]}
            started[env] = steps
        for key, values in revealed.items():
            for env, value in zip(places, values.tolist(), strict=True):
                infos[env][key] = value
        self._returns[envs] = 0
        return observations, (rewards * self.reward_scale).astype(np.float32), ended, infos

    def close(self) -> None:
        self.native.close()

    def get_images(self) -> Sequence[np.ndarray | None]:
        return self.env_method("render")

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        name = f"single_{attr_name}" if attr_name in _SPACES else attr_name
        return [getattr(self._owner(name), name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if indices is not None:
            raise SportsRecError("These environments are one object: set attributes for all.")
        setattr(self.native.unwrapped, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """For methods that answer for all environments at once, such as `action_masks`."""
        answers = getattr(self._owner(method_name), method_name)(*args, **kwargs)
        return [None if answers is None else answers[index] for index in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]

    def _owner(self, name: str) -> VectorEnv:
        """The outermost layer with this attribute, as vector wrappers pass on only Gymnasium's."""
        layer = self.native
        while isinstance(layer, VectorWrapper) and not hasattr(layer, name):
            layer = layer.env
        return layer


def _step_briefly(envs: VectorEnv, actions: np.ndarray) -> tuple[Any, ...]:
    """`SportsRecVectorEnv.step_briefly` for any other, and for that in a wrapper."""
    observations, rewards, ended, _, info = envs.step(actions)
    revealed = {key: x[ended] for key, x in info.get("final_info", {}).items() if key[0] != "_"}
    return observations, rewards, ended, info.get("final_obs", observations)[ended], revealed
