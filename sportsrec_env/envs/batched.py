"""Games whose rules are written once, for a batch of episodes, and their two Gymnasium forms."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from sportsrec_env.envs.base import SingleView, VectorView, open_game
from sportsrec_env.envs.family import BaseGame

State = dict[str, np.ndarray]  # arrays with a row for each episode

_STARTS_AT_ONCE = 256


def take(state: State, episodes: Any) -> State:
    """A copy of some episodes."""
    return {name: values[episodes].copy() for name, values in state.items()}


def put(state: State, episodes: Any, other: State) -> None:
    for name, values in other.items():
        state[name][episodes] = values


class BatchedGame(BaseGame):
    def begin(self, clips: np.ndarray) -> State:
        """These clips at step 0."""
        raise NotImplementedError

    def draw(self, rng: np.random.Generator, count: int) -> State:
        """Random beginnings."""
        raise NotImplementedError

    def advance(self, state: State, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Change `state`, and return the rewards and the endings. Ended episodes must not fail."""
        raise NotImplementedError

    def parts(self, state: State) -> dict[str, np.ndarray]:
        """Those of the observations, by name."""
        raise NotImplementedError

    def observe(self, state: State) -> np.ndarray:
        return join_parts(self.parts(state), self.shows_evidence)

    def masks(self, state: State) -> np.ndarray:
        return np.ones((len(state["clip"]), self.wait_action + self.waits), bool)

    def reveal(self, state: State) -> dict[str, np.ndarray]:
        """The `info` of episodes that have ended."""
        raise NotImplementedError


def join_parts(parts: dict[str, np.ndarray], evidence: bool) -> np.ndarray:
    shown = [part for name, part in parts.items() if evidence or name != "evidence"]
    return np.concatenate(shown, 1, dtype=np.float32)


class _Starts:
    """Drawn ahead, as that costs NumPy about as much for many as for one."""

    def __init__(self, game: BatchedGame) -> None:
        self._game, self._rng, self._left = game, None, 0

    def next(self, rng: Any, count: int) -> State:
        if rng is not self._rng or self._left < count:
            self._rng, self._left = rng, count + _STARTS_AT_ONCE
            self._drawn = self._game.draw(rng, self._left)
        self._left -= count
        return take(self._drawn, slice(self._left, self._left + count))


class BatchedEnv(SingleView):
    """A batch of one."""

    env_id: str

    def __init__(self, *, render_mode: str | None = None, **arguments: Any) -> None:
        self._attach(open_game(self.env_id, **arguments), render_mode)
        self._starts = _Starts(self.game)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        clips = self.game.chosen_clips(options, 1)
        self._state = (
            self._starts.next(self.np_random, 1) if clips is None else self.game.begin(clips)
        )
        self._playing, self._begun, self._action = True, True, self.wait_action
        return self._shown(), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        self._action = self._checked(action)
        (reward,), (ended,) = self.game.advance(self._state, np.array([self._action]))
        self._playing = not ended
        info = {key: x.item() for key, x in self.game.reveal(self._state).items()} if ended else {}
        return self._shown(), float(reward), bool(ended), False, info

    def action_masks(self) -> np.ndarray:
        """Which actions are allowed now."""
        self._check_begun()
        return self.game.masks(self._state)[0]

    def _shown(self) -> np.ndarray:
        if self.render_mode == "human":
            self.render()
        return self.game.observe(self._state)[0]

    def _draw(self) -> np.ndarray:
        return self.viewer.draw(self._state, self._action)


class BatchedVectorEnv(VectorView):
    def __init__(self, num_envs: int = 1, **arguments: Any) -> None:
        super().__init__(num_envs, **arguments)
        self._starts = _Starts(self.game)
        self.state: State = self.game.begin(np.zeros(num_envs, np.int64))

    def step(
        self, actions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        self._actions = self._checked(actions)
        # Where the episode had ended before, this step's action means nothing.
        idle = self._ended.nonzero()[0]
        frozen = self.autoreset_mode is AutoresetMode.DISABLED
        before = take(self.state, idle) if frozen else {}
        rewards, ended = self.game.advance(self.state, self._actions)
        put(self.state, idle, before)
        rewards[idle], ended[idle] = 0, frozen
        info: dict[str, Any] = {}
        for key, values in self.game.reveal(self.state).items():
            info |= {key: np.where(ended, values, -1), f"_{key}": ended.copy()}

        if self.autoreset_mode is AutoresetMode.SAME_STEP:
            info = self._same_step(ended, info) if ended.any() else {}
        else:
            if not frozen:
                self._begin(idle, None)
            self._ended = ended.copy()
        return self.observe(), rewards, ended, np.zeros(self.num_envs, bool), info

    def observe(self) -> np.ndarray:
        return self.game.observe(self.state)

    def action_masks(self) -> np.ndarray:
        """Which actions each environment allows now."""
        self._check_begun()
        return self.game.masks(self.state)

    def _begin(self, envs: np.ndarray, clips: np.ndarray | None) -> None:
        if len(envs):
            fresh = (
                self._starts.next(self.np_random, len(envs))
                if clips is None
                else self.game.begin(clips)
            )
            put(self.state, envs, fresh)

    def _draw(self, env: int) -> np.ndarray:
        return self.viewer.draw(take(self.state, [env]), self._actions[env])
