"""`predict` and `export`."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from sportsrec_agents import Detection, Detector, Recognizer, Run
from sportsrec_agents.export import export_onnx
from sportsrec_agents.live import annotate
from sportsrec_agents.live.intake import Intake
from sportsrec_agents.live.sources import Camera
from sportsrec_benchmarks import events
from sportsrec_benchmarks.cli.options import given
from sportsrec_benchmarks.terminal import printable
from sportsrec_encoders.pipeline import Pipeline
from sportsrec_env.data import Stream
from sportsrec_env.errors import SportsRecError
from sportsrec_env.ids import STREAM
from sportsrec_env.rendering.movie import check_movie_name, write_movie
from sportsrec_env.storage import atomically, check_absent


def predict(arguments: Namespace) -> None:
    run = Run.load(arguments.run, arguments.agent)
    if arguments.out:
        (events.writer_for if run.task.env == STREAM else check_movie_name)(arguments.out)
        check_absent(arguments.out, arguments.overwrite)
    options = given(arguments, ("encoder", "pose_model", "device", "precision"))
    if run.task.env == STREAM:
        _detect(arguments, Detector.load(run, **options))
    else:
        # One clip is too few steps to repay compiling, but a camera does not wait.
        _recognise(arguments, Recognizer.load(run, compiled=_is_camera(arguments), **options))


def _detect(arguments: Namespace, detector: Detector) -> None:
    if arguments.out and arguments.json:
        raise SportsRecError("Give --json or --out, and not both. `--out events.json` writes JSON.")
    streams = _open(arguments, detector)

    def found() -> Iterator[Detection]:
        # Ctrl-C is how a camera's stream ends, and what was found is kept.
        with suppress(*([KeyboardInterrupt] if _is_camera(arguments) else [])):
            for event in detector.detect(streams):
                yield event
                sys.stdout.flush()

    if arguments.out:
        with atomically(arguments.out) as draft, draft.open("w", encoding="utf-8") as file:
            events.writer_for(arguments.out)(_echoed(found()), file)
    else:
        (events.write_json if arguments.json else events.write_text)(found(), sys.stdout)


def _echoed(found: Iterator[Detection]) -> Iterator[Detection]:
    for event in found:
        events.write_text([event], sys.stdout)
        yield event


def _recognise(arguments: Namespace, recognizer: Recognizer) -> None:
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
    check_absent(out, arguments.overwrite)
    pipeline = Pipeline.load(
        run.folder / "model", arguments.encoder, device="cpu", precision="fp32"
    )
    export_onnx(run, pipeline, out)
    print(f"{out}: ONNX Runtime reproduces it.")


def _is_camera(arguments: Namespace) -> bool:
    return arguments.file.isdigit() and not Path(arguments.file).exists()


def _open(arguments: Namespace, intake: Intake) -> dict[str, Stream]:
    if _is_camera(arguments):
        return {"rgb": Camera(int(arguments.file))}
    return intake.open(arguments.file, arguments.pose, **given(arguments, ("fps", "layout")))
