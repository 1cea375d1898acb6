"""A Stable-Baselines3 algorithm behind our interface."""

import math
from typing import Any

import torch
from gymnasium.spaces import Discrete
from stable_baselines3.common.utils import ConstantSchedule
from torch import Tensor

from sportsrec_agents.agent import Agent, Report, Task, Training
from sportsrec_agents.sb3.extractors import Confidence, Rescaled
from sportsrec_agents.sb3.presets import Preset
from sportsrec_agents.sb3.training import learn
from sportsrec_agents.sb3.vec_env import make_sb3_env
from sportsrec_encoders.hardware import pick_device
from sportsrec_encoders.heads.past import Past
from sportsrec_env.envs.family import BaseGame
from sportsrec_env.envs.wrappers import STOP, WAIT, evidence_slice

_ODDS_OF_WAITING = 3  # of a new actor, against all other actions together


class SB3Agent(Agent):
    """With `stop_or_wait`, it chooses only when to stop, and the evidence names the class."""

    learns_from = "rewards"

    def __init__(self, task: Task, preset: Preset, stop_or_wait: bool = False) -> None:
        super().__init__(task)
        self.preset = preset
        self._evidence = evidence_slice(task.slices, "StopOrWait") if stop_or_wait else None
        observations, actions = task.spaces()
        policy: Any = preset.algorithm.policy_aliases[preset.policy]
        self.policy = policy(
            observations,
            Discrete(2) if stop_or_wait else actions,
            ConstantSchedule(0),
            **self.network(),
        )

    def network(self) -> dict[str, Any]:
        """The policy's keyword arguments."""
        if self._evidence is None:
            return {"features_extractor_class": Rescaled, **self.preset.network}
        return {
            **self.preset.network,
            "net_arch": self.preset.network["net_arch"] and [64],
            "features_extractor_class": Confidence,
            "features_extractor_kwargs": {"evidence": self._evidence},
        }

    def fit(self, game: BaseGame, training: Training) -> Report:
        preset = self.preset
        envs = make_sb3_env(
            preset.num_envs, game.env_id, stop_or_wait=bool(self._evidence), **game.arguments
        )
        envs.reward_scale = preset.reward_scale
        algorithm: Any = preset.algorithm
        model = algorithm(
            preset.policy,
            envs,
            gamma=game.discount,
            policy_kwargs=self.network(),
            seed=training.seed,
            device=pick_device(training.device),
            **preset.settings,
        )
        self.policy = model.policy
        if hasattr(model.policy, "action_net"):
            # Left to chance it would answer at once, and never find out that waiting pays.
            answers = int(model.action_space.n) - game.waits
            model.policy.action_net.bias.data[answers:] = math.log(
                _ODDS_OF_WAITING * answers / game.waits
            )
        return learn(model, self, game.on("val"), training.steps or preset.steps, training.folder)

    def forward(self, observations: Tensor, past: Past) -> Tensor:
        scores = self._policy_scores(observations, past)
        if self._evidence is None:
            return scores
        wait = 2.0 * (scores[:, WAIT] > scores[:, STOP])
        return torch.cat([observations[:, self._evidence], wait[:, None]], 1)

    def _policy_scores(self, observations: Tensor, past: Past) -> Tensor:
        """Action values or logits, which the policies' own `predict` does not reveal."""
        policy = self.policy
        if hasattr(policy, "q_net"):
            return policy.q_net(observations)
        if hasattr(policy, "quantile_net"):
            return policy.quantile_net(observations).mean(1)
        features = policy.pi_features_extractor(observations)
        if hasattr(policy, "lstm_actor"):
            features = past.lstm(policy.lstm_actor, features[:, None])[:, 0]
        return policy.action_net(policy.mlp_extractor.forward_actor(features))
