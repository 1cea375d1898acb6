"""`actrans` where waiting is not the only other choice: policy iteration by paired rollouts.

The label still comes from the evidence. With a training clip's labels at hand, each choice is tried
from the same state and played on by the current policy. The difference from waiting is that
choice's advantage, free of all the luck that the two plays share.
"""

from copy import deepcopy
from typing import Any

import gymnasium
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sportsrec_agents.agent import Agent, Report, Task, Training
from sportsrec_agents.sb3.training import open_log
from sportsrec_encoders.heads.past import Past
from sportsrec_env.envs.batched import BatchedGame, State, take
from sportsrec_env.envs.wrappers import evidence_slice
from sportsrec_env.play import play
from sportsrec_env.progress import tracked

_WIDTH, _BATCH = 48, 512


class RolloutAgent(Agent):
    """Its choices are to wait, to name the likeliest class, and any further ways to wait."""

    learns_from = "labels"
    reach: int  # the steps of a rollout
    rounds: int
    episodes, states, updates = 512, 3000, 120  # in each round
    rounds_kept: int  # whose lessons are still learnt from
    rounds_judged: int  # the last ones, of which the best on `val` is kept
    # Of the weights. A few hundred labels are soon memorised, and most of all class by class.
    decay: float
    class_decay: float

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._evidence = evidence_slice(task.slices, "actrans")
        nothing = torch.zeros(1, task.spaces()[0].shape[0])
        self.shared = nn.Linear(self.features(nothing).shape[1], _WIDTH)
        self.classes = nn.Linear(task.classes, _WIDTH, bias=False)
        self.advantage = nn.Sequential(
            nn.SiLU(), nn.Linear(_WIDTH, _WIDTH), nn.SiLU(), nn.Linear(_WIDTH, task.rules.waits)
        )

    def candidates(self, observations: Tensor) -> Tensor:
        """(B, K), of which the highest is the class that it may name."""
        return observations[:, self._evidence]

    def features(self, observations: Tensor) -> Tensor:
        """What does not depend on which class is which."""
        raise NotImplementedError

    def stakes(self, observations: Tensor) -> Tensor:
        """(B,): about how much can hang on the choice. Where it is 0, the agent waits."""
        raise NotImplementedError

    def is_due(self, observations: Tensor, done: int) -> Tensor:
        """(B,): which states to learn from, when so many rounds are done."""
        return self.stakes(observations) > 0

    def explore(self, actions: np.ndarray, done: int, rng: np.random.Generator) -> np.ndarray:
        """The actions by which states to learn from are reached, given the greedy ones."""
        raise NotImplementedError

    def credit(
        self, observations: Tensor, actions: np.ndarray, rewards: np.ndarray, step: int
    ) -> np.ndarray:
        """What a rollout's rewards count as."""
        return rewards

    def forward(self, observations: Tensor, past: Past) -> Tensor:
        evidence = self.candidates(observations)
        advantages = self._relative(observations) * self.stakes(observations)[:, None] - 1e-6
        labels = advantages[:, :1] + (evidence - evidence.amax(1, keepdim=True))
        return torch.cat([labels, torch.zeros_like(labels[:, :1]), advantages[:, 1:]], 1)

    def fit(self, game: BatchedGame, training: Training) -> Report:
        rng, report, val = np.random.default_rng(training.seed), Report(), game.on("val")
        self._start_afresh(training.seed)
        shared = [*self.shared.parameters(), *self.advantage.parameters()]
        particular = {"params": self.classes.parameters(), "weight_decay": self.class_decay}
        groups: list[Any] = [particular, {"params": shared}]
        optimiser = torch.optim.AdamW(groups, weight_decay=self.decay, fused=True)
        full = self.rounds * self.reach * (2 * self.episodes + self.states * (1 + game.waits))
        effort, logger = (training.steps or full) / full, open_log(training.folder)
        # Episodes go on from round to round, so that it meets the effects of its choices long ago.
        arguments: dict[str, Any] = game.arguments | {
            "random_starts": 0 if game.must_answer else 0.5,
            "autoreset_mode": "SameStep",
        }
        envs = gymnasium.make_vec(game.env_id, max(round(effort * self.episodes), 1), **arguments)
        envs.reset(seed=training.seed)
        first_judged = self.rounds - self.rounds_judged
        lessons: list[tuple[Tensor, Tensor]] = []
        for done in tracked(range(self.rounds), "Training"):
            lessons = [
                *lessons[1 - self.rounds_kept :],
                self._lesson(envs, done, effort, rng, report),
            ]
            seen, advantages = map(torch.cat, zip(*lessons, strict=True))
            self._regress(seen, advantages, optimiser, 1 - 0.7 * done / self.rounds, rng)
            score = play(val, self).score
            if all(score >= earlier for _, earlier in report.curve[first_judged:]):
                best = deepcopy(self.state_dict())
            report.curve.append((report.env_steps, score))
            logger.record("val/return", score)
            logger.dump(report.env_steps)
        logger.close()
        self.load_state_dict(best)
        return report

    def _start_afresh(self, seed: int) -> None:
        """As an agent that always waits."""
        with torch.random.fork_rng([]):
            torch.manual_seed(seed)
            layers = [layer for layer in self.modules() if isinstance(layer, nn.Linear)]
            for layer in layers:
                layer.reset_parameters()
        for weight in (self.classes.weight, *layers[-1].parameters()):
            nn.init.zeros_(weight)

    def _relative(self, observations: Tensor) -> Tensor:
        """(B, choices but waiting): advantages, as shares of the stakes."""
        particular = self.classes(self.candidates(observations))
        return self.advantage(self.shared(self.features(observations)) + particular)

    @torch.no_grad()
    def _lesson(
        self, envs: Any, done: int, effort: float, rng: np.random.Generator, report: Report
    ) -> tuple[Tensor, Tensor]:
        """Observations, and the advantages that rollouts from them have shown."""
        visited = []
        for _ in range(2 * self.reach):
            seen = torch.from_numpy(envs.observe())
            free = envs.action_masks()[:, -1] & self.is_due(seen, done).numpy()
            visited.append(take(envs.state, free))
            envs.step(self.explore(self.decide(seen, Past()).numpy(), done, rng))
            report.env_steps += envs.num_envs
        game = envs.game
        states = {name: np.concatenate([each[name] for each in visited]) for name in envs.state}
        chosen = rng.permutation(len(states["clip"]))[: max(round(effort * self.states), 1)]
        seen = torch.from_numpy(game.observe(take(states, chosen)))
        label = self.candidates(seen).argmax(1).numpy()
        choices = [
            label,
            *(np.full_like(label, wait) for wait in range(game.wait_action, self.task.actions)),
        ]
        returns = np.stack(
            [self._roll_out(game, take(states, chosen), c, report) for c in choices], 1
        )
        return seen, torch.tensor(np.delete(returns - returns[:, 1:2], 1, 1), dtype=torch.float32)

    def _roll_out(
        self, game: BatchedGame, state: State, first: np.ndarray, report: Report
    ) -> np.ndarray:
        returns, playing = np.zeros(len(first)), np.arange(len(first))
        for step in range(self.reach):
            if not len(playing):
                break
            seen = torch.from_numpy(game.observe(state))
            actions = self.decide(seen, Past()).numpy() if step else first
            rewards, ended = game.advance(state, actions)
            returns[playing] += self.credit(seen, actions, rewards, step)
            report.env_steps += len(playing)
            if ended.any():
                state, playing = take(state, ~ended), playing[~ended]
        return returns

    def _regress(
        self,
        seen: Tensor,
        advantages: Tensor,
        optimiser: torch.optim.Optimizer,
        pace: float,
        rng: np.random.Generator,
    ) -> None:
        if not len(seen):
            return
        stakes = self.stakes(seen)[:, None]
        for update, rows in enumerate(rng.integers(len(seen), size=(self.updates, _BATCH))):
            for group in optimiser.param_groups:
                group["lr"] = 1e-2 * pace * (1 - update / self.updates)
            errors = F.mse_loss(
                self._relative(seen[rows]), advantages[rows] / stakes[rows], reduction="none"
            )
            optimiser.zero_grad()
            ((errors * stakes[rows]).sum() / stakes[rows].sum()).backward()
            optimiser.step()
