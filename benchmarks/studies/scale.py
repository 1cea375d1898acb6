"""Do time and memory grow no faster than the job? Each measurement is a process of its own."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from sportsrec_benchmarks.studies import Rows
from sportsrec_env.bank import Bank
from sportsrec_env.progress import tracked
from sportsrec_env.rendering.movie import write_movie
from sportsrec_env.storage import write_record

_MEASURED = """
import json, resource, sys, time
import gymnasium, sportsrec_env
{imports}
started = time.perf_counter()
{work}
seconds = time.perf_counter() - started
print(json.dumps([seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss]))
"""
# A process starts with its parent's peak memory as its own, so a small one stands between.
_RELAY = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))"
_ENCODE = _MEASURED.format(
    imports=f"import sportsrec_encoders.building.build; from {__name__} import Thumbnails",
    work="sportsrec_encoders.cached_bank(sys.argv[1], Thumbnails(), step_seconds=0.1, horizon=20)",
)
_OPEN = _MEASURED.format(
    imports="", work='gymnasium.make("SportsRec-v0", bank=sys.argv[1]).reset()'
)


class Thumbnails:
    """Costs next to nothing, so that what is measured is all the rest."""

    def embed(self, frames: np.ndarray) -> np.ndarray:
        return frames[:, ::16, ::16].reshape(len(frames), -1) / 255


def time_and_memory(folder: None, seeds: Sequence[int]) -> Rows:
    jobs = {
        "encoding 200 videos of 2 s": (_ENCODE, lambda to: _videos(to, [20] * 200)),
        "encoding 2,000 videos of 2 s": (_ENCODE, lambda to: _videos(to, [20] * 2000)),
        "encoding the 200, one of which lasts an hour": (
            _ENCODE,
            lambda to: _videos(to, [36_000] + [20] * 199),
        ),
        "opening a bank of 100,000 clips": (_OPEN, lambda to: hollow_bank(to, 100_000)),
        "opening a bank of 1,000,000 clips": (_OPEN, lambda to: hollow_bank(to, 1_000_000)),
    }
    rows = []
    for name in tracked(list(jobs), "Measuring"):
        program, prepare = jobs[name]
        with TemporaryDirectory() as scratch:
            prepare(path := Path(scratch, "input"))
            environment = os.environ | {"SPORTSREC_CACHE": f"{scratch}/cache"}
            printed = subprocess.run(
                [sys.executable, "-c", _RELAY, sys.executable, "-c", program, path],
                env=environment,
                check=True,
                capture_output=True,
            )
        seconds, peak = json.loads(printed.stdout)
        rows.append(
            {
                "": name,
                "seconds": seconds,
                "peak MB": peak >> (20 if sys.platform == "darwin" else 10),
            }
        )
    return rows


def _videos(folder: Path, lengths: Sequence[int]) -> None:
    for number, frames in enumerate(lengths):
        picture = np.random.default_rng(number).integers(256, size=(8, 8, 3), dtype=np.uint8)
        picture = picture.repeat(12, 0).repeat(16, 1)
        moving = (np.roll(picture, frame, number % 2) for frame in range(frames))
        write_movie(folder / ("down", "across")[number % 2] / f"{number}.mp4", moving, 10)


def hollow_bank(folder: Path, clips: int) -> None:
    """The built-in bank's shape at another size. Its files are sparse, and hold only zeros."""
    model = Bank()
    steps = model.horizon
    rows, classes, streams = clips * steps, len(model.class_names), len(model.streams)
    arrays: dict[str, tuple[Any, ...]] = {
        "offsets": (np.int64, clips + 1),
        "labels": (np.int64, clips),
        "ids": ("S16", clips),
        "groups": ("S16", clips),
        "whole_clip": (np.float16, clips, 1 + streams, classes),
        "stream_evidence": (np.float16, rows, streams, classes),
        "observations": (np.float32, rows, model.observations.shape[1]),
    }
    folder.mkdir()
    for name, (dtype, *shape) in arrays.items():
        array = np.lib.format.open_memmap(folder / f"{name}.npy", "w+", dtype, tuple(shape))
        if name == "offsets":
            array[:] = steps * np.arange(clips + 1)
    ranges = {
        "train": [0, clips - 1],
        "copies": [clips - 1] * 2,
        "val": [0, 1],
        "test": [clips - 1, clips],
    }
    shapes = {name: shape for name, (_, *shape) in arrays.items()}
    write_record(folder / "bank.json", model.record | {"episodes": ranges, "arrays": shapes})
