"""Playing a split: every clip once, in shuffled order, with observations and masks only."""

import inspect
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from gymnasium.vector import AutoresetMode

from sportsrec_env.envs.game import Game
from sportsrec_env.envs.vector import SportsRecVectorEnv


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
    """For each clip of a split, in its order: the action that ended it, when, and the return.

    A decision of K is a wait on the last step, which names nothing.
    """

    decisions: np.ndarray
    steps: np.ndarray
    returns: np.ndarray

    @property
    def score(self) -> float:
        return float(self.returns.mean())


def play(game: Game, policy: Policy, *, num_envs: int = 1024, seed: int = 0) -> Outcomes:
    """Play each clip once from step 0. `seed` shuffles them, as their order tells their labels."""
    clips = game.num_clips
    outcomes = Outcomes(np.zeros(clips, np.int64), np.zeros(clips, np.int64), np.zeros(clips))
    order = np.random.default_rng(seed).permutation(clips)
    player = Player(policy)
    for batch in np.split(order, range(num_envs, clips, num_envs)):
        envs = SportsRecVectorEnv(
            len(batch), autoreset_mode=AutoresetMode.DISABLED, **game.arguments
        )
        observations, _ = envs.reset(options={"clip": batch})
        player.restart()
        ended = np.zeros(len(batch), bool)
        while not ended.all():
            actions = player.act(observations, envs.action_masks())
            playing = ~ended
            observations, rewards, ended, _, _ = envs.step(actions)
            outcomes.decisions[batch[playing]] = actions[playing]
            outcomes.steps[batch] += ~ended
            outcomes.returns[batch] += rewards
    return outcomes
