"""What `actrans` attends to in `SportsRecSense-v0` and in `SportsRecStream-v0`."""

import numpy as np
import torch
from torch import Tensor

from sportsrec_agents.actrans.rollouts import RolloutAgent
from sportsrec_agents.agent import Task
from sportsrec_agents.sb3.extractors import with_odds


class Looker(RolloutAgent):
    """Learns when a frame is worth its price, and when to answer."""

    rounds_judged, decay, class_decay = 2, 0.03, 0.4
    episodes, states, updates = 1024, 9000, 240
    _POLISHING = 8  # the last rounds, on the states that the policy itself has come to reach
    # How much of an answer's reward is taken from its probability, which is less noisy.
    trust = 0.7

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.reach, self._sweep = task.horizon, min(task.horizon, 24)
        self.rounds = self.rounds_kept = self._sweep + self._POLISHING

    def is_due(self, observations: Tensor, done: int) -> Tensor:
        """From the last steps back, as what is best at one depends on what will be done later."""
        if done >= self._sweep:
            return super().is_due(observations, done)
        clock, width = observations[:, -2], 1 / self._sweep
        frontier = 1 - (done + 2) * width
        return (clock >= frontier - 1e-6) & (clock <= frontier + 2.5 * width)

    def features(self, observations: Tensor) -> Tensor:
        top = observations[:, self._evidence].topk(min(3, self.task.classes)).values
        looks, since = (observations[:, self.task.slices["looks"]] * self.task.horizon).unbind(1)
        history = looks.clamp(max=1), looks.log1p(), (-since / 3).exp(), 4 * observations[:, -2] - 2
        return torch.cat([with_odds(top), torch.stack(history, 1)], 1)

    def stakes(self, observations: Tensor) -> Tensor:
        doubt = 1 - observations[:, self._evidence].amax(1)
        return (doubt + 0.06 + 2 * self.task.wait_cost) / 4

    def explore(self, actions: np.ndarray, done: int, rng: np.random.Generator) -> np.ndarray:
        """None answers. Half look seldom, or in the end as the policy would; half look more."""
        wait, odd = self.task.classes, np.arange(len(actions)) % 2 == 1
        by_chance = wait + (rng.random(len(actions)) < np.where(odd, 0.4, 2.5) / self.task.horizon)
        return np.where(odd & (done >= self._sweep), actions.clip(min=wait), by_chance)

    def credit(
        self, observations: Tensor, actions: np.ndarray, rewards: np.ndarray, step: int
    ) -> np.ndarray:
        confidence = observations[:, self._evidence].amax(1).numpy()
        return rewards + (actions < self.task.classes) * self.trust * (confidence - rewards)


class Announcer(RolloutAgent):
    """Learns when the likeliest class is a new action, and sure enough to name."""

    reach, rounds, rounds_kept, rounds_judged = 32, 14, 8, 2
    decay, class_decay = 2.0, 8.0
    _LEAST = 0.1  # of the candidate's probability, for naming it to be thought of
    # At full cost, a false alarm now would look no worse than the same one a step later, and the
    # policy would never leave a bad habit.
    later_false_alarms = 0.88

    def candidates(self, observations: Tensor) -> Tensor:
        """What was named lately gives way to what was not."""
        named = observations[:, self.task.slices["named"]]
        return observations[:, self._evidence][:, :-1] * (1 - 0.7 * named)

    def features(self, observations: Tensor) -> Tensor:
        parts = {name: observations[:, part] for name, part in self.task.slices.items()}
        label, evidence = self.candidates(observations).argmax(1, keepdim=True), parts["evidence"]
        own = [parts[name].gather(1, label) for name in ("evidence", "recent", "lowest", "named")]
        rivals = [
            parts[name][:, : self.task.classes].scatter(1, label, 0)
            for name in ("evidence", "recent", "named")
        ]
        shares = torch.cat([*own, *(x.amax(1, keepdim=True) for x in rivals), evidence[:, -1:]], 1)
        return with_odds(shares)

    def stakes(self, observations: Tensor) -> Tensor:
        label = self.candidates(observations).argmax(1, keepdim=True)
        return (observations[:, self._evidence].gather(1, label)[:, 0] >= self._LEAST).float()

    def explore(self, actions: np.ndarray, done: int, rng: np.random.Generator) -> np.ndarray:
        return np.where(rng.random(len(actions)) < 0.5, self.task.classes, actions)

    def credit(
        self, observations: Tensor, actions: np.ndarray, rewards: np.ndarray, step: int
    ) -> np.ndarray:
        return np.where((rewards < 0) & (step > 0), self.later_false_alarms * rewards, rewards)
