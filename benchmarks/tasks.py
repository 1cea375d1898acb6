"""From what a user names on the command line to a bank, and to a game on it."""

import os
import re
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from sportsrec_agents import Task, create_agent
from sportsrec_agents.own import own_agent
from sportsrec_benchmarks.recipes import get_recipe
from sportsrec_encoders import cached_bank
from sportsrec_encoders.building.cache import READER_OPTIONS, as_dataset
from sportsrec_env.bank import BUILTIN_BANKS, Bank
from sportsrec_env.data import Dataset
from sportsrec_env.envs.family import BaseGame, game_class
from sportsrec_env.errors import SportsRecError
from sportsrec_env.ids import RECOGNISE, STREAM, env_id
from sportsrec_env.plugins import is_reference

BUILT_IN = "built-in"


def locate(task: str) -> Path | None:
    """`built-in`, a bank, a dataset's folder, or the name of one in `SPORTSREC_DATA`."""
    if task == BUILT_IN:
        return None
    for path in (Path(task).expanduser(), Path(os.environ.get("SPORTSREC_DATA", ""), task)):
        if path.exists():
            return path
    raise SportsRecError(f"{task}: no such folder, here or in SPORTSREC_DATA. Give its path.")


def is_bank(task: Path | Dataset | None) -> bool:
    return isinstance(task, Path) and (task / "bank.json").is_file()


def env_of(task: Path | None, named: str | None) -> str:
    """The environment that is named, or else the one that a bank is for."""
    return env_id(named) if named else Bank(task).env_id if task and is_bank(task) else RECOGNISE


def make_options(env: str, values: Mapping[str, Any]) -> Any:
    """A game's options. A stream's `horizon` is its encoders', and is left to them."""
    kind = game_class(env)
    known = {field.name for field in fields(kind.Options)} | (
        {"horizon"} if env == STREAM else set()
    )
    for name in values.keys() - known:
        flag = "no-evidence" if name == "evidence" else name.replace("_", "-")
        raise SportsRecError(f"--{flag} does not apply to {env}. Leave it out.")
    return kind.options_from(dict(values))


def check_agent(name: str, env: str, evidence: bool) -> Any:
    """Make the agent for a token task, which raises if its name or the options are wrong."""
    token = Task(("a", "b"), 1, evidence, 2, 0.0, env)
    return own_agent(name) if is_reference(name) else create_agent(name, token)


def encode(task: Path | Dataset | None, env: str, encoding: Mapping[str, Any]) -> Bank:
    """`cached_bank`, whose arguments a `recipe` may supply. Those given beside it come first."""
    given = dict(encoding)
    if name := given.pop("recipe", None):
        recipe = get_recipe(name)
        task = as_dataset(
            task, {key: given.pop(key) for key in READER_OPTIONS if key in given}, env
        )
        given = recipe.encoding(task.stream_names) | given
    return cached_bank(task, env=env, **given)


def open_task(
    task: Path | Dataset | None, env: str, options: Any, encoding: Mapping[str, Any], **how: Any
) -> BaseGame:
    """The training split of a dataset, of a bank, or else of the built-in task.

    `how` has `horizon`, `device` and `ray`, which unlike `encoding` are no reason to encode.
    """
    kind = game_class(env)
    if env not in BUILTIN_BANKS:
        if unused := [*(["a dataset"] if task else []), *(encoding.keys() - {"encoder"})]:
            raise SportsRecError(
                f"{env} is simulated as it is played, so {unused[0]} cannot apply."
            )
        return kind(None, "train", kind.options_from(vars(options) | dict(encoding)))
    if isinstance(task, Path) and is_bank(task):
        if encoding:
            raise SportsRecError(
                f"{task}: is encoded already, so {', '.join(encoding)} cannot apply."
            )
        return kind(Bank(task), "train", options)
    if task is None and not encoding and not (env == STREAM and how.get("horizon")):
        return kind(Bank(BUILTIN_BANKS[env]), "train", options)
    return kind(encode(task, env, {**encoding, **how}), "train", options)


def slug(name: str) -> str:
    """A name that is safe as a folder's."""
    return re.sub(r"[^\w-]+", "-", name).strip("-")[:80] or "unnamed"
