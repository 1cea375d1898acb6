"""Settings for each algorithm. They are the same for every task."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sb3_contrib import QRDQN, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.utils import LinearSchedule


@dataclass(frozen=True)
class Preset:
    """`settings` go to the algorithm and `network` to its policy. Nothing is discounted."""

    algorithm: type[BaseAlgorithm]
    steps: int
    num_envs: int
    settings: Mapping[str, Any]
    network: Mapping[str, Any] = field(default_factory=dict)
    policy: str = "MlpPolicy"


def falling(rate: float) -> LinearSchedule:
    return LinearSchedule(rate, rate / 20, 1.0)


_Q_LEARNING = {
    "learning_rate": falling(3e-3),
    "buffer_size": 300_000,
    "learning_starts": 5000,
    "batch_size": 512,
    "train_freq": 1,
    "target_update_interval": 3000,
    "exploration_fraction": 0.5,
    "exploration_final_eps": 0.15,
}
_PPO = {
    "learning_rate": falling(3e-3),
    "n_steps": 16,
    "batch_size": 512,
    "n_epochs": 4,
    "gae_lambda": 0.9,
    "ent_coef": 0.03,
}
_A2C = {"learning_rate": falling(5e-3), "n_steps": 4, "ent_coef": 0.03, "normalize_advantage": True}
_ACTOR = {"net_arch": [128]}

PRESETS = {
    "dqn": Preset(DQN, 400_000, 64, _Q_LEARNING, {"net_arch": [128, 128]}),
    "qrdqn": Preset(QRDQN, 300_000, 64, _Q_LEARNING, {"net_arch": [128, 128], "n_quantiles": 8}),
    "ppo": Preset(PPO, 600_000, 256, _PPO, _ACTOR),
    "maskable-ppo": Preset(MaskablePPO, 600_000, 256, _PPO, _ACTOR),
    "recurrent-ppo": Preset(
        RecurrentPPO, 200_000, 128, _PPO, {"net_arch": [], "lstm_hidden_size": 64}, "MlpLstmPolicy"
    ),
    "a2c": Preset(A2C, 1_000_000, 128, _A2C, _ACTOR),
}
