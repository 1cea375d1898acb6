import shutil

import gymnasium as gym
import numpy as np
import pytest
from support import MeanColour

from sportsrec_agents import Recognizer, Task, create_agent, train_run
from sportsrec_agents.agent import Training
from sportsrec_benchmarks.scoring.evaluator import evaluate
from sportsrec_encoders import cached_bank
from sportsrec_env.bank import BUILTIN_BANKS
from sportsrec_env.errors import SportsRecError
from sportsrec_env.readers import open_dataset

SENSE = "SportsRecSense-v0"


def test_prices_are_measured_flops():
    env = gym.make(SENSE)
    env.reset(options={"clip": 0})
    wait, look = (env.step(action)[1] for action in (14, 15))
    assert wait - look == pytest.approx(0.002 * 8.98, rel=0.01)  # Swin-T's GFLOPs
    assert 0 < -wait < -look / 1000
    assert env.step(0)[4] == {"label": 0, "looks": 1}


def test_frames_that_were_not_paid_for_leave_no_trace(tmp_path):
    shutil.copytree(BUILTIN_BANKS[SENSE], other := tmp_path / "other.bank")
    evidence = np.load(other / "stream_evidence.npy")
    unpaid = np.arange(len(evidence)) != 3
    evidence[unpaid, 0] = evidence[unpaid, 0, ::-1]
    np.save(other / "stream_evidence.npy", evidence)
    np.save(other / "evidence.npy", np.load(other / "evidence.npy")[:, ::-1])

    def observed(bank, looks):
        env = gym.make(SENSE, bank=bank)
        first = env.reset(options={"clip": 0})[0]
        return np.array([first, *(env.step(14 + (step in looks))[0] for step in range(1, 9))])

    assert np.array_equal(observed(None, [3]), observed(other, [3]))
    assert not np.array_equal(observed(None, [4]), observed(other, [4]))
    assert np.array_equal(observed(None, [])[:, :32], observed(None, [2, 3])[:, :32])


class Counting(MeanColour):
    frames = 0

    def embed(self, frames):
        Counting.frames += len(frames)
        return super().embed(frames)

    def cache_key(self):
        return "counting"


def test_live_recognition_skips_what_the_agent_skips(clip_folder, tmp_path):
    timing = {"horizon": 8, "step_seconds": 0.1, "copies": 0}
    env = gym.make(
        SENSE, dataset=clip_folder, encoder=[Counting(), "skeleton"], split="test", **timing
    )
    run = train_run(tmp_path / "run", env.game.on("train"), "look-every-4")
    run.agent.setting[0] = 2  # it never answers early
    recognizer = Recognizer.load(run, encoder=Counting())
    for index, clip in enumerate(open_dataset(clip_folder).split("test")):
        observation, ended, Counting.frames = env.reset(options={"clip": index})[0], False, 0
        while not ended:
            observation, _, ended, _, info = env.step(run.agent.predict(observation)[0])
        recognizer.recognise(clip.streams)
        assert recognizer.observation == pytest.approx(observation, abs=1e-4)
        assert 0 < Counting.frames == info["looks"] <= 2


def test_it_needs_a_dear_stream_and_a_cheap_one(clip_folder):
    with pytest.raises(SportsRecError, match="one of a cheaper stream"):
        cached_bank(clip_folder, "skeleton", env="sense")


@pytest.mark.slow
def test_actrans_looks_seldom_and_loses_little():
    game = gym.make(SENSE).game

    def scores(name):
        agent = create_agent(name, Task.of(game))
        agent.fit(game, Training())
        return evaluate(agent, game.on("test"))

    ours, always, never = map(scores, ["actrans", "always-look", "never-look"])
    assert ours["mean_looks"] <= always["mean_looks"] / 4
    assert ours["accuracy"] > always["accuracy"] - 0.03
    assert ours["return"] > max(always["return"], never["return"])
