"""`gym.make("SportsRec-v0")`."""

from typing import Any

import numpy as np

from sportsrec_env.envs.base import SingleView, open_game
from sportsrec_env.envs.rules import judge, may_wait
from sportsrec_env.ids import RECOGNISE

# One random number costs NumPy as much as several steps, so starts are drawn ahead.
_STARTS_AT_ONCE = 512


class SportsRecEnv(SingleView):
    """An action unfolds. Name it, or wait and see more.

    ## Actions
    `Discrete(K + 1)`: 0 to K − 1 name one of `class_names` and end the episode, and K waits.
    `action_masks()` forbids waiting on the last step.

    ## Observations
    A float32 `Box`, whose parts `observation_slices` names. Step t has seen the clip up to
    t × `step_seconds`, and nothing of what follows or of how long it is.

    | Part        | Holds                                                    |
    |-------------|----------------------------------------------------------|
    | `embedding` | the encoders' fused features, of unit length             |
    | `evidence`  | calibrated class probabilities                           |
    | `clock`     | t / `horizon`, and a flag that is 1 on the last step     |

    ## Rewards
    1 for the right label, 0 for a wrong one, and −`wait_cost` for a wait. Waiting on the last step
    ends the episode with 0.

    ## Start
    A clip is drawn at random. On `train`, a share `random_starts` of episodes begin at a random
    step, so training returns are not scores. `reset(options={"clip": i})` starts clip i at step 0.

    ## End
    The last step is `horizon` − 1, or the first after the clip has ended. Every ending is
    `terminated`, and its `info` has the true `label`.

    ## Arguments
    - `split`: `train` (the default), `val` or `test`.
    - `bank`: a bank's path. By default, the built-in simulated benchmark.
    - `dataset`, `encoder`: make a bank of these, once. The other arguments of
      `sportsrec_encoders.cached_bank` go with them.
    - `horizon`: the most steps in an episode. By default, the bank's.
    - `wait_cost`: by default 0.5 / `horizon`.
    - `evidence`: `False` leaves that part out of the observation.
    - `random_starts`: by default 0.5.
    - `render_mode`: `rgb_array` or `human`.
    """

    def __init__(self, *, render_mode: str | None = None, **arguments: Any) -> None:
        self._attach(open_game(RECOGNISE, **arguments), render_mode)
        self._starts: list[list[int]] = []
        self._starts_rng: np.random.Generator | None = None
        self._row = self._last_row = self._label = self._episode = -1
        self._decision: int | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        if seed is not None:
            super().reset(seed=seed)
        if options and (chosen := self.game.chosen_starts(options, 1)) is not None:
            start = chosen[:, 0].tolist()
        else:
            if not self._starts or self._starts_rng is not self._np_random:
                self._starts_rng = self.np_random
                self._starts = self.game.draw_starts(self.np_random, _STARTS_AT_ONCE).T.tolist()
            start = self._starts.pop()
        self._row, self._last_row, self._label, self._episode = start
        self._playing, self._begun, self._decision = True, True, None
        if self.render_mode == "human":
            self.render()
        return self.observe(), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        choice = self._checked(action)
        reward, goes_on = judge(
            choice, self._label, self._row, self._last_row, self.wait_action, self.wait_cost
        )
        if goes_on:
            self._row += 1
            info = {}
        else:
            self._playing, self._decision = False, choice
            info = {"label": self._label}
        if self.render_mode == "human":
            self.render()
        return self.observe(), reward, not goes_on, False, info

    @property
    def episode(self) -> int:
        """The bank's index of the episode under way. It is for wrappers, and not for agents."""
        return self.game.episodes[self._episode]

    def observe(self) -> np.ndarray:
        """The current observation."""
        return self._observations[self._row].copy()

    def action_masks(self) -> np.ndarray:
        """Which actions are allowed now."""
        self._check_begun()
        mask = np.ones(self.wait_action + 1, bool)
        mask[-1] = may_wait(self._row, self._last_row)
        return mask

    def _draw(self) -> np.ndarray:
        return self.viewer.draw(self._episode, self._row, self._decision)
