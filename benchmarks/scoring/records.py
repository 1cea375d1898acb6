"""What happened on each test clip. Every score is computed from this, and from nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sportsrec_env.envs.game import Game
from sportsrec_env.envs.rules import episode_return
from sportsrec_env.play import Outcomes

_DECIMALS = 3


@dataclass(frozen=True, eq=False)
class Records:
    """Arrays with a row for each clip.

    Attributes:
        label, decision: Class indices. A decision of K is a wait on the last step.
        step: When the decision was made.
        evidence: (clips, K), at that step.
        whole_clip: The class that the evidence favours at the clip's last frame.
        right_by_step: For each step that the clip has, `1` if the evidence then favours its label.
    """

    id: np.ndarray
    group: np.ndarray
    label: np.ndarray
    decision: np.ndarray
    step: np.ndarray
    evidence: np.ndarray
    whole_clip: np.ndarray
    right_by_step: np.ndarray

    @classmethod
    def of(cls, game: Game, outcomes: Outcomes) -> "Records":
        bank, clips = game.bank, np.arange(game.num_clips)
        episodes, labels = game.episodes.start + clips, game.labels[clips]
        right = game.evidence.argmax(1)[game.rows_by_step(clips)] == labels[:, None]
        marks = np.where(right, "1", "0")
        return cls(
            id=np.char.decode(bank.ids[episodes]),
            group=np.char.decode(bank.groups[episodes]),
            label=labels,
            decision=outcomes.decisions,
            step=outcomes.steps,
            evidence=game.evidence[game.first_rows[clips] + outcomes.steps]
            .astype(float)
            .round(_DECIMALS),
            whole_clip=bank.whole_clip[episodes, 0].argmax(-1),
            right_by_step=np.array(["".join(marks[clip, : game.lengths[clip]]) for clip in clips]),
        )

    @classmethod
    def from_json(cls, columns: Mapping[str, Any], classes: int, horizon: int) -> "Records":
        """Raises `ValueError` for what no play of the game could have given."""
        records = cls(**{name: np.array(column) for name, column in columns.items()})
        clips = len(records.id)
        kinds = dict.fromkeys(["id", "group", "right_by_step"], "U") | {"evidence": "if"}
        for name, column in vars(records).items():
            shape = (clips, classes) if name == "evidence" else (clips,)
            if column.shape != shape or column.dtype.kind not in kinds.get(name, "i"):
                raise ValueError(f"its records of `{name}` have the wrong shape or type")
        lengths, evidence = records.lengths, records.evidence
        faults = {
            "a clip twice": len(set(records.id)) < clips,
            "an unknown class": not np.isin(
                [records.label, records.whole_clip], range(classes)
            ).all(),
            "an unknown action": not np.isin(records.decision, range(classes + 1)).all(),
            "a step that the clip lacks": ((records.step < 0) | (records.step >= lengths)).any(),
            "a clip longer than the horizon": (lengths > horizon).any(),
            "evidence that is no probabilities": (evidence < 0).any()
            or not (abs(evidence.sum(1) - 1) <= classes * 10**-_DECIMALS).all(),
        }
        for fault in filter(faults.get, faults):
            raise ValueError(f"its records hold {fault}")
        lead = evidence[np.arange(clips), records.label] - evidence.max(1)
        if (records.right(horizon)[np.arange(clips), records.step] & (lead < 0)).any():
            raise ValueError("its `right_by_step` contradicts its evidence")
        return records

    def to_json(self) -> dict[str, Any]:
        columns = {name: column.tolist() for name, column in vars(self).items()}
        return columns | {"evidence": [[p or 0 for p in row] for row in columns["evidence"]]}

    @property
    def lengths(self) -> np.ndarray:
        return np.char.str_len(self.right_by_step)

    def right(self, horizon: int) -> np.ndarray:
        """(clips, horizon): whether the evidence is right. It stays as it is after a clip's end."""
        return (
            np.array([list(marks.ljust(horizon, marks[-1])) for marks in self.right_by_step]) == "1"
        )

    def returns(self, wait_cost: float) -> np.ndarray:
        return episode_return(self.decision == self.label, self.step, wait_cost)

    def oracle_returns(self, horizon: int, wait_cost: float) -> np.ndarray:
        """The most that stopping at the best moment, in hindsight, could earn on this evidence."""
        return episode_return(self.right(horizon), np.arange(horizon), wait_cost).max(1)
