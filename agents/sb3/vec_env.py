"""The native vector environment, in the form that Stable-Baselines3 expects."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from sportsrec_env.envs.wrappers import VectorStopOrWait
from sportsrec_env.errors import SportsRecError
from sportsrec_env.ids import RECOGNISE, env_id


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
        if envs.metadata["autoreset_mode"] is not AutoresetMode.SAME_STEP:
            raise SportsRecError(
                "Stable-Baselines3 resets on the same step. Use `make_sb3_env`, or give "
                '`gym.make_vec` autoreset_mode="SameStep".'
            )
        self.native: Any = envs
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)
        self._returns = np.zeros(self.num_envs)
        self._steps, self._started = 0, [0] * self.num_envs

    def reset(self) -> np.ndarray:
        options = {key: [each.get(key) for each in self._options] for key in self._options[0]}
        observations, _ = self.native.reset(seed=self._seeds[0], options=options)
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

    def get_images(self) -> Sequence[np.ndarray]:
        return self.native.render()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self.native.unwrapped, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if indices is not None:
            raise SportsRecError("These environments are one object: set attributes for all.")
        setattr(self.native.unwrapped, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """For methods that answer for all environments at once, such as `action_masks`."""
        answers = getattr(self.native, method_name)(*args, **kwargs)
        return [answers[index] for index in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]


def _step_briefly(envs: VectorEnv, actions: np.ndarray) -> tuple[Any, ...]:
    """`SportsRecVectorEnv.step_briefly` for any other, and for that in a wrapper."""
    observations, rewards, ended, _, info = envs.step(actions)
    revealed = {key: x[ended] for key, x in info.get("final_info", {}).items() if key[0] != "_"}
    return observations, rewards, ended, info.get("final_obs", observations)[ended], revealed
