"""Kills, full disks and rivals: each ends in the right result or a clear error."""

import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from sportsrec_benchmarks.scoring.result import Result
from sportsrec_env.bank import Bank

pytestmark = pytest.mark.slow
COMMAND = [
    sys.executable,
    "-c",
    "import sys; from sportsrec_benchmarks.cli import main; sys.exit(main())",
]


@pytest.fixture
def start(tmp_path):
    def started(*arguments, cache="cache", **options):
        environment = {
            "SPORTSREC_CACHE": str(tmp_path / cache),
            "PYTHONPATH": str(Path(__file__).parent),
        }
        command = [*COMMAND, *map(str, arguments)]
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(
            command, cwd=tmp_path, env=os.environ | environment, **pipes, **options
        )

    return started


def finished(process, status=0):
    _, errors = process.communicate()
    assert process.returncode == status, errors
    assert "Traceback" not in errors
    return errors


def kill_once_there_is(pattern, process, folder):
    while not (found := list(folder.glob(pattern))):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)
    process.kill()
    process.communicate()
    return {path: path.stat().st_mtime_ns for path in found}


def test_encoding_survives_a_kill_a_full_disk_and_a_rival(start, clip_folder, tmp_path):
    encode = "encode", clip_folder, "--encoder", "support:MeanColour", "--out"
    done = kill_once_there_is("cache/features/*/[!.]*", start(*encode, "killed"), tmp_path)

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    assert "too large" in finished(start(*encode, "full", preexec_fn=small_disk), 1)
    assert not list(tmp_path.glob("cache/banks/*.bank"))

    rivals = [
        start(*encode, "first"),
        start(*encode, "second"),
        start(*encode, "clean", cache="other"),
    ]
    for rival in rivals:
        finished(rival)
    assert len({Bank(tmp_path / name).hash for name in ("first", "second", "clean")}) == 1
    assert {path: path.stat().st_mtime_ns for path in done} == done
    assert not (tmp_path / "killed").exists()


def test_a_run_that_is_killed_at_random_moments_ends_as_an_undisturbed_one(
    start, clip_folder, tmp_path
):
    run = "run", clip_folder, "--encoder", "skeleton~mlp", "--agent", "threshold", "--out"
    finished(start(*run, "calm", cache="other"))
    moments = np.random.default_rng(0)
    for stage in ("cache/heads/[!.]*", "cache/banks/.*/model", "hounded*"):
        process = start(*run, "hounded")
        while process.poll() is None and not list(tmp_path.glob(stage)):
            time.sleep(0.005)
        time.sleep(moments.uniform(0, 0.1))
        process.kill()
        process.communicate()
    heads = {path: path.stat().st_mtime_ns for path in tmp_path.glob("cache/heads/[!.]*")}
    finished(start(*run, "hounded", "--overwrite"))
    calm, hounded = (Result.read(tmp_path / name / "result.json") for name in ("calm", "hounded"))
    assert calm.claim == hounded.claim
    assert {path: path.stat().st_mtime_ns for path in heads} == heads
    assert not list(tmp_path.glob("cache/banks/.*"))


def test_a_killed_benchmark_keeps_what_was_finished_and_resumes_its_training(start, tmp_path):
    benchmark = "benchmark", "--agents", "threshold", "dqn", "--seeds", 0, "--steps", 40_000
    kill_once_there_is("runs/*/dqn*/checkpoint.safetensors", start(*benchmark), tmp_path)
    (done,) = tmp_path.glob("runs/*/threshold*/result.json")
    before = done.stat().st_mtime_ns
    assert "Resuming the training" in finished(start(*benchmark))
    (resumed,) = tmp_path.glob("runs/*/dqn*/result.json")
    assert json.loads(resumed.read_text())["env_steps"] == 40_000
    assert done.stat().st_mtime_ns == before


def test_a_cache_that_cannot_be_written_is_named_with_the_cure(
    sportsrec, clip_folder, tmp_path, monkeypatch
):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SPORTSREC_CACHE", str(tmp_path / "file" / "cache"))
    error = sportsrec(
        "run", clip_folder, "--encoder", "skeleton", "--out", tmp_path / "run", fails=True
    )
    assert "Set SPORTSREC_CACHE" in error
