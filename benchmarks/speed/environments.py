"""Environment steps. Both sides wait 85% of the time, and only real transitions count."""

from functools import partial
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import SyncVectorEnv, VectorEnv
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from sportsrec_agents import make_sb3_env
from sportsrec_benchmarks.speed.race import Comparison, Trial, race
from sportsrec_env.bank import Bank
from sportsrec_env.envs.game import Game

_WAITS, _STEPS_A_CALL = 0.85, 20


class MinimalReplay(gymnasium.Env):
    """The same game as anyone would write it for one environment, with nothing checked."""

    def __init__(self, game: Game) -> None:
        self.observation_space, self.action_space = game.spaces()
        self._rows, self._wait = game.observations, game.wait_action
        self._clips = game.starts(np.arange(game.num_clips))[:3].T.tolist()
        self._next = id(self) % len(self._clips)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict]:
        self._next = (self._next + 1) % len(self._clips)
        self._row, self._last, self._label = self._clips[self._next]
        return self._rows[self._row], {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict]:
        if action == self._wait and self._row < self._last:
            self._row += 1
            return self._rows[self._row], -0.025, False, False, {}
        return self._rows[self._row], float(action == self._label), True, False, {}


def vector(trial: Trial) -> Comparison:
    game, count = Game(Bank()), 1024
    actions = _actions(game, _STEPS_A_CALL, count)

    def play(envs: VectorEnv) -> int:
        # The step after an ending only resets.
        return actions.size - sum(int(np.count_nonzero(envs.step(each)[2])) for each in actions)

    rivals = [
        gymnasium.make_vec("SportsRec-v0", count),
        SyncVectorEnv([partial(MinimalReplay, game)] * count),
    ]
    for envs in rivals:
        envs.reset(seed=0)
    ours, theirs = race(*(partial(play, envs) for envs in rivals))
    return Comparison("1,024 environments", "SyncVectorEnv", "steps", ours, theirs)


def sb3_adapter(trial: Trial) -> Comparison:
    game, count = Game(Bank()), 256
    actions = _actions(game, _STEPS_A_CALL, count)

    def play(envs: VecEnv) -> int:
        for each in actions:
            envs.step(each)
        return actions.size

    rivals = [make_sb3_env(count), DummyVecEnv([partial(MinimalReplay, game)] * count)]
    for envs in rivals:
        envs.reset()
    ours, theirs = race(*(partial(play, envs) for envs in rivals))
    return Comparison("256 environments for SB3", "DummyVecEnv", "steps", ours, theirs)


def single(trial: Trial) -> Comparison:
    def play(env: gymnasium.Env, actions: list[int]) -> int:
        env.reset()
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return len(actions)

    pushes = np.random.default_rng(0).integers(2, size=2000).tolist()
    ours, theirs = race(
        partial(play, gymnasium.make("SportsRec-v0"), _actions(Game(Bank()), 2000).tolist()),
        partial(play, gymnasium.make("CartPole-v1"), pushes),
    )
    return Comparison("one environment", "CartPole-v1", "steps", ours, theirs)


def _actions(game: Game, *shape: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    return np.where(
        rng.random(shape) < _WAITS, game.wait_action, rng.integers(game.wait_action, size=shape)
    )
