import json

import gymnasium as gym
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from sportsrec_agents import Run, train_run
from sportsrec_agents.sb3 import training
from sportsrec_env.bank import Bank
from sportsrec_env.envs.game import Game
from sportsrec_env.errors import SportsRecError
from sportsrec_env.play import play


def test_training_logs_keeps_its_best_and_resumes(cue_bank, tmp_path, monkeypatch, caplog):
    game, splits = Game(cue_bank), []

    def interrupted(game, agent):
        splits.append(game.split)
        if len(splits) == 4:
            raise KeyboardInterrupt
        return play(game, agent)

    monkeypatch.setattr(training, "play", interrupted)
    with pytest.raises(KeyboardInterrupt):
        train_run(tmp_path / "run", game, "a2c", steps=20_000)
    assert not (tmp_path / "run").exists()
    run = train_run(tmp_path / "run", game, "a2c", steps=20_000)

    steps, scores = zip(*run.record["learning_curve"], strict=True)
    assert f"Resuming the training from step {steps[2]:,}" in caplog.text
    assert (list(steps), steps[-1], set(splits)) == (sorted(steps), 20_000, {"val"})
    assert play(game.on("val"), Run.load(run.folder).agent).score == pytest.approx(
        max(scores), abs=1e-4
    )
    logged = EventAccumulator(str(run.folder / "tensorboard")).Reload().Scalars("val/return")
    assert [event.value for event in logged] == pytest.approx(scores, abs=1e-4)
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


def test_a_run_holds_no_pickle(fused_run):
    assert {file.suffix for file in fused_run.folder.rglob("*.*")} == {".json", ".safetensors"}


def test_a_run_is_not_overwritten_unasked(cue_bank, tmp_path):
    train_run(tmp_path / "run", Game(cue_bank), "threshold")
    with pytest.raises(SportsRecError, match="exists already"):
        train_run(tmp_path / "run", Game(cue_bank), "random")
    with pytest.raises(SportsRecError, match="holds something else"):
        train_run(tmp_path, Game(cue_bank), "random", overwrite=True)
    assert Run.load(tmp_path / "run").record["settings"]["agent"] == "threshold"


def test_a_run_is_played_only_on_its_own_bank(fused_run):
    with pytest.raises(SportsRecError, match="is not the bank"):
        fused_run.game("test", Bank().path)


class Majority:
    label = None

    def fit(self, env):
        assert gym.make(env.spec).reset()[0] in env.observation_space
        labels = []
        for _ in range(20):
            env.reset()
            assert env.action_masks()[0]
            labels.append(env.step(0)[-1]["label"])
        self.label = int(np.bincount(labels).argmax())

    def predict(self, observation):
        return np.full(len(observation), self.label), None

    def save_to(self, folder):
        (folder / "label.json").write_text(json.dumps(self.label))

    def load_from(self, folder):
        self.label = json.loads((folder / "label.json").read_text())


def test_an_own_agent_loads_only_when_it_is_supplied_again(cue_bank, tmp_path):
    trained = train_run(tmp_path / "run", Game(cue_bank), Majority())
    assert trained.record["env_steps"] == 20
    with pytest.raises(SportsRecError, match="never imports code"):
        Run.load(tmp_path / "run")
    assert Run.load(tmp_path / "run", Majority()).agent.label == trained.agent.label
