"""One split of a bank, set up for play. Every form of the environment is a view of a `Game`."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
from gymnasium import spaces

from sportsrec_env.bank import Bank, observation_slices, write_clock
from sportsrec_env.bank.bank import steps_of_rows
from sportsrec_env.envs.rules import DEFAULT_COST_OF_HORIZON
from sportsrec_env.errors import SportsRecError


@dataclass(frozen=True)
class GameOptions:
    """What a task leaves open once its bank is made. `SportsRecEnv` describes each."""

    horizon: int | None = None
    wait_cost: float | None = None
    evidence: bool = True
    random_starts: float = 0.5

    def __post_init__(self) -> None:
        if self.horizon is not None:
            check_horizon(self.horizon)
        cost = self.wait_cost
        if cost is not None and not (isinstance(cost, Real) and 0 <= cost < math.inf):
            raise SportsRecError(f"wait_cost must be a number of 0 or more, not {cost!r}.")
        if not (isinstance(self.random_starts, Real) and 0 <= self.random_starts <= 1):
            raise SportsRecError(f"random_starts must be from 0 to 1, not {self.random_starts!r}.")


def check_horizon(horizon: Any) -> None:
    if not (isinstance(horizon, Integral) and int(horizon) >= 1):
        raise SportsRecError(f"horizon must be a whole number of 1 or more, not {horizon!r}.")


class Game:
    """Episodes as runs of rows in one table of observations.

    The first `num_clips` episodes are the split's clips. On `train`, augmented copies may follow.
    """

    def __init__(
        self, bank: Bank, split: str = "train", options: GameOptions | None = None
    ) -> None:
        options = options or GameOptions()
        self.bank, self.split = bank, split
        self.horizon = int(options.horizon or bank.horizon)
        if self.horizon > bank.horizon:
            raise SportsRecError(
                f"{bank.path}: holds {bank.horizon} steps of each clip, too few for a horizon of "
                f"{self.horizon}. Encode the dataset again with that horizon."
            )
        cost = options.wait_cost
        self.wait_cost = DEFAULT_COST_OF_HORIZON / self.horizon if cost is None else float(cost)
        self.options = replace(options, horizon=self.horizon, wait_cost=self.wait_cost)
        self.wait_action = len(bank.class_names)
        self.observation_slices = observation_slices(
            bank.embedding_dim, self.wait_action if options.evidence else 0
        )

        self.num_clips = len(bank.episodes(split))
        if not self.num_clips:
            raise SportsRecError(f"{bank.path}: has no {split} clips.")
        self.episodes = episodes = bank.episodes(split, copies=True)
        self.labels = bank.labels[episodes.start : episodes.stop]
        self._offsets = bank.offsets[episodes.start : episodes.stop + 1]
        self.lengths = np.minimum(np.diff(self._offsets), self.horizon)
        self.first_rows = self._offsets[:-1] - self._offsets[0]
        self.last_rows = self.first_rows + self.lengths - 1

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Game, (self.bank, self.split, self.options)

    @property
    def arguments(self) -> dict[str, Any]:
        """What to give `gym.make` or `gym.make_vec` for this game."""
        return {"bank": self.bank, "split": self.split, **vars(self.options)}

    def on(self, split: str) -> "Game":
        """The same task on another split."""
        return Game(self.bank, split, self.options)

    @cached_property
    def observations(self) -> np.ndarray:
        """(rows, D), read-only. Under the default options it is a view of the bank."""
        rows = self._bank_rows
        if self.options.evidence and self.horizon == self.bank.horizon:
            return rows
        unseen = slice(0) if self.options.evidence else self._evidence_columns
        rows = np.delete(rows, unseen, axis=1)
        write_clock(rows, *steps_of_rows(self._offsets), self.horizon)
        rows.flags.writeable = False
        return rows

    @property
    def evidence(self) -> np.ndarray:
        """(rows, K), whether or not the agent is shown it."""
        return self._bank_rows[:, self._evidence_columns]

    @property
    def _bank_rows(self) -> np.ndarray:
        return self.bank.observations[self._offsets[0] : self._offsets[-1]]

    @property
    def _evidence_columns(self) -> slice:
        return observation_slices(self.bank.embedding_dim, self.wait_action)["evidence"]

    def spaces(self) -> tuple[spaces.Box, spaces.Discrete]:
        return make_spaces(self.observation_slices, self.wait_action)

    def rows_by_step(self, episodes: Any) -> np.ndarray:
        """(episodes, horizon) rows, in which an episode's last row is repeated to the end."""
        rows = self.first_rows[episodes, None] + np.arange(self.horizon)
        return np.minimum(rows, self.last_rows[episodes, None])

    def draw_starts(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Random beginnings, as `starts` gives them."""
        episodes = rng.integers(len(self.labels), size=count)
        starts = self.starts(episodes)
        if self.split == "train":
            midway = rng.random(count) < self.options.random_starts
            starts[0] += midway * (rng.random(count) * self.lengths[episodes]).astype(np.int64)
        return starts

    def starts(self, episodes: np.ndarray) -> np.ndarray:
        """(4, N): the row, last row, label and index of these episodes at step 0."""
        columns = self.first_rows, self.last_rows, self.labels
        return np.stack([*(column[episodes] for column in columns), episodes])

    def chosen_starts(self, options: dict[str, Any] | None, count: int) -> np.ndarray | None:
        """The beginnings that `reset(options={"clip": ...})` asks for, if it does."""
        if unknown := set(options or ()) - {"clip"}:
            raise SportsRecError(f"Unknown reset options {sorted(unknown)}. There is only 'clip'.")
        if not options:
            return None
        clips = np.asarray(options["clip"])
        fits = clips.dtype.kind in "iu" and clips.shape in ((), (count,))
        if not (fits and ((clips >= 0) & (clips < self.num_clips)).all()):
            raise SportsRecError(
                f"'clip' must be an index from 0 to {self.num_clips - 1}, or one for each "
                f"environment, not {options['clip']!r}."
            )
        return self.starts(np.broadcast_to(clips, count).astype(np.int64))


def make_spaces(slices: dict[str, slice], classes: int) -> tuple[spaces.Box, spaces.Discrete]:
    """The observation space and the action space."""
    low = np.zeros(slices["clock"].stop, np.float32)
    low[slices["embedding"]] = -1
    return spaces.Box(low, np.ones_like(low)), spaces.Discrete(classes + 1)
