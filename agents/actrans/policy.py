"""A Q-network in which only the worth of waiting is learnt."""

from typing import Any

import torch
from gymnasium import spaces
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import Tensor, nn

from sportsrec_agents.sb3.extractors import Confidence

_WIDTH, _MOMENTS = 48, 20


class WaitingQNetwork(QNetwork):
    """Q(label) is that label's probability. Q(wait) is the best of those, plus a learnt gain.

    The gain depends on how sure the evidence is, on the clock, and on which classes are in doubt.
    It is not shown the embedding, by which it would memorise the training clips.
    """

    def __init__(self, observation_space: spaces.Box, action_space: spaces.Discrete) -> None:
        clock, classes = observation_space.shape[0] - 2, int(action_space.n) - 1
        evidence = slice(clock - classes, clock)
        confidence = Confidence(observation_space, evidence)
        super().__init__(observation_space, action_space, confidence, confidence.features_dim, [])
        self.evidence = evidence
        self.sureness = nn.Linear(confidence.features_dim, _WIDTH)
        self.classes = nn.Linear(classes, _WIDTH, bias=False)
        # A clip's turning points come at moments that the clock, as one number, would smooth over.
        self.moments = nn.Embedding(_MOMENTS, _WIDTH)
        self.q_net = nn.Sequential(
            nn.SiLU(), nn.Linear(_WIDTH, _WIDTH), nn.SiLU(), nn.Linear(_WIDTH, 1)
        )
        nn.init.zeros_(self.classes.weight)
        nn.init.zeros_(self.moments.weight)

    def gain(self, observations: Tensor) -> Tensor:
        """(..., D) → (...): how much more waiting is worth than answering now."""
        sureness = self.sureness(self.features_extractor(observations))
        moment = self.moments(
            (observations[..., -2] * _MOMENTS + 1e-3).long().clamp(0, _MOMENTS - 1)
        )
        doubts = self.classes(observations[..., self.evidence])
        return 0.3 * self.q_net(sureness + moment + doubts)[..., 0]

    def forward(self, obs: Any) -> Tensor:
        evidence = obs[:, self.evidence]
        wait = torch.where(obs[:, -1] > 0, 0, evidence.amax(1) + self.gain(obs))
        return torch.cat([evidence, wait[:, None]], 1)


class WaitingPolicy(DQNPolicy):
    def __init__(self, *args: Any, class_decay: float = 5.0, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # What is particular to a class rests on few clips, so it is pulled towards zero.
        particular = self.q_net.get_parameter("classes.weight")
        shared = [weight for weight in self.q_net.parameters() if weight is not particular]
        groups: list[Any] = [
            {"params": [particular], "weight_decay": class_decay},
            {"params": shared},
        ]
        self.optimizer = torch.optim.AdamW(groups, weight_decay=0, fused=True)

    def make_q_net(self) -> WaitingQNetwork:
        assert isinstance(self.observation_space, spaces.Box)
        assert isinstance(self.action_space, spaces.Discrete)
        return WaitingQNetwork(self.observation_space, self.action_space).to(self.device)
