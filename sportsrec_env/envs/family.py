"""What the games of all our environments have in common. Agents and the evaluator go by this."""

import math
from dataclasses import fields
from numbers import Integral, Real
from pkgutil import resolve_name
from typing import Any, ClassVar, Self

import numpy as np
from gymnasium import spaces

from sportsrec_env.bank import Bank
from sportsrec_env.errors import SportsRecError, look_up
from sportsrec_env.ids import COACH, RECOGNISE, SENSE, STREAM

_GAMES = {
    RECOGNISE: "envs.game:Game",
    SENSE: "envs.sense:SenseGame",
    STREAM: "envs.stream:StreamGame",
    COACH: "coaching.game:CoachGame",
}
# Parts of observations that run from −1. The others run from 0, and all up to 1.
_SIGNED = ("embedding", "angles", "timing", "usual", "change")


def game_class(env_id: str) -> type["BaseGame"]:
    return resolve_name(f"sportsrec_env.{look_up('environment', env_id, _GAMES)}")


class BaseGame:
    """One split of a task, set up for play. Every form of an environment is a view of its game.

    Of its actions, the first K name a class, or give a cue, and K does nothing.
    """

    env_id: ClassVar[str]
    Options: ClassVar[Any]  # a dataclass of what is left open once the bank is made
    waits: ClassVar[int] = 1  # how many actions follow the first K
    must_answer: ClassVar[bool] = True  # on the last step, which the clock's flag marks
    discount: ClassVar[float] = 1.0  # for training; scores are never discounted

    bank: Any
    split: str
    options: Any
    class_names: tuple[str, ...]
    embedding_dim: int
    num_clips: int
    horizon: int
    step_seconds: float
    wait_cost: float = 0.0

    def __init__(self, bank: Bank | None, split: str = "train", options: Any = None) -> None:
        raise NotImplementedError

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), (self.bank, self.split, self.options)

    @staticmethod
    def widths(classes: int, embedding_dim: int) -> dict[str, int]:
        """The parts of an observation, in order."""
        raise NotImplementedError

    @classmethod
    def slices(cls, classes: int, embedding_dim: int, evidence: bool) -> dict[str, slice]:
        widths = cls.widths(classes, embedding_dim)
        shown = {name: n for name, n in widths.items() if n and (evidence or name != "evidence")}
        ends = np.cumsum(list(shown.values())).tolist()
        return {name: slice(end - shown[name], end) for name, end in zip(shown, ends, strict=True)}

    @classmethod
    def options_from(cls, values: dict[str, Any]) -> Any:
        """The options, from those of `values` that are such."""
        return cls.Options(
            **{f.name: values[f.name] for f in fields(cls.Options) if f.name in values}
        )

    @property
    def wait_action(self) -> int:
        return len(self.class_names)

    @property
    def shows_evidence(self) -> bool:
        return getattr(self.options, "evidence", True)

    @property
    def observation_slices(self) -> dict[str, slice]:
        return self.slices(self.wait_action, self.embedding_dim, self.shows_evidence)

    @property
    def arguments(self) -> dict[str, Any]:
        """What to give `gym.make` or `gym.make_vec` for this game."""
        return {"bank": self.bank, "split": self.split, **vars(self.options)}

    @property
    def record(self) -> dict[str, Any]:
        """What made the task, as `bank.json` says it."""
        return self.bank.record

    def on(self, split: str) -> Self:
        """The same task on another split."""
        return type(self)(self.bank, split, self.options)

    def spaces(self) -> tuple[spaces.Box, spaces.Discrete]:
        return make_spaces(self.observation_slices, self.wait_action + self.waits)

    def chosen_clips(self, options: dict[str, Any] | None, count: int) -> np.ndarray | None:
        """The clips that `reset(options={"clip": ...})` asks for, if it does."""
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
        return np.broadcast_to(clips, count).astype(np.int64)


def make_spaces(slices: dict[str, slice], actions: int) -> tuple[spaces.Box, spaces.Discrete]:
    """The observation space and the action space."""
    low = np.zeros(max(part.stop for part in slices.values()), np.float32)
    for name in set(_SIGNED) & set(slices):
        low[slices[name]] = -1
    return spaces.Box(low, np.ones_like(low)), spaces.Discrete(actions)


def check_horizon(horizon: Any) -> None:
    if horizon is not None and not (isinstance(horizon, Integral) and int(horizon) >= 1):
        raise SportsRecError(f"horizon must be a whole number of 1 or more, not {horizon!r}.")


def check_cost(name: str, cost: Any) -> None:
    if cost is not None and not (isinstance(cost, Real) and 0 <= float(cost) < math.inf):
        raise SportsRecError(f"{name} must be a number of 0 or more, not {cost!r}.")


def check_share(name: str, share: Any) -> None:
    if not (isinstance(share, Real) and 0 <= float(share) <= 1):
        raise SportsRecError(f"{name} must be from 0 to 1, not {share!r}.")
