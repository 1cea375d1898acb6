"""The package as a stranger meets it, and what earlier releases stored."""

import inspect
import json
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv
from support import MOVES, MeanColour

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


def quietly(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def as_wheel(source):
    """It is built from the source archive."""
    quietly(sys.executable, "-m", "build", "-o", source / "dist", source)
    return next(source.glob("dist/*.whl"))


def as_git_url(source):
    git = "git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.org"
    for step in (["init"], ["add", "."], ["commit", "-m", "all"]):
        quietly(*git, *step)
    return f"git+{source.as_uri()}"


@pytest.mark.slow
@pytest.mark.parametrize("packed", [as_wheel, as_git_url])
def test_an_install_works_beside_a_users_own_agents_and_encoders(packed, clip_folder, tmp_path):
    """The new environment borrows our dependencies, and cannot see the checkout."""
    ignored = shutil.ignore_patterns(".*", "build", "runs", "results", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=ignored)
    venv.create(tmp_path / "env")
    python, sportsrec = (tmp_path / "env/bin" / name for name in ("python", "sportsrec"))
    quietly(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", packed(source))
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    shutil.rmtree(source)

    (work := tmp_path / "work").mkdir()
    shutil.copy(ROOT / "examples/own_agent.py", work / "agents.py")
    (work / "encoders.py").write_text(f"import numpy as np\n{inspect.getsource(MeanColour)}")
    own = "--encoder", "encoders:MeanColour+dtw", "--agent", "agents:Patient"
    quietly(sportsrec, "run", clip_folder, *own, "--out", "runs/mine", cwd=work)
    clip = next(clip_folder.glob("test/*/*/*.mp4"))
    decision = quietly(sportsrec, "predict", "runs/mine", clip, *own, "--json", cwd=work)
    assert json.loads(decision)["label"] in MOVES
    quietly(sportsrec, "leaderboard", "--out", ".", cwd=work)
    assert "agents:Patient" in (work / "leaderboard.html").read_text(encoding="utf-8")

    program = (
        "import gymnasium, sportsrec_env; print(sportsrec_env.__file__);"
        "[gymnasium.make(name).reset() for name in gymnasium.registry if 'Sports' in name]"
    )
    assert quietly(python, "-c", program, cwd=work).startswith(str(packages))
    assert (packages / "sportsrec_agents/coaching/report.jinja").exists()
