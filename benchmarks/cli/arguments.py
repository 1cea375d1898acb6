"""The commands, and which options each takes."""

from argparse import ArgumentParser
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import NoReturn

from sportsrec_benchmarks.cli.options import ENCODING, OPTIONS, READING
from sportsrec_benchmarks.speed import SUITE
from sportsrec_benchmarks.studies import STUDIES

# Adds a command, from its name, its module, its summary and the names of its shared options.
Command = Callable[..., ArgumentParser]

_GAME = "env horizon look_cost false_alarm_cost drill no_evidence steps device ray".split()


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


def make_parser() -> ArgumentParser:
    parser = _Parser("sportsrec", description="Name a sports action as it unfolds, or wait.")
    parser.add_argument("--version", action="version", version=f"sportsrec {version('sportsrec')}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def command(name: str, module: str, summary: str, *options: str) -> ArgumentParser:
        added = commands.add_parser(
            name,
            help=summary,
            description=f"{summary.capitalize()}.",
            allow_abbrev=name == "benchmark",
        )
        added.set_defaults(handler=f"{module}:{name.replace('-', '_')}")
        for option in options:
            added.add_argument(f"--{option.replace('_', '-')}", **OPTIONS[option])
        return added

    for add in (_add_training, _add_deploying, _add_checking, _add_comparing, _add_tools):
        add(command)
    return parser


def _add_training(command: Command) -> None:
    for name, summary in ("run", "encode, train and evaluate"), ("train", "encode and train"):
        sub = command(
            name, "training", summary, *ENCODING, "agent", "seed", "wait_cost", *_GAME, "overwrite"
        )
        sub.add_argument(
            "dataset", nargs="?", type=Path, help="a dataset or a bank (the built-in bank)"
        )
        sub.add_argument("--bank", type=Path, help="a bank to train on")
        sub.add_argument(
            "--out", type=Path, metavar="DIR", help="the run's folder (a new one in runs/)"
        )

    sub = command(
        "encode",
        "training",
        "make a bank",
        *ENCODING,
        "env",
        "horizon",
        "device",
        "ray",
        "overwrite",
    )
    sub.add_argument("dataset", nargs="?", type=Path, help="a dataset (the built-in clips)")
    sub.add_argument("--out", type=Path, required=True, metavar="BANK")
    sub.add_argument("--quantised", action="store_true", help="store it at a third of the size")

    sub = command(
        "evaluate", "training", "play a run's test clips, and check its result", "agent", "json"
    )
    sub.add_argument("run", type=Path)
    sub.add_argument("--bank", type=Path, help="where the run's bank is now")
    sub.add_argument("--result", type=Path, metavar="FILE", help="a submitted result to check")

    sub = command("demo", "demo", "train on the built-in task, and write a replay", "overwrite")
    sub.add_argument("--out", type=Path, metavar="FILE", help="the replay (runs/demo.gif)")


def _add_deploying(command: Command) -> None:
    live = (
        "encoder",
        "agent",
        "pose_model",
        "fps",
        "layout",
        "device",
        "precision",
        "json",
        "overwrite",
    )
    sub = command("predict", "deploying", "recognise one clip, or the events of a stream", *live)
    sub.add_argument("run", type=Path)
    sub.add_argument("file", help="a video, a folder of images, a pose file, or a camera's number")
    sub.add_argument("--pose", type=Path, metavar="FILE", help="the video's poses")
    sub.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help="an annotated video, or a stream's events as .json, .csv or .vtt",
    )

    sub = command("export", "deploying", "write a run as an ONNX model", "encoder", "overwrite")
    sub.add_argument("run", type=Path)
    sub.add_argument("--out", type=Path, metavar="FILE", help="the model (RUN/model.onnx)")


def _add_checking(command: Command) -> None:
    sub = command(
        "check", "checking", "describe a dataset, and list all that is wrong with it", *READING
    )
    sub.add_argument("dataset", type=Path)
    sub = command("check-encoder", "checking", "test and time an encoder", "device", "precision")
    sub.add_argument("spec", help="such as swin, a timm model or module:Class")
    sub.add_argument("--dataset", type=Path, help="test on samples like this dataset's")


def _add_comparing(command: Command) -> None:
    shared = [
        name
        for name in ENCODING
        if name not in ("protocol", "recipe", "encoder", "fusion", "encoder_seed")
    ]
    sub = command(
        "benchmark", "comparing", "run tasks, encoders, agents and seeds", *shared, *_GAME
    )
    for name, kind, default, about in (
        ("tasks", str, ["built-in"], "built-in, banks, datasets, or names in SPORTSREC_DATA"),
        ("protocols", str, [None], "official partitions"),
        ("recipes", str, [None], "published methods"),
        ("encoders", str, [None], "specs"),
        ("fusions", str, [None], "ways to join the streams"),
        ("encoder-seeds", int, [None], "seeds of the banks"),
        ("agents", str, [], "names, or all (the default agent and the rules to beat)"),
        ("seeds", int, [0, 1, 2, 3, 4], "seeds of the agents (0 to 4)"),
        ("wait-costs", float, [None], "costs of one wait"),
    ):
        sub.add_argument(
            f"--{name}", nargs="+", type=kind, default=default, metavar="X", help=about
        )
    sub.add_argument("--folds", type=int, metavar="K", help="cross-validate by group")
    sub.add_argument(
        "--out", type=Path, default=Path("runs"), metavar="DIR", help="for the runs (runs)"
    )

    sub = command("leaderboard", "comparing", "check and rank results")
    sub.add_argument(
        "results", nargs="*", type=Path, help="files or folders (runs and benchmarks/results)"
    )
    sub.add_argument("--out", type=Path, metavar="DIR", help="write Markdown, CSV and HTML here")


def _add_tools(command: Command) -> None:
    sub = command(
        "coach",
        "coaching",
        "compare an athlete's form with good clips",
        "fps",
        "layout",
        "pose_model",
        "json",
        "overwrite",
    )
    sub.add_argument(
        "clips",
        nargs="+",
        type=Path,
        metavar="CLIP",
        help="a video or a pose file; several dated ones show progress",
    )
    sub.add_argument(
        "--reference",
        nargs="+",
        type=Path,
        required=True,
        metavar="GOOD",
        help="clips of good form, or folders of them",
    )
    sub.add_argument(
        "--out", type=Path, metavar="PAGE", help="write a report as HTML, with JSON beside it"
    )

    sub = command(
        "keyframes",
        "keyframes",
        "write a clip's key frames as a contact sheet",
        "fps",
        "layout",
        "overwrite",
    )
    sub.add_argument("clip", type=Path)
    sub.add_argument("--method", choices=["clustering", "autocorrelation"], default="clustering")
    sub.add_argument("--count", type=int, default=6, metavar="N", help="how many (6)")
    sub.add_argument(
        "--out", type=Path, metavar="IMAGE", help="the sheet (CLIP-keyframes.png, here)"
    )

    sub = command("study", "studying", "measure something that the leaderboard does not", "json")
    sub.add_argument("name", choices=STUDIES)
    sub.add_argument(
        "dataset", nargs="?", type=Path, help="its data (by its name, in SPORTSREC_DATA)"
    )
    sub.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2], metavar="N", help="(0 1 2)")

    sub = command("speed", "timing", "time each part beside its peer", "device", "json")
    sub.add_argument("--only", nargs="+", choices=SUITE, default=list(SUITE), help="these parts")
    sub.add_argument(
        "--quick", action="store_true", help="a twentieth of the video and the training"
    )
