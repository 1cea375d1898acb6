"""`predict` and `export`."""

import json
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from sportsrec_agents import Recognizer, Run
from sportsrec_agents.export import export_onnx
from sportsrec_agents.live import annotate
from sportsrec_agents.live.sources import Camera
from sportsrec_benchmarks.cli.arguments import given
from sportsrec_benchmarks.terminal import printable
from sportsrec_encoders.pipeline import Pipeline
from sportsrec_env.data import Stream
from sportsrec_env.errors import SportsRecError
from sportsrec_env.rendering.movie import check_movie_name, write_movie


def predict(arguments: Namespace) -> None:
    if arguments.out:
        check_movie_name(arguments.out)
        _check_absent(arguments.out, arguments.overwrite)
    options = given(arguments, ("encoder", "agent", "pose_model", "device", "precision"))
    recognizer = Recognizer.load(arguments.run, **options)
    streams = _open(arguments, recognizer)
    if arguments.out:
        write_movie(arguments.out, annotate.annotated(recognizer, streams), annotate.FPS)
    decision = recognizer.finish() if arguments.out else recognizer.recognise(streams)
    if arguments.json:
        print(json.dumps(asdict(decision) | {"evidence": decision.evidence.tolist()}))
    else:
        label = printable(decision.label or "no answer")
        print(f"{label} ({decision.confidence:.0%} sure, after {decision.seconds:.2f} s)")


def export(arguments: Namespace) -> None:
    run = Run.load(arguments.run)
    out = arguments.out or run.folder / "model.onnx"
    _check_absent(out, arguments.overwrite)
    pipeline = Pipeline.load(
        run.folder / "model", arguments.encoder, device="cpu", precision="fp32"
    )
    export_onnx(run, pipeline, out)
    print(f"{out}: ONNX Runtime reproduces it.")


def _open(arguments: Namespace, recognizer: Recognizer) -> dict[str, Stream]:
    path = Path(arguments.file)
    if arguments.file.isdigit() and not path.exists():
        return {"rgb": Camera(int(arguments.file))}
    return recognizer.open(path, arguments.pose, **given(arguments, ("fps", "layout")))


def _check_absent(path: Path, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise SportsRecError(f"{path}: exists already. Choose another name, or --overwrite it.")
