import numpy as np
import pytest
from scipy.stats import kruskal

from sportsrec_agents import Task, create_agent
from sportsrec_agents.agent import Training
from sportsrec_encoders.pipeline import Pipeline
from sportsrec_env.bank import BUILTIN_BANK, Bank
from sportsrec_env.envs.game import Game
from sportsrec_env.play import play
from sportsrec_env.sim import simulated_dataset

TEST = Game(Bank(), "test")


def test_size():
    assert len(TEST.bank.labels) >= 2400
    assert sum(file.stat().st_size for file in BUILTIN_BANK.rglob("*")) <= 12e6
    assert not any(group.startswith(b"fit") for group in TEST.bank.groups)


def test_waiting_and_fusion_both_pay():
    fused, *streams = TEST.bank.whole_clip_accuracy("test")
    at_once = np.mean(TEST.evidence[TEST.first_rows].argmax(1) == TEST.labels)
    assert 0.9 <= fused <= 0.98
    assert at_once <= fused - 0.3
    assert max(streams) <= fused - 0.05


def test_length_says_nothing_about_the_label():
    game = Game(Bank())
    assert kruskal(*(game.lengths[game.labels == label] for label in range(14))).pvalue > 0.01


def test_when_to_stop_is_worth_learning():
    scores = {}
    for name in ("fixed-step", "threshold", "actrans"):
        agent = create_agent(name, Task.of(TEST))
        agent.fit(TEST.on("train"), Training())
        scores[name] = play(TEST, agent).score
    assert scores["fixed-step"] <= scores["threshold"] - 0.03
    assert scores["actrans"] >= scores["threshold"] + 0.02


def test_clips_encode_again_to_what_is_shipped():
    pipeline, clips = Pipeline.load(BUILTIN_BANK / "model"), simulated_dataset().split("test")
    for index in (0, 215, 670):
        embedding, evidence = pipeline.observe(clips[index])
        rows = TEST.observations[TEST.first_rows[index] : TEST.last_rows[index] + 1]
        assert min(len(embedding), TEST.horizon) == len(rows)
        cosine = (rows[:, TEST.observation_slices["embedding"]] * embedding[: len(rows)]).sum(1)
        assert cosine.min() >= 0.999
        shipped = rows[:, TEST.observation_slices["evidence"]]
        assert evidence[: len(rows), 0] == pytest.approx(shipped, abs=0.06)
