"""Playing a split: every clip once, in shuffled order, with observations and masks only."""

import inspect
from dataclasses import dataclass
from typing import Any, Protocol

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

from sportsrec_env.envs.family import BaseGame


class Policy(Protocol):
    """Stable-Baselines3's `predict`, on a batch. `action_masks` is passed if it is a parameter."""

    def predict(
        self, observation: np.ndarray, state: Any, episode_start: np.ndarray, deterministic: bool
    ) -> tuple[np.ndarray, Any]: ...


class Player:
    """Carries a policy's state from step to step, and hands it what it asks for."""

    def __init__(self, policy: Policy) -> None:
        self._predict: Any = policy.predict
        parameters = inspect.signature(policy.predict).parameters
        takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
        self._wanted = {
            *parameters,
            *(("state", "episode_start", "deterministic") if takes_any else ()),
        }
        self.restart()

    def restart(self) -> None:
        self._state, self._starting = None, True

    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        offered = {
            "state": self._state,
            "episode_start": np.full(len(observations), self._starting),
            "deterministic": True,
            "action_masks": masks,
        }
        arguments = {name: value for name, value in offered.items() if name in self._wanted}
        actions, self._state = self._predict(observations, **arguments)
        self._starting = False
        return np.asarray(actions)


@dataclass(frozen=True)
class Outcomes:
    """For each clip of a split, in its order: its actions, and their return."""

    actions: list[np.ndarray]
    returns: np.ndarray

    @property
    def decisions(self) -> np.ndarray:
        """The actions that ended the clips. One of K or more names nothing."""
        return np.array([actions[-1] for actions in self.actions])

    @property
    def steps(self) -> np.ndarray:
        """When they did."""
        return np.array([len(actions) - 1 for actions in self.actions])

    @property
    def score(self) -> float:
        return float(self.returns.mean())


def play(game: BaseGame, policy: Policy, *, num_envs: int = 1024, seed: int = 0) -> Outcomes:
    """Play each clip once from step 0. `seed` shuffles them, as their order tells their labels."""
    clips = game.num_clips
    outcomes = Outcomes([np.zeros(0)] * clips, np.zeros(clips))
    order = np.random.default_rng(seed).permutation(clips)
    player = Player(policy)
    for batch in np.split(order, range(num_envs, clips, num_envs)):
        envs: Any = gymnasium.make_vec(
            game.env_id, len(batch), autoreset_mode=AutoresetMode.DISABLED, **game.arguments
        )
        observations, _ = envs.reset(options={"clip": batch})
        player.restart()
        ended, steps, taken = np.zeros(len(batch), bool), np.zeros(len(batch), int), []
        while not ended.all():
            taken.append(player.act(observations, envs.action_masks()).copy())
            steps += ~ended
            observations, rewards, ended, _, _ = envs.step(taken[-1])
            outcomes.returns[batch] += rewards
        for clip, actions, count in zip(batch, np.transpose(taken), steps, strict=True):
            outcomes.actions[clip] = actions[:count].astype(np.int64)
    return outcomes
