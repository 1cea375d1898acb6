"""A run is a folder with a trained agent and all that is needed to use it again."""

import shutil
import time
from dataclasses import dataclass
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from safetensors.torch import load_file, save

from sportsrec_agents.agent import Agent, Report, Task, Training
from sportsrec_agents.own import fit_own, load_own, own_agent, save_own
from sportsrec_agents.registry import create_agent, list_agents
from sportsrec_encoders.hardware import pick_device
from sportsrec_env.bank import BUILTIN_BANKS, Bank
from sportsrec_env.envs.family import BaseGame
from sportsrec_env.errors import SportsRecError, reading
from sportsrec_env.ids import RECOGNISE
from sportsrec_env.plugins import is_reference, reference_to
from sportsrec_env.storage import (
    cache_folder,
    check_free,
    digest,
    move_into_place,
    read_record,
    write_record,
)

RECORD = "run.json"
_LIBRARIES = ("sportsrec", "gymnasium", "stable-baselines3", "torch", "numpy")


@dataclass(frozen=True)
class Run:
    """`record` is the folder's `run.json`: the settings, the bank, and what training reported."""

    folder: Path
    record: dict[str, Any]
    agent: Any

    @classmethod
    def load(cls, folder: str | PathLike[str], agent: Any = None) -> "Run":
        """`agent` must bring an agent of the user's own again, as files never import code."""
        folder = Path(folder)
        if not (folder / RECORD).is_file():
            raise SportsRecError(f"{folder}: no run there. Make one with `sportsrec run`.")
        record = read_record(folder / RECORD, "a run")
        with reading(folder, "a run"):
            name = record["settings"]["agent"]
            if not is_reference(name):
                agent = create_agent(name, _task(record))
                agent.load_state_dict(load_file(folder / "agent.safetensors"))
                return cls(folder, record, agent.eval())
        if agent is None:
            raise SportsRecError(
                f"{folder}: was made with your agent {name}, and a file never imports code. "
                f"Supply it again: --agent {name}, or `agent=` in Python."
            )
        load_own(agent := own_agent(agent), folder / "agent")
        return cls(folder, record, agent)

    @property
    def task(self) -> Task:
        return _task(self.record)

    def game(self, split: str, bank: str | PathLike[str] | None = None) -> Any:
        """The task that the agent was trained for. `bank` says where its bank has moved to."""
        task, settings, opened = self.task, self.record["settings"], None
        if task.env in BUILTIN_BANKS:
            opened = Bank(bank or self.record["bank_path"] or BUILTIN_BANKS[task.env])
        elif is_reference(settings["encoder"]):
            raise SportsRecError(
                f"{self.folder}: was made with your encoder {settings['encoder']}, and a file "
                "never imports code. Score it with `evaluate`, on an environment that you make."
            )
        encoder = {"encoder": settings["encoder"] if task.embedding_dim else None}
        game = task.rules(opened, split, task.rules.options_from(settings | encoder))
        if game.record["hash"] != self.record["bank_hash"]:
            raise SportsRecError(
                f"{opened.path if opened else task.env}: is not the bank that {self.folder} was "
                "trained on. Name that one with --bank."
            )
        return game


