"""Rules of when to stop. All but `Random` name the class that the evidence favours."""

import numpy as np
import torch
from torch import Tensor, nn

from sportsrec_agents.agent import Agent, Report, Task, Training
from sportsrec_encoders.heads.past import Past
from sportsrec_env.envs.game import Game
from sportsrec_env.envs.rules import episode_return
from sportsrec_env.envs.wrappers import evidence_slice

_MOST_EPISODES = 50_000


class Replay:
    """The training clips and their copies as (clips, horizon) arrays, thinned if very many."""

    def __init__(self, game: Game) -> None:
        clips = np.arange(0, len(game.labels), len(game.labels) // _MOST_EPISODES + 1)
        rows = game.rows_by_step(clips)
        self.evidence = game.evidence[rows]
        self.is_last = rows == game.last_rows[clips, None]
        right = self.evidence.argmax(-1) == game.labels[clips, None]
        self.returns = episode_return(right, np.arange(game.horizon), game.wait_cost)

    def score(self, stops: np.ndarray) -> float:
        """The mean return of stopping where `stops` first holds."""
        steps = (stops | self.is_last).argmax(1)
        return float(self.returns[np.arange(len(steps)), steps].mean())


class Random(Agent):
    """Any allowed action, with equal chances."""

    salt: Tensor

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.register_buffer("salt", torch.zeros(task.actions))

    def fit(self, game: Game, training: Training) -> Report:
        self.salt.uniform_(1e3, 1e4, generator=torch.Generator().manual_seed(training.seed))
        return Report()

    def forward(self, observations: Tensor, past: Past) -> Tensor:
        # A hash of the observation, so that a clip is played alike in any batch.
        return (observations.double().sum(1, keepdim=True) * 1e3 * self.salt) % 1


class _StoppingRule(Agent):
    """A label is worth its probability. Subclasses say what waiting is worth."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._evidence = evidence_slice(task.slices, "A stopping rule")

    def forward(self, observations: Tensor, past: Past) -> Tensor:
        evidence = observations[:, self._evidence]
        step = (observations[:, -2] * self.task.horizon).round().long()
        return torch.cat([evidence, self.wait_value(evidence, step)[:, None]], 1)

    def wait_value(self, evidence: Tensor, step: Tensor) -> Tensor:
        raise NotImplementedError


class FirstStep(_StoppingRule):
    """Answers at once."""

    step: Tensor

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.register_buffer("step", torch.tensor(0))

    def wait_value(self, evidence: Tensor, step: Tensor) -> Tensor:
        return 2.0 * (step < self.step)


class LastStep(FirstStep):
    """Waits as long as it may."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.step.fill_(task.horizon)


class BestFixedStep(FirstStep):
    """Always answers at the one step that is best on the training clips."""

    learns_from = "labels"

    def fit(self, game: Game, training: Training) -> Report:
        replay, steps = Replay(game), np.arange(game.horizon)
        self.step.fill_(int(np.argmax([replay.score(steps == step) for step in steps])))
        return Report()


class Threshold(_StoppingRule):
    """Answers once the top probability reaches the level that is best on the training clips."""

    learns_from = "labels"

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.level = nn.Parameter(torch.tensor(0.5), requires_grad=False)

    def fit(self, game: Game, training: Training) -> Report:
        replay = Replay(game)
        confidence, levels = replay.evidence.max(-1), np.linspace(0, 1, 101)
        self.level.fill_(levels[np.argmax([replay.score(confidence >= level) for level in levels])])
        return Report()

    def wait_value(self, evidence: Tensor, step: Tensor) -> Tensor:
        return self.level.expand(len(evidence))


class BackwardInduction(_StoppingRule):
    """As in CALIMERA (Bilski and Jastrzębska, 2023): from the last step back, a ridge regression
    for each step learns the gain of waiting from the top probabilities."""

    learns_from = "labels"

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        terms = self._terms(torch.ones(1, task.classes)).shape[1]
        self.weight = nn.Parameter(torch.zeros(task.horizon, terms), requires_grad=False)

    def fit(self, game: Game, training: Training) -> Report:
        replay = Replay(game)
        returns, is_last = torch.tensor(replay.returns).float(), torch.tensor(replay.is_last)
        achieved = returns[:, -1]
        for step in reversed(range(game.horizon - 1)):
            terms, free = self._terms(torch.tensor(replay.evidence[:, step])), ~is_last[:, step]
            gram = terms[free].T @ terms[free] + 0.1 * torch.eye(terms.shape[1])
            gain = (achieved - returns[:, step])[free]
            self.weight[step] = torch.linalg.solve(gram, terms[free].T @ gain)
            achieved = torch.where(
                free & (terms @ self.weight[step] > 0), achieved, returns[:, step]
            )
        return Report()

    def wait_value(self, evidence: Tensor, step: Tensor) -> Tensor:
        return evidence.amax(1) + (self._terms(evidence) * self.weight[step]).sum(1)

    def _terms(self, evidence: Tensor) -> Tensor:
        top = evidence.topk(min(3, self.task.classes)).values
        return torch.cat([torch.ones_like(top[:, :1]), top, top[:, :1] * top], 1)
