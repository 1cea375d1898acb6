"""`actrans` behind our interface."""

from dataclasses import replace
from typing import Any

from sportsrec_agents.actrans.algorithm import HindsightDQN
from sportsrec_agents.agent import Report, Task, Training
from sportsrec_agents.sb3.agent import SB3Agent
from sportsrec_agents.sb3.presets import Preset, falling
from sportsrec_env.envs.game import Game
from sportsrec_env.envs.wrappers import evidence_slice

PRESET = Preset(
    HindsightDQN,
    steps=200_000,
    num_envs=1024,
    settings={
        "learning_rate": falling(1e-2),
        "buffer_size": 12_000,
        "learning_starts": 20_000,
        "batch_size": 96,
        "train_freq": 1,
        "gradient_steps": 3,
    },
)


class Actrans(SB3Agent):
    learns_from = "labels"

    def __init__(self, task: Task, preset: Preset = PRESET) -> None:
        evidence_slice(task.slices, "actrans")
        super().__init__(task, preset)

    def network(self) -> dict[str, Any]:
        return dict(self.preset.network)

    def fit(self, game: Game, training: Training) -> Report:
        # It reaches every step by waiting, so starting midway would only hide the early ones.
        return super().fit(
            Game(game.bank, game.split, replace(game.options, random_starts=0)), training
        )
