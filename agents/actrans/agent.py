"""`actrans` behind our interface."""

from dataclasses import replace
from typing import Any

from sportsrec_agents.actrans.algorithm import HindsightDQN
from sportsrec_agents.agent import Report, Task, Training
from sportsrec_agents.sb3.agent import SB3Agent
from sportsrec_agents.sb3.presets import Preset, falling
from sportsrec_env.envs.family import BaseGame
from sportsrec_env.envs.game import Game
from sportsrec_env.envs.wrappers import evidence_slice

_STEPS, _STEPS_A_BATCH, _ROUNDS, _UPDATES = 100_000, 1200, 5, 300
_FEW_CLIPS = 400


def preset_for(horizon: int, clips: int = _FEW_CLIPS, steps: int | None = None) -> Preset:
    """It learns from whole episodes, so it takes as many of them at once as the steps allow.

    With few clips it leans on the evidence, and with many it learns longer and from the labels.
    """
    steps = steps or max(_STEPS, 2000 * horizon)
    num_envs = max(min(steps // (_ROUNDS * horizon), 1024), 1)
    scarcity = min(max(_FEW_CLIPS / clips, 1 / 3), 1)
    settings = {
        "learning_rate": falling(1e-2),
        "buffer_size": max(_STEPS // horizon, 2 * num_envs),
        "learning_starts": num_envs * horizon,
        "batch_size": max(_STEPS_A_BATCH // horizon, 16),
        "train_freq": max(horizon // 4, 1),
        "gradient_steps": round(_UPDATES / scarcity / (4 * _ROUNDS)),
        "trust": 0.5 * scarcity,
    }
    return Preset(HindsightDQN, steps, num_envs, settings, {"class_decay": 5 * scarcity**2})


class Actrans(SB3Agent):
    learns_from = "labels"

    def __init__(self, task: Task) -> None:
        evidence_slice(task.slices, "actrans")
        super().__init__(task, preset_for(task.horizon))

    def network(self) -> dict[str, Any]:
        return dict(self.preset.network)

    def fit(self, game: BaseGame, training: Training) -> Report:
        self.preset = preset_for(game.horizon, game.num_clips, training.steps)
        # It reaches every step by waiting, so starting midway would only hide the early ones.
        options = replace(game.options, random_starts=0)
        return super().fit(Game(game.bank, game.split, options), training)
