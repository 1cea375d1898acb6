"""The usual detector, for `SportsRecStream-v0`."""

import torch
from torch import Tensor

from sportsrec_agents.agent import Task
from sportsrec_agents.rules.tuned import TunedRule
from sportsrec_env.envs.events import FADING_SECONDS
from sportsrec_env.envs.wrappers import evidence_slice


class RefractoryThreshold(TunedRule):
    """Names a class whose probability reaches a level, and then rests: from that class for one
    period, and from all classes for another."""

    def __init__(self, task: Task) -> None:
        levels = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.87, 0.93, 0.97)
        super().__init__(task, levels, (1, 2, 4, 8, 16, 32, 64), (0, 0.7, 1.5))
        self._evidence = evidence_slice(task.slices, "A threshold")

    def choose(self, observations: Tensor, *settings: Tensor) -> Tensor:
        (level, same_rest, any_rest), slices = settings, self.task.slices
        confidence, label = observations[:, self._evidence][:, :-1].max(1)
        seconds = 1e-3 - FADING_SECONDS * observations[:, slices["named"]].log()
        rested = (seconds.gather(1, label[:, None])[:, 0] >= same_rest) & (
            seconds.amin(1) >= any_rest
        )
        return torch.where((confidence >= level) & rested, label, self.task.classes)