def train_run(
    folder: str | PathLike[str],
    game: BaseGame,
    agent: Any = None,
    *,
    seed: int = 0,
    steps: int | None = None,
    device: str = "auto",
    overwrite: bool = False,
) -> Run:
    """Train `agent`, a name, `module:Class` or object, and save the run as `folder`.

    The default is `actrans`, and for coaching `dqn`. Work goes on in `<folder>.partial`,
    where the same call resumes after an interruption.
    """
    folder = Path(folder).absolute()
    check_free(folder, RECORD, overwrite)
    if seed < 0 or (steps is not None and steps < 1):
        raise SportsRecError(
            f"The seed must be 0 or more and steps 1 or more, not {seed} and {steps}."
        )
    pick_device(device)
    task, agent = Task.of(game), list_agents(game.env_id)[0] if agent is None else agent
    name = agent if isinstance(agent, str) else reference_to(agent)
    agent = own_agent(agent) if is_reference(name) else create_agent(name, task)
    record = describe(game, name, seed, steps)

    draft = folder.with_name(f"{folder.name}.partial")
    lock = cache_folder("locks", digest(str(folder)))
    try:
        with FileLock(lock, timeout=0):
            _open_draft(draft, record)
            training = Training(seed, steps, device, draft)
            try:
                record |= _train(agent, game, training)
            except SportsRecError:
                shutil.rmtree(draft)
                raise
            _save_agent(agent, draft, own=is_reference(name))
            if game.bank and (game.bank.path / "model").is_dir():
                shutil.copytree(
                    game.bank.path / "model",
                    draft / "model",
                    copy_function=shutil.copyfile,
                    dirs_exist_ok=True,
                )
            write_record(draft / RECORD, record)
            (draft / "draft.json").unlink()
            move_into_place(draft, folder, RECORD, overwrite)
    except Timeout as error:
        raise SportsRecError(f"{folder}: another process is training this run.") from error
    return Run(folder, read_record(folder / RECORD, "a run"), agent)


def describe(game: BaseGame, agent: str, seed: int, steps: int | None) -> dict[str, Any]:
    """What says which run this is."""
    made, bank = game.record, game.bank
    dataset = made["dataset"]
    settings = {
        **({} if game.env_id == RECOGNISE else {"env": game.env_id}),
        "task": dataset["name"],
        "protocol": dataset["protocol"],
        "test_clips": dataset["test_clips"],
        **vars(game.options),
        "encoder": "+".join(made["streams"]),
        "fusion": made["fusion"],
        **{key: made[key] for key in ("adaptation", "look_flops") if made.get(key)},
        "encoder_seed": made["encoder_seed"],
        "step_seconds": game.step_seconds,
        "embedding_dim": game.embedding_dim,
        "horizon": made.get("memory", game.horizon),
        "wait_cost": game.wait_cost,
        "evidence": game.shows_evidence,
        "agent": agent,
        "steps": steps,
    }
    return {
        "settings": settings,
        "seed": seed,
        "class_names": list(game.class_names),
        "bank_hash": made["hash"],
        "bank_path": str(bank.path) if bank and bank.path not in BUILTIN_BANKS.values() else None,
        "reading": {key: dataset["source"].get(key) for key in ("fps", "layout")},
        "encoder_cost": made["encoder_cost"],
        "notes": made["notes"],
        "versions": {library: version(library) for library in _LIBRARIES},
    }


def _task(record: dict[str, Any]) -> Task:
    settings = record["settings"]
    shape = {key: settings[key] for key in ("embedding_dim", "evidence", "horizon", "wait_cost")}
    return Task(tuple(record["class_names"]), **shape, env=settings.get("env", RECOGNISE))


def _open_draft(draft: Path, record: dict[str, Any]) -> None:
    """Keep what an interrupted attempt at this very run left, and clear away any other."""
    marker = draft / "draft.json"
    if marker.is_file() and read_record(marker, "an unfinished run") == record:
        return
    if marker.is_file() or (draft / RECORD).is_file():
        shutil.rmtree(draft)
    check_free(draft, marker.name, overwrite=False)
    write_record(marker, record)


def _train(agent: Any, game: BaseGame, training: Training) -> dict[str, Any]:
    started = time.perf_counter()
    ours = isinstance(agent, Agent)
    report: Report = agent.fit(game, training) if ours else fit_own(agent, game, training.seed)
    seconds = report.seconds_before + time.perf_counter() - started
    return {
        "learns_from": str(getattr(agent, "learns_from", "unstated")),
        "train_seconds": round(seconds, 3),
        "env_steps": report.env_steps,
        "learning_curve": [[steps, round(score, 4)] for steps, score in report.curve],
    }


def _save_agent(agent: Any, draft: Path, own: bool) -> None:
    if own:
        save_own(agent, draft / "agent")
    else:
        weights = {name: tensor.cpu().clone() for name, tensor in agent.state_dict().items()}
        (draft / "agent.safetensors").write_bytes(save(weights))
