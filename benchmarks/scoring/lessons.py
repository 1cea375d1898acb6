"""The sheet of `SportsCoach-v0`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sportsrec_benchmarks.scoring.sheet import Settings, Sheet, rounded
from sportsrec_env.coaching.game import CoachGame, athlete_ids
from sportsrec_env.play import Outcomes

_DECIMALS = 4


@dataclass(frozen=True, eq=False)
class LessonRecords(Sheet):
    """Each athlete's technique `before` and `after` the lesson, and how many `cues` it took."""

    FIXED = "id", "before"
    KINDS: ClassVar[dict[str, str]] = {"before": "if", "after": "if"}

    before: np.ndarray
    after: np.ndarray
    cues: np.ndarray

    @classmethod
    def of(cls, game: CoachGame, outcomes: Outcomes) -> "LessonRecords":
        names = np.array(athlete_ids(game.split))
        before = game.reveal(game.begin(np.arange(game.num_clips)))["technique"]
        cues = np.array([(actions < game.wait_action).sum() for actions in outcomes.actions])
        return cls(
            names,
            names,
            before.round(_DECIMALS),
            (before + outcomes.returns).round(_DECIMALS),
            cues,
        )

    def faults(self, classes: int, settings: Settings) -> dict[str, Any]:
        return {
            "a technique out of range": not (np.abs([self.before, self.after]) <= 1).all(),
            "more cues than repetitions": not np.isin(
                self.cues, range(settings["horizon"] + 1)
            ).all(),
        }

    def truth(self, class_names: Sequence[str]) -> list[Any]:
        return [(name, None) for name in self.id]

    def returns(self, settings: Settings) -> np.ndarray:
        return self.after - self.before

    def scores(self, settings: Settings) -> dict[str, Any]:
        gains = self.returns(settings)
        means = {
            "return": gains,
            "technique": self.after,
            "mean_cues": self.cues,
            "worse_off": gains < 0,
        }
        return rounded({"clips": len(gains), **{name: np.mean(x) for name, x in means.items()}})
