"""Settings for each algorithm. They are the same for every task."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from sb3_contrib import QRDQN, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.utils import LinearSchedule


@dataclass(frozen=True)
class Preset:
    """`settings` go to the algorithm and `network` to its policy."""

    algorithm: type[BaseAlgorithm]
    steps: int
    num_envs: int
    settings: Mapping[str, Any]
    network: Mapping[str, Any] = field(default_factory=dict)
    policy: str = "MlpPolicy"
    reward_scale: float = 1.0


def falling(rate: float) -> LinearSchedule:
    return LinearSchedule(rate, rate / 20, 1.0)


_Q_LEARNING = {
    "learning_rate": falling(6e-3),
    "buffer_size": 200_000,
    "learning_starts": 5000,
    "batch_size": 256,
    "train_freq": 1,
    "gradient_steps": 2,
    "target_update_interval": 3000,
    "exploration_fraction": 0.5,
    # Q-learning is off-policy, and with many classes most of them would otherwise go untried.
    "exploration_final_eps": 0.5,
}
_Q_NETWORK = {"net_arch": [256], "features_extractor_kwargs": {"noise": 0.1}}
_PPO = {
    "learning_rate": falling(6e-3),
    "n_steps": 8,
    "batch_size": 512,
    "n_epochs": 2,
    "clip_range": 0.5,
    "gae_lambda": 0.7,
    # Waiting only costs until the labels are learnt, and with less entropy it is given up by then.
    "ent_coef": 0.15,
}
_RECURRENT = {
    **_PPO,
    "learning_rate": falling(3e-2),
    "batch_size": 256,
    "n_epochs": 1,
    "ent_coef": 0.05,
}
_A2C = {"learning_rate": falling(5e-3), "n_steps": 4, "ent_coef": 0.03, "normalize_advantage": True}
_ACTOR = {"net_arch": [64]}

PRESETS = {
    "dqn": Preset(DQN, 200_000, 128, _Q_LEARNING, _Q_NETWORK),
    "qrdqn": Preset(QRDQN, 200_000, 128, _Q_LEARNING, {**_Q_NETWORK, "n_quantiles": 4}),
    "ppo": Preset(PPO, 400_000, 256, _PPO, _ACTOR),
    "maskable-ppo": Preset(MaskablePPO, 400_000, 256, _PPO, _ACTOR),
    "recurrent-ppo": Preset(
        RecurrentPPO,
        180_000,
        128,
        _RECURRENT,
        {"net_arch": [], "lstm_hidden_size": 48, "enable_critic_lstm": False},
        "MlpLstmPolicy",
    ),
    "a2c": Preset(A2C, 600_000, 256, _A2C, _ACTOR),
}

# Athletes never repeat, so there is nothing to memorise. A random coach hardly ever pauses.
_COACHING = {
    **_Q_LEARNING,
    "learning_rate": falling(1.5e-3),
    "gradient_steps": 1,
    "n_steps": 3,
    "exploration_initial_eps": 0.3,
    "exploration_final_eps": 0.03,
}
COACH_PRESETS = {
    **PRESETS,
    "dqn": Preset(DQN, 400_000, 64, _COACHING, {"net_arch": [128, 64]}, reward_scale=10),
    "qrdqn": Preset(
        QRDQN, 400_000, 64, _COACHING, {"net_arch": [128, 64], "n_quantiles": 4}, reward_scale=10
    ),
    **{
        name: replace(
            PRESETS[name], settings={**PRESETS[name].settings, "ent_coef": 0.01}, reward_scale=10
        )
        for name in ("ppo", "maskable-ppo", "recurrent-ppo", "a2c")
    },
}
