"""Q-learning in hindsight: one episode, watched to its end, teaches every action at every step."""

from typing import Any, ClassVar

import numpy as np
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor

from sportsrec_agents.actrans.buffer import EpisodeBuffer
from sportsrec_agents.actrans.policy import WaitingPolicy


class HindsightDQN(DQN):
    """A DQN that always waits while it trains, and learns from Watkins's Q(λ) returns.

    Args:
        trace: λ. At 1, the worth of waiting is learnt from what the greedy policy would go on to
            earn; at 0, from the value of the next step.
        trust: How much of an answer's reward is taken from its probability and not from the
            label. Calibrated for each step, that has the same mean and less noise.
    """

    policy_aliases: ClassVar[dict[str, type[BasePolicy]]] = {"MlpPolicy": WaitingPolicy}

    def __init__(
        self, policy: str, env: VecEnv, *, trace: float = 0.7, trust: float = 0.5, **settings: Any
    ) -> None:
        self.trace, self.trust = trace, trust
        self.wait_cost, horizon = (env.get_attr(name, 0)[0] for name in ("wait_cost", "horizon"))
        buffer: Any = EpisodeBuffer
        super().__init__(
            policy,
            env,
            replay_buffer_class=buffer,
            replay_buffer_kwargs={"horizon": horizon},
            **settings,
        )

    def _sample_action(self, *_: Any) -> tuple[np.ndarray, np.ndarray]:
        waits = np.full(self.n_envs, self.q_net.action_space.n - 1)
        return waits, waits

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        buffer: Any = self.replay_buffer
        network: Any = self.q_net
        if not buffer.size():
            return
        self.policy.set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        modesty = self._modesty(*buffer.everything())
        for _ in range(gradient_steps):
            observations, seen, labels = buffer.sample(batch_size)
            confidence, right = self._answers(observations, labels)
            reward = right.lerp(confidence + modesty * confidence * (1 - confidence), self.trust)
            may_wait = seen & (observations[..., -1] == 0)
            gain = network.gain(observations)
            arrays = (x.cpu().numpy() for x in (reward, gain.detach(), may_wait))
            target = torch.as_tensor(self._gain_targets(*arrays), device=self.device)

            loss = ((gain - target).square() * may_wait).sum() / may_wait.sum().clamp(min=1)
            self.policy.optimizer.zero_grad()
            loss.backward()
            self.policy.optimizer.step()
        self._n_updates += gradient_steps
        self.logger.record("train/loss", loss.item())

    def _answers(self, observations: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """(B, horizon) each: the likeliest class's probability, and 1 where it is the label."""
        network: Any = self.q_net
        confidence, answer = observations[..., network.evidence].max(-1)
        return confidence, (answer == labels[:, None]).float()

    def _modesty(self, observations: Tensor, seen: Tensor, labels: Tensor) -> Tensor:
        """(horizon,): by how much, in log odds, each step's answers are better than they claim."""
        confidence, right = self._answers(observations, labels)
        surprise = ((right - confidence) * seen).sum(0)
        variance = (confidence * (1 - confidence) * seen).sum(0)
        return surprise / (variance + 0.02 * variance.max() + 1)

    def _gain_targets(
        self, reward: np.ndarray, gain: np.ndarray, may_wait: np.ndarray
    ) -> np.ndarray:
        """(B, horizon): the return of waiting and then acting greedily, less that of answering."""
        waits = may_wait & (gain > 0)
        onward = np.where(waits, (1 - self.trace) * (reward + gain), reward) - self.wait_cost
        carried = (self.trace * waits).astype(np.float32)
        returns = np.zeros_like(reward)
        for step in range(reward.shape[1] - 1, 0, -1):
            returns[:, step - 1] = onward[:, step] + carried[:, step] * returns[:, step]
        return returns - reward
