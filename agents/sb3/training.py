"""Running an algorithm: validation, the best checkpoint, TensorBoard, and resuming."""

import json
import time
from collections import defaultdict
from copy import deepcopy
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger, configure

from sportsrec_agents.agent import Agent, Report
from sportsrec_env.envs.family import BaseGame
from sportsrec_env.errors import reading
from sportsrec_env.play import play
from sportsrec_env.progress import log, progress
from sportsrec_env.storage import atomically

CHECKPOINT = "checkpoint.safetensors"
_VALIDATIONS = 10


def open_log(folder: Path | None) -> Logger:
    return configure(str(folder / "tensorboard"), ["tensorboard"]) if folder else Logger(None, [])


def learn(
    model: BaseAlgorithm, agent: Agent, val: BaseGame, steps: int, folder: Path | None
) -> Report:
    """Train `model`, whose policy `agent` holds, and leave it as it was when best on `val`."""
    model.set_logger(open_log(folder))
    with progress("Training", steps) as advance:
        keeper = _Keeper(agent, val, steps, folder and folder / CHECKPOINT, advance)
        keeper.resume(model)
        quiet: Any = None
        model.learn(
            steps - model.num_timesteps, keeper, log_interval=quiet, reset_num_timesteps=False
        )
    model.logger.close()
    model.policy.load_state_dict(keeper.best)
    model.policy.set_training_mode(False)
    if folder:
        (folder / CHECKPOINT).unlink()
    return keeper.report


class _Keeper(BaseCallback):
    """Validates now and then, and keeps the best weights and a checkpoint of the latest."""

    def __init__(
        self, agent: Agent, val: BaseGame, steps: int, checkpoint: Path | None, advance: Any
    ) -> None:
        super().__init__()
        self._agent, self._val, self._checkpoint, self._advance = agent, val, checkpoint, advance
        self._steps, self._interval = steps, steps / _VALIDATIONS
        self._clock = time.perf_counter()
        self.best: dict[str, torch.Tensor] = {}
        self.report = Report()

    def _on_step(self) -> bool:
        # An algorithm would otherwise finish its rollout, and learn from more than it was allowed.
        return self.model.num_timesteps <= self._steps

    def _on_rollout_start(self) -> None:
        if self.model.num_timesteps >= self.report.env_steps + self._interval:
            self._validate()

    def _on_training_end(self) -> None:
        self._validate()

    def _validate(self) -> None:
        model, report = self.model, self.report
        model.policy.set_training_mode(False)
        score = play(self._val, self._agent).score
        if all(score >= earlier for _, earlier in report.curve):
            self.best = deepcopy(model.policy.state_dict())
        self._advance(model.num_timesteps - report.env_steps)
        report.env_steps = min(model.num_timesteps, self._steps)
        report.curve.append((report.env_steps, score))
        self.logger.record("val/return", score)
        self.logger.dump(model.num_timesteps)
        if self._checkpoint:
            self._save(self._checkpoint)

    def _save(self, path: Path) -> None:
        policy = self.model.policy
        parts = {
            "latest": policy.state_dict(),
            "best": self.best,
            **policy.optimizer.state_dict()["state"],
        }
        tensors = {
            f"{part}/{name}": tensor.cpu().clone()
            for part, named in parts.items()
            for name, tensor in named.items()
        }
        spent = self.report.seconds_before + time.perf_counter() - self._clock
        with atomically(path) as draft:
            report = json.dumps(asdict(self.report) | {"seconds_before": spent})
            draft.write_bytes(save(tensors, {"report": report}))

    def resume(self, model: BaseAlgorithm) -> None:
        """Restore the weights, the optimiser and the step count. A replay buffer fills anew."""
        if not (self._checkpoint and self._checkpoint.exists()):
            return
        parts: dict[str, dict[str, torch.Tensor]] = defaultdict(dict)
        with reading(self._checkpoint, "a checkpoint"), safe_open(self._checkpoint, "pt") as file:
            for key in file.keys():  # noqa: SIM118
                part, name = key.split("/")
                parts[part][name] = file.get_tensor(key)
            self.report = Report(**json.loads(file.metadata()["report"]))
            self.best = parts.pop("best")
            model.policy.load_state_dict(parts.pop("latest"))
            optimiser = model.policy.optimizer
            state = {int(index): named for index, named in parts.items()}
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
        model.num_timesteps = self.report.env_steps
        self._advance(model.num_timesteps)
        log.warning(f"Resuming the training from step {model.num_timesteps:,}.")
