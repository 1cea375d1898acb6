"""A Q-network in which only the worth of waiting is learnt."""

from typing import Any

import torch
from gymnasium import spaces
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import Tensor, nn

from sportsrec_agents.sb3.extractors import Confidence


class WaitingQNetwork(QNetwork):
    """Q(label) is that label's probability. Q(wait) is the best of those, plus a learnt gain.

    The gain depends mostly on how sure the evidence is and on the clock. Which classes are in
    doubt, and how far the action has come, matter too, but could give a clip away, so they are
    dropped out heavily.
    """

    def __init__(
        self,
        observation_space: spaces.Box,
        action_space: spaces.Discrete,
        width: int,
        dropout: float,
    ) -> None:
        clock = observation_space.shape[0] - 2
        evidence = slice(clock - int(action_space.n) + 1, clock)
        confidence = Confidence(observation_space, evidence)
        super().__init__(observation_space, action_space, confidence, confidence.features_dim, [])
        self.evidence, self.dropout = evidence, dropout
        self.sureness = nn.Linear(confidence.features_dim, width)
        self.context = nn.Linear(clock, width, bias=False)
        self.q_net = nn.Sequential(
            nn.SiLU(), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, 1)
        )
        nn.init.zeros_(self.context.weight)

    def gain(self, observations: Tensor) -> Tensor:
        """(..., D) → (...): how much more waiting is worth than answering now."""
        context = observations[..., :-2]
        if self.training:
            # One mask for all the steps of an episode, or it would average out.
            kept = torch.rand_like(context[..., :1, :]) > self.dropout
            context = context * kept / (1 - self.dropout)
        hidden = self.sureness(self.features_extractor(observations)) + self.context(context)
        return 0.3 * self.q_net(hidden)[..., 0]

    def forward(self, obs: Any) -> Tensor:
        evidence = obs[:, self.evidence]
        wait = torch.where(obs[:, -1] > 0, 0, evidence.amax(1) + self.gain(obs))
        return torch.cat([evidence, wait[:, None]], 1)


class WaitingPolicy(DQNPolicy):
    def __init__(
        self, *args: Any, width: int = 48, dropout: float = 0.3, decay: float = 3.0, **kwargs: Any
    ) -> None:
        self._sizes = width, dropout
        super().__init__(*args, **kwargs)
        context = [self.q_net.get_parameter("context.weight")]
        others = [p for p in self.q_net.parameters() if p is not context[0]]
        groups = [{"params": context, "weight_decay": decay}, {"params": others, "weight_decay": 0}]
        self.optimizer = torch.optim.AdamW(groups, fused=True)

    def make_q_net(self) -> WaitingQNetwork:
        assert isinstance(self.observation_space, spaces.Box)
        assert isinstance(self.action_space, spaces.Discrete)
        return WaitingQNetwork(self.observation_space, self.action_space, *self._sizes).to(
            self.device
        )
