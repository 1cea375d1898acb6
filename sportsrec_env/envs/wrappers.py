"""Wrappers that leave an agent only the choice of when to stop."""

from typing import Any, TypeVar

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from sportsrec_env.envs.single import SportsRecEnv
from sportsrec_env.envs.vector import SportsRecVectorEnv
from sportsrec_env.errors import SportsRecError
from sportsrec_env.ids import RECOGNISE

E = TypeVar("E")

STOP, WAIT = 0, 1


def stop_or_wait(choice: Any, evidence: np.ndarray) -> Any:
    """The full action for `STOP` or `WAIT`: the likeliest class, or K."""
    if not np.isin(choice, (STOP, WAIT)).all():
        raise gymnasium.error.InvalidAction(
            f"An action is {STOP} to stop or {WAIT} to wait: {choice!r}"
        )
    return np.where(choice == WAIT, evidence.shape[-1], evidence.argmax(-1))


def evidence_slice(slices: dict[str, slice], who: str) -> slice:
    if "evidence" not in slices:
        raise SportsRecError(f"{who} needs the evidence in the observation. Leave `evidence` on.")
    return slices["evidence"]


def base_of(env: gymnasium.Env | VectorEnv, kind: type[E], who: str) -> E:
    """The environment under all wrappers, which must be of this kind."""
    if not isinstance(base := env.unwrapped, kind):
        raise SportsRecError(f"{who} is for {RECOGNISE} as a {kind.__name__}, not for {base}.")
    return base


class StopOrWait(gymnasium.ActionWrapper, gymnasium.utils.RecordConstructorArgs):
    """`Discrete(2)`: 0 names the class that the evidence favours, and 1 waits."""

    def __init__(self, env: gymnasium.Env) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self._base = base_of(env, SportsRecEnv, "StopOrWait")
        self._evidence = evidence_slice(self._base.observation_slices, "StopOrWait")
        self.action_space = Discrete(2)

    def action(self, action: int) -> int:
        return int(stop_or_wait(action, self._base.observe()[self._evidence]))

    def action_masks(self) -> np.ndarray:
        return self._base.action_masks()[-2:]


class VectorStopOrWait(VectorWrapper):
    """`StopOrWait` for the vector environment."""

    def __init__(self, env: VectorEnv) -> None:
        super().__init__(env)
        self._base = base_of(env, SportsRecVectorEnv, "VectorStopOrWait")
        self._evidence = evidence_slice(self._base.observation_slices, "StopOrWait")
        self.single_action_space = Discrete(2)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def step(self, actions: np.ndarray) -> Any:
        if np.shape(actions) != (self.num_envs,):
            raise gymnasium.error.InvalidAction(f"Actions are {self.num_envs} choices: {actions!r}")
        evidence = self._base.observe()[:, self._evidence]
        return self.env.step(stop_or_wait(np.asarray(actions), evidence))

    def action_masks(self) -> np.ndarray:
        return self._base.action_masks()[:, -2:]
