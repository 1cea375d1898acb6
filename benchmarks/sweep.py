"""`sportsrec benchmark`: tasks × encoders × agents × seeds, skipping what is done."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from sportsrec_agents import Run, Task, create_agent, train_run
from sportsrec_agents.own import own_agent
from sportsrec_agents.run import RECORD, describe
from sportsrec_agents.sb3.agent import SB3Agent
from sportsrec_benchmarks.leaderboard.boards import REWARD_BUDGET
from sportsrec_benchmarks.scoring.evaluator import write_result
from sportsrec_benchmarks.scoring.result import RESULT
from sportsrec_encoders import cached_bank
from sportsrec_encoders.building.cache import READER_OPTIONS
from sportsrec_env.bank import Bank
from sportsrec_env.data.splitting import cross_validation_fold
from sportsrec_env.envs.game import Game, GameOptions
from sportsrec_env.errors import SportsRecError
from sportsrec_env.plugins import is_reference
from sportsrec_env.progress import log
from sportsrec_env.readers import open_dataset
from sportsrec_env.storage import digest

BUILT_IN = "built-in"


@dataclass(frozen=True)
class Sweep:
    """None stands for the default. `encoding` has further arguments of `cached_bank`.

    A task is `built-in`, a bank, a dataset's folder, or the name of one in `SPORTSREC_DATA`.
    """

    tasks: Sequence[str] = (BUILT_IN,)
    protocols: Sequence[str | None] = (None,)
    encoders: Sequence[str | None] = (None,)
    encoder_seeds: Sequence[int | None] = (None,)
    agents: Sequence[str] = ("actrans",)
    seeds: Sequence[int] = (0,)
    wait_costs: Sequence[float | None] = (None,)
    folds: int | None = None
    steps: int | None = None
    horizon: int | None = None
    evidence: bool = True
    device: str = "auto"
    encoding: Mapping[str, Any] = field(default_factory=dict)

    def run(self, out: Path) -> list[Path]:
        """The results' paths."""
        # Checked first, so that a slip in the last name does not stop a night's work halfway.
        tasks = [_locate(task) for task in self.tasks]
        options = [GameOptions(self.horizon, cost, self.evidence) for cost in self.wait_costs]
        budgets = {agent: self._budgets(agent) for agent in self.agents}
        return [
            self._run_one(out, Game(bank, "train", each), agent, seed, steps)
            for task in tasks
            for bank in self._banks(task)
            for each, agent, seed in product(options, self.agents, self.seeds)
            for steps in budgets[agent]
        ]

    def _budgets(self, name: str) -> list[int | None]:
        """An agent of ours that learns from rewards alone is also trained on a fixed budget."""
        agent = check_agent(name, self.evidence)
        if not isinstance(agent, SB3Agent):
            return [None]
        also = [REWARD_BUDGET] if agent.learns_from == "rewards" and not self.steps else []
        return [self.steps, *also]

    def _banks(self, task: Path | None) -> Iterator[Bank]:
        for protocol, encoder, seed in product(self.protocols, self.encoders, self.encoder_seeds):
            given = {
                "protocol": protocol,
                "encoder": encoder,
                "encoder_seed": seed,
                **self.encoding,
            }
            given = {name: value for name, value in given.items() if value is not None}
            if self.folds is None:
                yield open_bank(task, given, self.horizon, self.device)
                continue
            if task is None or _is_bank(task):
                raise SportsRecError("--folds needs a dataset's folder, as each fold is encoded.")
            reading = {name: given.pop(name) for name in READER_OPTIONS if name in given}
            dataset = open_dataset(task, **reading)
            for fold in range(max(self.folds, 1)):
                part = cross_validation_fold(dataset, fold, self.folds)
                yield cached_bank(part, horizon=self.horizon, device=self.device, **given)

    def _run_one(self, out: Path, game: Game, agent: str, seed: int, steps: int | None) -> Path:
        record = describe(game, agent, seed, steps)
        key = digest(record["settings"], record["bank_hash"])[:8]
        folder = out / slug(record["settings"]["task"]) / f"{slug(agent)}-{key}-seed{seed}"
        if not (folder / RESULT).exists():
            if (folder / RECORD).exists():
                run = Run.load(folder, agent)
            else:
                run = train_run(folder, game, agent, seed=seed, steps=steps, device=self.device)
            score = write_result(run, game.bank.path).scores["return"]
            log.info(f"{folder}: return {score:.3f}")
        return folder / RESULT


def check_agent(name: str, evidence: bool) -> Any:
    """Make the agent for a token task, which raises if its name or the options are wrong."""
    token = Task(("a", "b"), 1, evidence, 1, 0.0)
    return own_agent(name) if is_reference(name) else create_agent(name, token)


def open_bank(
    task: Path | None, encoding: Mapping[str, Any], horizon: int | None, device: str
) -> Bank:
    """The bank of a dataset, a bank itself, or with neither and no `encoding` the built-in one."""
    if task and _is_bank(task):
        if encoding:
            raise SportsRecError(
                f"{task}: is encoded already, so {', '.join(encoding)} cannot apply."
            )
        return Bank(task)
    if task is None and not encoding:
        return Bank()
    return cached_bank(task, horizon=horizon, device=device, **encoding)


def slug(name: str) -> str:
    """A name that is safe as a folder's."""
    return re.sub(r"[^\w-]+", "-", name).strip("-")[:80] or "unnamed"


def _is_bank(path: Path) -> bool:
    return (path / "bank.json").is_file()


def _locate(task: str) -> Path | None:
    if task == BUILT_IN:
        return None
    for path in (Path(task).expanduser(), Path(os.environ.get("SPORTSREC_DATA", ""), task)):
        if path.exists():
            return path
    raise SportsRecError(f"{task}: no such folder, here or in SPORTSREC_DATA. Give its path.")
