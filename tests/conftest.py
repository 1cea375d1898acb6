import os
import shutil
import tempfile
from pathlib import Path

import pytest
from support import MeanColour, cue_dataset, write_simulated_clips

os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
os.environ.pop("SPORTSREC_POSE_MODEL", None)


def pytest_configure(config):
    # One cache for all workers, so that each bank is built once, and never the user's own.
    if not hasattr(config, "workerinput"):
        os.environ["SPORTSREC_CACHE"] = cache = tempfile.mkdtemp(prefix="sportsrec-tests-")
        config.add_cleanup(lambda: shutil.rmtree(cache, ignore_errors=True))


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("there is no GPU")


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("SPORTSREC_DATA")
    if not folder:
        pytest.skip("SPORTSREC_DATA does not name the folder of real data")
    return Path(folder).absolute()


@pytest.fixture
def no_data(monkeypatch):
    monkeypatch.delenv("SPORTSREC_DATA", raising=False)


@pytest.fixture(scope="session")
def cue_bank():
    from sportsrec_encoders import cached_bank

    return cached_bank(cue_dataset(), embedding_dim=8, copies=0)


@pytest.fixture(scope="session")
def clip_folder():
    """Simulated videos with pose files, as a user would have them."""
    from filelock import FileLock

    folder = Path(os.environ["SPORTSREC_CACHE"], "clips")
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            write_simulated_clips(folder)
    return folder


@pytest.fixture(scope="session")
def fused_bank(clip_folder):
    from sportsrec_encoders import cached_bank

    encoders = [MeanColour(), "stgcn+dtw"]
    return cached_bank(clip_folder, encoders, horizon=8, step_seconds=0.1, copies=2)


@pytest.fixture(scope="session")
def fused_run(fused_bank, tmp_path_factory):
    from sportsrec_agents import train_run
    from sportsrec_env.envs.game import Game

    return train_run(tmp_path_factory.mktemp("runs") / "fused", Game(fused_bank), "last-step")


@pytest.fixture
def sportsrec(capsys):
    """Runs the command, and gives its output. With `fails`, it gives the error."""
    from sportsrec_benchmarks.cli import main

    def run(*arguments, fails=False):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert status == int(fails), err
        return err if fails else out

    return run
