"""The package as a stranger meets it, and what earlier releases stored."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv

from sportsrec_agents import Recognizer, Run
from sportsrec_benchmarks.scoring.evaluator import reproduce
from sportsrec_env.bank.clips import clips_of

ROOT = Path(__file__).parents[1]


def test_a_bank_a_run_and_a_result_of_format_1_still_open(tmp_path):
    stored = shutil.copytree(ROOT / "tests/format1", tmp_path / "stored")
    run = Run.load(stored / "run")
    assert reproduce(run, bank=stored / "tiny.bank").is_reproduced
    game, recognizer = run.game("test", stored / "tiny.bank"), Recognizer.load(run)
    seen = recognizer.recognise(clips_of(game.bank, 224)[game.episodes.start].streams).evidence
    assert seen == pytest.approx(game.evidence[: len(seen)], abs=1e-3)


def test_the_usual_wrappers_in_a_plain_loop():
    env = gym.wrappers.NormalizeObservation(gym.make("SportsRec-v0", split="val"))
    env = gym.wrappers.RecordEpisodeStatistics(gym.wrappers.FrameStackObservation(env, 3))
    env.reset(seed=0)
    steps = [env.step(action) for action in (14, 14, 0)]
    assert steps[-1][0].shape == (3, 80)
    assert steps[-1][4]["episode"]["r"] == pytest.approx(np.sum([step[1] for step in steps]))


@pytest.mark.slow
def test_training_in_subprocesses():
    envs = make_vec_env("sportsrec_env:SportsRec-v0", 2, vec_env_cls=SubprocVecEnv)
    model = PPO("MlpPolicy", envs, n_steps=32, n_epochs=1).learn(64)
    envs.close()
    assert len(model.ep_info_buffer) > 10


@pytest.mark.slow
def test_the_wheel_works_beside_a_users_own_agents_and_encoders(tmp_path):
    """It is built from the source archive, and sees our dependencies but not the checkout."""
    ignored = shutil.ignore_patterns(".*", "build", "runs", "results", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, source := tmp_path / "source", ignore=ignored)
    subprocess.run(
        [sys.executable, "-m", "build", "-o", tmp_path, source], check=True, capture_output=True
    )
    (wheel,) = tmp_path.glob("*.whl")
    install = "install", "--no-deps", "--target", tmp_path / "installed", wheel
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)

    (work := tmp_path / "work").mkdir()
    for name in ("agents", "encoders", "benchmarks"):
        (work / f"{name}.py").write_text("raise ImportError('not ours')")
    program = (
        "import gymnasium, pathlib, sportsrec_env; from sportsrec_benchmarks.cli import main;"
        "assert 'installed' in sportsrec_env.__file__;"
        "[gymnasium.make(name).reset() for name in gymnasium.registry if 'Sports' in name];"
        "assert not main(['run', '--agent', 'threshold']) + main(['leaderboard', '--out', '.']);"
        "import sportsrec_agents.coaching as c;"
        "assert pathlib.Path(c.__path__[0], 'report.jinja').exists()"
    )
    paths = os.pathsep.join([str(tmp_path / "installed"), sysconfig.get_path("purelib")])
    subprocess.run(
        [sys.executable, "-S", "-c", program],
        cwd=work,
        env=os.environ | {"PYTHONPATH": paths},
        check=True,
    )
    assert "threshold" in (work / "leaderboard.html").read_text(encoding="utf-8")
