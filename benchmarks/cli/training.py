"""`run`, `encode`, `train` and `evaluate`."""

import json
import shutil
from argparse import Namespace
from itertools import count
from pathlib import Path

from sportsrec_agents import Run, train_run
from sportsrec_agents.run import RECORD
from sportsrec_benchmarks.cli.arguments import ENCODING, given
from sportsrec_benchmarks.scoring.evaluator import reproduce, write_result
from sportsrec_benchmarks.scoring.result import Result
from sportsrec_benchmarks.sweep import check_agent, open_bank, slug
from sportsrec_benchmarks.terminal import print_table
from sportsrec_encoders import cached_bank
from sportsrec_env.bank import SPLITS, Bank
from sportsrec_env.envs.game import Game, GameOptions
from sportsrec_env.errors import SportsRecError
from sportsrec_env.storage import check_free, move_into_place, scratch_beside


def run(arguments: Namespace) -> None:
    trained = _train(arguments)
    _print_result(write_result(trained), trained.game("test").bank)


def train(arguments: Namespace) -> None:
    trained = _train(arguments)
    print(f"Trained in {trained.record['train_seconds']:.1f} s, and saved as {trained.folder}")


def evaluate(arguments: Namespace) -> None:
    loaded = Run.load(arguments.run, arguments.agent)
    result = reproduce(loaded, arguments.result, arguments.bank)
    if arguments.json:
        print(json.dumps(result.scores))
    else:
        _print_result(result, loaded.game("test", arguments.bank).bank)
        print("It is reproduced.")


def encode(arguments: Namespace) -> None:
    check_free(arguments.out, "bank.json", arguments.overwrite)
    options = given(arguments, (*ENCODING, "horizon", "device", "quantised"))
    bank = cached_bank(arguments.dataset, **options)
    with scratch_beside(arguments.out) as draft:
        shutil.copytree(bank.path, draft)
        move_into_place(draft, arguments.out, "bank.json", arguments.overwrite)
    clips = ", ".join(f"{len(bank.episodes(split))} {split}" for split in SPLITS)
    print(f"{arguments.out}: {clips} clips, encoded by {'+'.join(bank.streams)}")


def _train(arguments: Namespace) -> Run:
    # All that can be refused is refused before the encoding, which may take hours.
    agent, out = arguments.agent or "actrans", arguments.out
    options = GameOptions(arguments.horizon, arguments.wait_cost, not arguments.no_evidence)
    check_agent(agent, options.evidence)
    if out:
        check_free(out, RECORD, arguments.overwrite)
    if arguments.dataset and arguments.bank:
        raise SportsRecError("Give a dataset or --bank, and not both.")
    task = Bank(arguments.bank).path if arguments.bank else arguments.dataset
    bank = open_bank(task, given(arguments, ENCODING), arguments.horizon, arguments.device)
    if not out:
        name = slug(f"{bank.record['dataset']['name']}-{agent}")
        out = next(path for n in count(1) if not (path := Path("runs", f"{name}-{n}")).exists())
    settings = given(arguments, ("seed", "steps", "device", "overwrite"))
    return train_run(out, Game(bank, "train", options), agent, **settings)


def _print_result(result: Result, bank: Bank) -> None:
    scores, settings = result.scores, result.settings
    rows = [
        ("Return", f"{scores['return']:.3f}"),
        ("Accuracy", f"{scores['accuracy']:.1%}"),
        ("Macro F1", f"{scores['macro_f1']:.3f}"),
        ("Waits", f"{scores['mean_waits']:.1f}"),
        ("Seconds until the decision", f"{scores['mean_waits'] * settings['step_seconds']:.2f}"),
        ("Whole-clip accuracy", f"{scores['whole_clip_accuracy']:.1%}"),
    ]
    if len(bank.streams) > 1:
        alone = zip(bank.streams, bank.whole_clip_accuracy("test")[1:], strict=True)
        rows += [(f"  of {stream} alone", f"{accuracy:.1%}") for stream, accuracy in alone]
    rows += [("Return of the hindsight oracle", f"{scores['oracle_return']:.3f}")]
    rows += [("Seconds of training", f"{result.content['train_seconds']:.1f}")]
    title = f"{settings['agent']} with {settings['encoder']} on {settings['task']}"
    print_table(title, [(f"{scores['clips']} test clips", ""), *rows])
    print(f"The result is {result.path}")
