"""Coaches to beat, for `SportsCoach-v0`."""

import numpy as np
import torch
from torch import Tensor

from sportsrec_agents.agent import Agent, Task
from sportsrec_agents.rules.tuned import TunedRule
from sportsrec_encoders.heads.past import Past
from sportsrec_env.coaching.athletes import UNITS
from sportsrec_env.sim.drills import CUES_A_FAULT, DRILLS


class Silence(Agent):
    def forward(self, observations: Tensor, past: Past) -> Tensor:
        return torch.eye(self.task.actions)[-1].expand(len(observations), -1)


class LargestDeviation(TunedRule):
    """Corrects the largest deviation, with the cues of the fault that shows in it, in turn.

    If `paced`, it lets small deviations be and pauses between cues, as far as that is best.
    """

    def __init__(self, task: Task, paced: bool = False) -> None:
        grid = (
            [(0, 0.1, 0.15, 0.2, 0.25, 0.3), (1, 0.7, 0.4, 0.25, 0.15)] if paced else [(0,), (1,)]
        )
        super().__init__(task, *grid)
        drill = next(
            (d for d in DRILLS.values() if d.cues == task.class_names), DRILLS["freestyle"]
        )
        effects = drill.effects / UNITS
        # Each deviation's fault, and the direction in which that pushes it.
        self._fault = torch.tensor(np.abs(effects).argmax(0))
        self._direction = torch.tensor(np.sign(effects[self._fault, range(len(UNITS))])).float()

    def choose(self, observations: Tensor, *settings: Tensor) -> Tensor:
        (least, freshest), slices = settings, self.task.slices
        size, largest = (observations[:, slices["usual"]] * self._direction).max(1)
        cues = self._fault[largest, None] * CUES_A_FAULT + torch.arange(CUES_A_FAULT)
        turn = observations[:, slices["given"]].gather(1, cues).argmin(1, keepdim=True)
        speaks = (size >= least) & (observations[:, slices["recent"]].amax(1) <= freshest)
        return torch.where(speaks, cues.gather(1, turn)[:, 0], self.task.classes)
