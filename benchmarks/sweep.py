"""`sportsrec benchmark`: tasks × encoders × agents × seeds, skipping what is done."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from sportsrec_agents import Run, train_run
from sportsrec_agents.actrans.rollouts import RolloutAgent
from sportsrec_agents.run import RECORD, describe
from sportsrec_agents.sb3.agent import SB3Agent
from sportsrec_benchmarks import tasks
from sportsrec_benchmarks.leaderboard.boards import REWARD_BUDGET
from sportsrec_benchmarks.recipes import get_recipe
from sportsrec_benchmarks.scoring.evaluator import write_result
from sportsrec_benchmarks.scoring.result import RESULT, Result
from sportsrec_encoders.building.cache import READER_OPTIONS
from sportsrec_encoders.building.workers import spread
from sportsrec_env.data.splitting import cross_validation_fold
from sportsrec_env.envs.family import BaseGame
from sportsrec_env.errors import SportsRecError
from sportsrec_env.ids import COACH, RECOGNISE, SENSE, STREAM
from sportsrec_env.progress import log
from sportsrec_env.readers import open_dataset
from sportsrec_env.storage import digest, move_into_place, scratch_beside

USUAL_AGENTS = {
    RECOGNISE: ("actrans", "threshold", "backward-induction", "fixed-step"),
    SENSE: ("actrans", "always-look", "look-every-4", "single-look", "never-look"),
    STREAM: ("actrans", "threshold"),
    COACH: ("dqn", "paced-deviation", "largest-deviation", "silence"),
}


class _Job(NamedTuple):
    folder: Path
    game: BaseGame
    agent: str
    seed: int
    steps: int | None


@dataclass(frozen=True)
class Sweep:
    """None stands for the default. A task is what `tasks.locate` takes.

    `options` are the games', and `encoding` has further arguments of `cached_bank`.
    """

    env: str = RECOGNISE
    tasks: Sequence[str] = (tasks.BUILT_IN,)
    protocols: Sequence[str | None] = (None,)
    recipes: Sequence[str | None] = (None,)
    encoders: Sequence[str | None] = (None,)
    fusions: Sequence[str | None] = (None,)
    encoder_seeds: Sequence[int | None] = (None,)
    agents: Sequence[str] = ()
    seeds: Sequence[int] = (0,)
    wait_costs: Sequence[float | None] = (None,)
    folds: int | None = None
    steps: int | None = None
    device: str = "auto"
    ray: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    encoding: Mapping[str, Any] = field(default_factory=dict)

    def run(self, out: Path) -> list[Path]:
        """The results' paths."""
        # Checked first, so that a slip in the last name does not stop a night's work halfway.
        places = [tasks.locate(task) for task in self.tasks]
        costs = ({} if cost is None else {"wait_cost": cost} for cost in self.wait_costs)
        options = [tasks.make_options(self.env, {**self.options, **cost}) for cost in costs]
        budgets = {
            agent: self._budgets(agent) for name in self.recipes for agent in self._agents(name)
        }
        results = []
        for place, recipe in product(places, self.recipes):
            for first in self._games(place, recipe, options[0]):
                games = [first, *(type(first)(first.bank, "train", each) for each in options[1:])]
                jobs = [
                    _job(out, game, agent, seed, steps)
                    for game, agent, seed in product(games, self._agents(recipe), self.seeds)
                    for steps in budgets[agent]
                ]
                self._work_off([job for job in jobs if not (job.folder / RESULT).exists()])
                results += [job.folder / RESULT for job in jobs]
        return results

    def _agents(self, recipe: str | None) -> Sequence[str]:
        return self.agents or ([get_recipe(recipe).agent] if recipe else USUAL_AGENTS[self.env])

    def _budgets(self, name: str) -> list[int | None]:
        """An agent of ours that learns from rewards alone is also trained on a fixed budget."""
        agent = tasks.check_agent(name, self.env, self.options.get("evidence", True))
        if not isinstance(agent, SB3Agent):
            return [self.steps if isinstance(agent, RolloutAgent) else None]
        also = [REWARD_BUDGET] if agent.learns_from == "rewards" and not self.steps else []
        return [self.steps, *also]

    def _games(self, task: Path | None, recipe: str | None, options: Any) -> Iterator[BaseGame]:
        how = {"horizon": self.options.get("horizon"), "device": self.device, "ray": self.ray}
        names = "protocol", "encoder", "fusion", "encoder_seed"
        for values in product(self.protocols, self.encoders, self.fusions, self.encoder_seeds):
            given = {**self.encoding, "recipe": recipe, **dict(zip(names, values, strict=True))}
            given = {name: value for name, value in given.items() if value is not None}
            if self.folds is None:
                yield tasks.open_task(task, self.env, options, given, **how)
                continue
            if task is None or tasks.is_bank(task):
                raise SportsRecError("--folds needs a dataset's folder, as each fold is encoded.")
            reading = {name: given.pop(name) for name in READER_OPTIONS if name in given}
            dataset = open_dataset(task, **reading)
            for fold in range(max(self.folds, 1)):
                part = cross_validation_fold(dataset, fold, self.folds)
                yield tasks.open_task(part, self.env, options, given, **how)

    def _work_off(self, jobs: Sequence[_Job]) -> None:
        # A run that was trained but not scored is finished here.
        for job in [job for job in jobs if not self.ray or (job.folder / RECORD).exists()]:
            _report(_finish(job, self.device))
        if remote := [job for job in jobs if not (job.folder / RESULT).exists()]:
            work = partial(_run_elsewhere, self.device)
            for job, files in spread(work, remote, self.ray, device=self.device):
                with scratch_beside(job.folder) as draft:
                    for name, content in files.items():
                        (draft / name).parent.mkdir(parents=True, exist_ok=True)
                        (draft / name).write_bytes(content)
                    move_into_place(draft, job.folder, RECORD, overwrite=False)
                _report(Result.read(job.folder / RESULT))


def _job(out: Path, game: BaseGame, agent: str, seed: int, steps: int | None) -> _Job:
    record = describe(game, agent, seed, steps)
    key = digest(record["settings"], record["bank_hash"])[:8]
    folder = out / tasks.slug(record["settings"]["task"]) / f"{tasks.slug(agent)}-{key}-seed{seed}"
    return _Job(folder, game, agent, seed, steps)


def _finish(job: _Job, device: str) -> Result:
    if (job.folder / RECORD).exists():
        run = Run.load(job.folder, job.agent)
    else:
        run = train_run(
            job.folder, job.game, job.agent, seed=job.seed, steps=job.steps, device=device
        )
    return write_result(run, job.game)


def _report(result: Result) -> None:
    log.info(f"{result.path.parent}: return {result.scores['return']:.3f}")


def _run_elsewhere(device: str, jobs: Sequence[_Job]) -> Iterator[dict[Path, bytes]]:
    """Each run's files. It starts afresh, so that a second attempt equals a first."""
    for job in jobs:
        with TemporaryDirectory() as scratch:
            _finish(job._replace(folder=(folder := Path(scratch, "run"))), device)
            yield {f.relative_to(folder): f.read_bytes() for f in folder.rglob("*") if f.is_file()}
