"""Games that replay a bank, and that of `SportsRec-v0`."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from sportsrec_env.bank import Bank, write_clock
from sportsrec_env.bank.bank import steps_of_rows
from sportsrec_env.envs.family import BaseGame, check_cost, check_horizon, check_share
from sportsrec_env.envs.rules import DEFAULT_COST_OF_HORIZON
from sportsrec_env.errors import SportsRecError
from sportsrec_env.ids import RECOGNISE


class BankGame(BaseGame):
    """Episodes as runs of rows in one table.

    The first `num_clips` episodes are the split's clips. On `train`, augmented copies may follow.
    """

    bank: Bank

    def __init__(self, bank: Bank, split: str = "train", options: Any = None) -> None:
        if bank.env_id != self.env_id:
            raise SportsRecError(
                f"{bank.path}: is a bank for {bank.env_id}, not {self.env_id}. Encode the dataset "
                f"again with --env {self.env_id}."
            )
        self.bank, self.split, self.options = bank, split, options or self.Options()
        self.class_names, self.embedding_dim = bank.class_names, bank.embedding_dim
        self.step_seconds = bank.step_seconds
        self.horizon = int(getattr(self.options, "horizon", None) or bank.horizon)
        if self.horizon > bank.horizon:
            raise SportsRecError(
                f"{bank.path}: holds {bank.horizon} steps of each clip, too few for a horizon of "
                f"{self.horizon}. Encode the dataset again with that horizon."
            )
        self.num_clips = len(bank.episodes(split))
        if not self.num_clips:
            raise SportsRecError(f"{bank.path}: has no {split} clips.")
        self.episodes = episodes = bank.episodes(split, copies=True)
        self.labels = bank.labels[episodes.start : episodes.stop]
        self._offsets = bank.offsets[episodes.start : episodes.stop + 1]
        self._rows = slice(self._offsets[0], self._offsets[-1])
        self.lengths = np.minimum(np.diff(self._offsets), self.horizon)
        self.first_rows = self._offsets[:-1] - self._offsets[0]
        self.last_rows = self.first_rows + self.lengths - 1

    @cached_property
    def embedding(self) -> np.ndarray:
        """(rows, E)."""
        return self.bank.observations[self._rows, : self.embedding_dim]

    @cached_property
    def evidence(self) -> np.ndarray:
        """(rows, the bank's classes), whether or not the agent is shown it."""
        return self.bank.observations[self._rows, self.embedding_dim : -2]

    def rows_by_step(self, episodes: Any) -> np.ndarray:
        """(episodes, horizon) rows, in which an episode's last row is repeated to the end."""
        rows = self.first_rows[episodes, None] + np.arange(self.horizon)
        return np.minimum(rows, self.last_rows[episodes, None])

    def draw_episodes(self, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Random episodes, and the steps at which they begin."""
        episodes = rng.integers(len(self.labels), size=count)
        if self.split != "train":
            return episodes, np.zeros(count, np.int64)
        midway = rng.random(count) < self.options.random_starts
        return episodes, midway * (rng.random(count) * self.lengths[episodes]).astype(np.int64)


@dataclass(frozen=True)
class GameOptions:
    """What a task leaves open once its bank is made. `SportsRecEnv` describes each."""

    horizon: int | None = None
    wait_cost: float | None = None
    evidence: bool = True
    random_starts: float = 0.5

    def __post_init__(self) -> None:
        check_horizon(self.horizon)
        check_cost("wait_cost", self.wait_cost)
        check_share("random_starts", self.random_starts)


class Game(BankGame):
    """The game of `SportsRec-v0`, whose observations are rows of the bank as they lie."""

    env_id, Options = RECOGNISE, GameOptions

    def __init__(
        self, bank: Bank, split: str = "train", options: GameOptions | None = None
    ) -> None:
        super().__init__(bank, split, options)
        cost = self.options.wait_cost
        self.wait_cost = DEFAULT_COST_OF_HORIZON / self.horizon if cost is None else float(cost)
        self.options = replace(self.options, horizon=self.horizon, wait_cost=self.wait_cost)

    @staticmethod
    def widths(classes: int, embedding_dim: int) -> dict[str, int]:
        return {"embedding": embedding_dim, "evidence": classes, "clock": 2}

    @cached_property
    def observations(self) -> np.ndarray:
        """(rows, D), read-only. Under the default options it is a view of the bank."""
        rows = self.bank.observations[self._rows]
        if self.options.evidence and self.horizon == self.bank.horizon:
            return rows
        unseen = slice(self.embedding_dim, self.embedding_dim if self.options.evidence else -2)
        rows = np.delete(rows, unseen, axis=1)
        write_clock(rows, *steps_of_rows(self._offsets), self.horizon)
        rows.flags.writeable = False
        return rows

    def draw_starts(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Random beginnings, as `starts` gives them."""
        episodes, steps = self.draw_episodes(rng, count)
        starts = self.starts(episodes)
        starts[0] += steps
        return starts

    def starts(self, episodes: np.ndarray) -> np.ndarray:
        """(4, N): the row, last row, label and index of these episodes at step 0."""
        columns = self.first_rows, self.last_rows, self.labels
        return np.stack([*(column[episodes] for column in columns), episodes])

    def chosen_starts(self, options: dict[str, Any] | None, count: int) -> np.ndarray | None:
        """The beginnings that `reset(options={"clip": ...})` asks for, if it does."""
        clips = self.chosen_clips(options, count)
        return None if clips is None else self.starts(clips)
