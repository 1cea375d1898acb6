"""Fixed schedules of looking, for `SportsRecSense-v0`."""

from collections.abc import Sequence

import torch
from torch import Tensor

from sportsrec_agents.agent import Task
from sportsrec_agents.rules.tuned import TunedRule
from sportsrec_env.envs.wrappers import evidence_slice

NEVER = 2.0  # as a level of confidence
_LEVELS = (NEVER, 0.995, 0.99, 0.98, 0.95, 0.9, 0.8, 0.6)


class Schedule(TunedRule):
    """Looks at every `period`th frame, from the first one that is best. It answers once the top
    probability reaches the best of `levels`, or on the last step."""

    def __init__(
        self, task: Task, period: int, levels: Sequence[float] = _LEVELS, first: Sequence[int] = ()
    ) -> None:
        super().__init__(task, levels, first or range(1, min(period, task.horizon) + 1))
        self._period, self._evidence = period, evidence_slice(task.slices, "A schedule")

    def choose(self, observations: Tensor, *settings: Tensor) -> Tensor:
        level, first = settings
        confidence, label = observations[:, self._evidence].max(1)
        since = (observations[:, -2] * self.task.horizon).round() + 1 - first
        looks = (since >= 0) & (since % self._period == 0)
        answers = (confidence >= level) | (observations[:, -1] > 0)
        return torch.where(answers, label, self.task.classes + looks)


def always_look(task: Task) -> Schedule:
    """To the end."""
    return Schedule(task, 1, [NEVER])


def single_look(task: Task) -> Schedule:
    return Schedule(task, task.horizon)


def never_look(task: Task) -> Schedule:
    return Schedule(task, task.horizon, first=[task.horizon])
