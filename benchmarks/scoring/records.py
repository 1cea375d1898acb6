"""The sheets of the environments in which each clip is named once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sportsrec_benchmarks.scoring.metrics import classification_scores
from sportsrec_benchmarks.scoring.sheet import Settings, Sheet, names_of, rounded
from sportsrec_env.envs.game import Game
from sportsrec_env.envs.rules import episode_return
from sportsrec_env.envs.sense import SenseGame
from sportsrec_env.play import Outcomes

_DECIMALS = 3


@dataclass(frozen=True, eq=False)
class _Decisions(Sheet):
    """`decision` is a class, or K for a wait on the last step. `evidence` is that of its `step`."""

    KINDS: ClassVar[dict[str, str]] = {"evidence": "if", "right_by_step": "U"}

    label: np.ndarray
    decision: np.ndarray
    step: np.ndarray
    evidence: np.ndarray

    def faults(self, classes: int, settings: Settings) -> dict[str, Any]:
        evidence = self.evidence
        return {
            "an unknown class": not np.isin(self.label, range(classes)).all(),
            "an unknown action": not np.isin(self.decision, range(classes + 1)).all(),
            "a step that the clip lacks": not np.isin(self.step, range(settings["horizon"])).all(),
            "evidence that is no probabilities": (evidence < 0).any()
            or not (abs(evidence.sum(1) - 1) <= classes * 10**-_DECIMALS).all(),
        }

    def truth(self, class_names: Sequence[str]) -> list[Any]:
        return [(name, class_names[label]) for name, label in zip(self.id, self.label, strict=True)]

    def returns(self, settings: Settings) -> np.ndarray:
        return episode_return(self.decision == self.label, self.step, settings["wait_cost"])

    def _scores(self, settings: Settings) -> dict[str, Any]:
        return {
            "clips": len(self.id),
            "return": self.returns(settings).mean(),
            "mean_waits": self.step.mean(),
            **classification_scores(self.label, self.decision, self.evidence),
        }


@dataclass(frozen=True, eq=False)
class Records(_Decisions):
    """Of `SportsRec-v0`.

    Attributes:
        whole_clip: The class that the evidence favours at the clip's last frame.
        right_by_step: For each step that the clip has, `1` if the evidence then favours its label.
    """

    FIXED = "id", "group", "label", "whole_clip", "right_by_step"

    whole_clip: np.ndarray
    right_by_step: np.ndarray

    @classmethod
    def of(cls, game: Game, outcomes: Outcomes) -> "Records":
        clips = np.arange(game.num_clips)
        labels, steps = game.labels[clips], outcomes.steps
        right = game.evidence.argmax(1)[game.rows_by_step(clips)] == labels[:, None]
        marks = np.where(right, "1", "0")
        return cls(
            **names_of(game),
            label=labels,
            decision=outcomes.decisions,
            step=steps,
            evidence=game.evidence[game.first_rows[clips] + steps].astype(float).round(_DECIMALS),
            whole_clip=game.bank.whole_clip[game.episodes.start + clips, 0].argmax(-1),
            right_by_step=np.array(["".join(marks[clip, : game.lengths[clip]]) for clip in clips]),
        )

    def faults(self, classes: int, settings: Settings) -> dict[str, Any]:
        faults, clips = super().faults(classes, settings), np.arange(len(self.id))
        faults["an unknown class"] |= not np.isin(self.whole_clip, range(classes)).all()
        faults["a step that the clip lacks"] |= (self.step >= self.lengths).any()
        faults["a clip longer than the horizon"] = (self.lengths > settings["horizon"]).any()
        if not any(faults.values()):
            behind = self.evidence[clips, self.label] < self.evidence.max(1)
            claimed = self.right(settings["horizon"])[clips, self.step]
            faults["a `right_by_step` that contradicts the evidence"] = (claimed & behind).any()
        return faults

    @property
    def lengths(self) -> np.ndarray:
        return np.char.str_len(self.right_by_step)

    def right(self, horizon: int) -> np.ndarray:
        """(clips, horizon): whether the evidence is right. It stays as it is after a clip's end."""
        return (
            np.array([list(marks.ljust(horizon, marks[-1])) for marks in self.right_by_step]) == "1"
        )

    def scores(self, settings: Settings) -> dict[str, Any]:
        scores, right = self._scores(settings), self.right(settings["horizon"])
        accuracy, earliness = scores["accuracy"], np.mean((self.step + 1) / self.lengths)
        # The most that stopping at the best moment, in hindsight, could earn on this evidence.
        oracle = episode_return(right, np.arange(right.shape[1]), settings["wait_cost"]).max(1)
        timing = {
            "whole_clip_accuracy": np.mean(self.whole_clip == self.label),
            "earliness": earliness,
            "harmonic_mean": 2 * accuracy * (1 - earliness) / max(accuracy + 1 - earliness, 1e-12),
            "oracle_return": oracle.mean(),
            "accuracy_by_step": right.mean(0),
        }
        return rounded(scores | timing)


@dataclass(frozen=True, eq=False)
class SenseRecords(_Decisions):
    """Of `SportsRecSense-v0`. `looks` counts the frames that were paid for."""

    FIXED, COSTS = ("id", "group", "label"), ("look_cost",)

    looks: np.ndarray

    @classmethod
    def of(cls, game: SenseGame, outcomes: Outcomes) -> "SenseRecords":
        state, steps = game.begin(np.arange(game.num_clips)), outcomes.steps
        for step in range(steps.max()):
            game.advance(
                state, np.array([taken[min(step, len(taken) - 1)] for taken in outcomes.actions])
            )
        return cls(
            **names_of(game),
            label=game.labels[: game.num_clips],
            decision=np.minimum(outcomes.decisions, game.wait_action),
            step=steps,
            evidence=game.parts(state)["evidence"].astype(float).round(_DECIMALS),
            looks=state["looks"],
        )

    def faults(self, classes: int, settings: Settings) -> dict[str, Any]:
        possible = (self.looks >= 0) & (self.looks <= self.step)
        return super().faults(classes, settings) | {"more looks than steps": not possible.all()}

    def returns(self, settings: Settings) -> np.ndarray:
        return super().returns(settings) - self.looks * settings["look_cost"]

    def scores(self, settings: Settings) -> dict[str, Any]:
        return rounded(self._scores(settings) | {"mean_looks": self.looks.mean()})
