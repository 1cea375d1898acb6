"""The time to a trained agent."""

import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import gymnasium
from stable_baselines3 import DQN

from sportsrec_agents import train_run
from sportsrec_benchmarks.speed.race import Comparison, Trial
from sportsrec_encoders import cached_bank
from sportsrec_env.bank import Bank
from sportsrec_env.envs.game import Game
from sportsrec_env.play import play

_PEER_STEPS = 200_000


def actrans(trial: Trial) -> Comparison:
    """On UTD-MHAD if `SPORTSREC_DATA` has it, and else on the built-in task."""
    folder = Path(os.environ.get("SPORTSREC_DATA", ""), "utd-mhad")
    game = Game(cached_bank(folder, device=str(trial.device)) if folder.is_dir() else Bank())
    with TemporaryDirectory() as scratch:
        run = train_run(Path(scratch, "run"), game, device=str(trial.device))

    started, steps = time.perf_counter(), round(trial.scale * _PEER_STEPS)
    env = gymnasium.make("SportsRec-v0", **game.arguments)
    peer = DQN("MlpPolicy", env, seed=0, device=trial.device).learn(steps)
    seconds = time.perf_counter() - started
    ours, theirs = (play(game.on("test"), agent).score for agent in (run.agent, peer))
    return Comparison(
        f"training actrans on {game.bank.record['dataset']['name']}",
        f"SB3's DQN, {steps:,} steps",
        "runs",
        1 / run.record["train_seconds"],
        1 / seconds,
        f"returns {ours:.3f} and {theirs:.3f}",
    )
