"""`run`, `encode`, `train` and `evaluate`."""

import json
import shutil
from argparse import Namespace
from itertools import count
from pathlib import Path

from sportsrec_agents import Run, list_agents, train_run
from sportsrec_agents.run import RECORD
from sportsrec_benchmarks import tasks
from sportsrec_benchmarks.cli.options import ENCODING, PLAYING, given
from sportsrec_benchmarks.recipes import get_recipe
from sportsrec_benchmarks.scoring.evaluator import reproduce, write_result
from sportsrec_benchmarks.scoring.result import Result
from sportsrec_benchmarks.terminal import print_table
from sportsrec_env.bank import SPLITS, Bank
from sportsrec_env.envs.family import BaseGame
from sportsrec_env.errors import SportsRecError
from sportsrec_env.ids import RECOGNISE
from sportsrec_env.storage import check_free, move_into_place, scratch_beside

# Of these scores, those that a result has are shown.
_SHOWN = {
    "return": ("Return", ".3f"),
    "accuracy": ("Accuracy", ".1%"),
    "macro_f1": ("Macro F1", ".3f"),
    "mean_waits": ("Waits", ".1f"),
    "mean_looks": ("Looks", ".2f"),
    "f1": ("Event F1", ".3f"),
    "precision": ("Precision", ".1%"),
    "recall": ("Recall", ".1%"),
    "mean_delay": ("Delay in seconds", ".2f"),
    "false_alarms_a_minute": ("False alarms a minute", ".2f"),
    "technique": ("Technique at the end", ".1%"),
    "mean_cues": ("Cues", ".1f"),
    "oracle_return": ("Return of the hindsight oracle", ".3f"),
    "whole_clip_accuracy": ("Whole-clip accuracy", ".1%"),
}


def run(arguments: Namespace) -> None:
    trained, game = _train(arguments)
    _print_result(write_result(trained, game), game)


def train(arguments: Namespace) -> None:
    trained, _ = _train(arguments)
    print(f"Trained in {trained.record['train_seconds']:.1f} s, and saved as {trained.folder}")


def evaluate(arguments: Namespace) -> None:
    loaded = Run.load(arguments.run, arguments.agent)
    result = reproduce(loaded, arguments.result, arguments.bank)
    if arguments.json:
        print(json.dumps(result.scores))
    else:
        _print_result(result, loaded.game("test", arguments.bank))
        print("It is reproduced.")


def encode(arguments: Namespace) -> None:
    check_free(arguments.out, "bank.json", arguments.overwrite)
    options = given(arguments, (*ENCODING, "horizon", "device", "quantised", "ray"))
    bank = tasks.encode(arguments.dataset, tasks.env_of(None, arguments.env), options)
    with scratch_beside(arguments.out) as draft:
        shutil.copytree(bank.path, draft)
        move_into_place(draft, arguments.out, "bank.json", arguments.overwrite)
    clips = ", ".join(f"{len(bank.episodes(split))} {split}" for split in SPLITS)
    print(f"{arguments.out}: {clips} clips, encoded by {'+'.join(bank.streams)}")


def _train(arguments: Namespace) -> tuple[Run, BaseGame]:
    # All that can be refused is refused before the encoding, which may take hours.
    if arguments.dataset and arguments.bank:
        raise SportsRecError("Give a dataset or --bank, and not both.")
    task, out = Bank(arguments.bank).path if arguments.bank else arguments.dataset, arguments.out
    env = tasks.env_of(task, arguments.env)
    agent = arguments.agent or (
        get_recipe(arguments.recipe).agent if arguments.recipe else list_agents(env)[0]
    )
    options = tasks.make_options(env, given(arguments, PLAYING))
    tasks.check_agent(agent, env, arguments.evidence is None)
    if out:
        check_free(out, RECORD, arguments.overwrite)
    how = given(arguments, ("horizon", "device", "ray"))
    game = tasks.open_task(task, env, options, given(arguments, ENCODING), **how)
    if not out:
        name = tasks.slug(f"{game.record['dataset']['name']}-{agent}")
        out = next(path for n in count(1) if not (path := Path("runs", f"{name}-{n}")).exists())
    settings = given(arguments, ("seed", "steps", "device", "overwrite"))
    return train_run(out, game, agent, **settings), game


def _print_result(result: Result, game: BaseGame) -> None:
    scores, settings = result.scores, result.settings
    rows = [
        (name, format(scores[key], style))
        for key, (name, style) in _SHOWN.items()
        if scores.get(key) is not None
    ]
    if game.env_id == RECOGNISE and len(game.bank.streams) > 1:
        alone = zip(game.bank.streams, game.bank.whole_clip_accuracy("test")[1:], strict=True)
        rows += [(f"  of {stream} alone", f"{accuracy:.1%}") for stream, accuracy in alone]
    if "mean_waits" in scores:
        rows += [("Seconds until the decision", f"{scores['mean_waits'] * game.step_seconds:.2f}")]
    rows += [("Seconds of training", f"{result.content['train_seconds']:.1f}")]
    title = f"{settings['agent']} with {settings['encoder']} on {settings['task']}"
    print_table(title, [(f"{scores['clips']} test clips", ""), *rows])
    print(f"The result is {result.path}")
