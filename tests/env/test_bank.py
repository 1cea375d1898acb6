import json
import shutil
import tracemalloc

import gymnasium as gym
import numpy as np
import pytest

from sportsrec_benchmarks.studies.scale import hollow_bank
from sportsrec_env.bank import Bank, BankWriter
from sportsrec_env.data import Clip
from sportsrec_env.errors import SportsRecError


@pytest.mark.parametrize(("quantised", "tolerance"), [(False, 0), (True, 0.01)])
def test_round_trip(tmp_path, quantised, tolerance):
    rng = np.random.default_rng(0)
    clips = {"train": [Clip("é", "a", {}), Clip("y", "b", {})], "test": [Clip("z", "b", {}, "g")]}
    record = {
        "class_names": ["a", "b"],
        "streams": ["s"],
        "horizon": 3,
        "step_seconds": 0.1,
        "embedding_dim": 5,
    }
    writer, written = BankWriter(tmp_path, clips, [2, 3, 3], record, quantised), []
    for episode, steps in enumerate([2, 3, 6]):
        embedding = rng.normal(size=(steps, 5)).astype(np.float32)
        embedding /= np.linalg.norm(embedding, axis=1, keepdims=True)
        evidence = rng.dirichlet([1, 1], (steps, 2)).astype(np.float32)
        writer.write(episode, embedding, evidence)
        written.append(np.hstack([embedding, evidence[:, 0]])[:3])
    writer.finish()

    bank = Bank(tmp_path)
    assert np.abs(bank.observations[:, :-2] - np.vstack(written)).max() <= tolerance
    assert bank.observations[:, -1].tolist() == [0, 1, 0, 0, 1, 0, 0, 1]
    assert bank.whole_clip[2] == pytest.approx(evidence[-1], abs=1e-3)
    assert (bank.episodes("val"), bank.episodes("test")) == (range(2), range(2, 3))
    assert bank.ids[0].decode() == "é"


@pytest.fixture
def copy(cue_bank, tmp_path):
    return shutil.copytree(cue_bank.path, tmp_path / "copy.bank")


def test_a_truncated_bank_is_refused(copy):
    rows = copy / "observations.npy"
    rows.write_bytes(rows.read_bytes()[:-100])
    with pytest.raises(SportsRecError, match=r"observations\.npy: cannot be read"):
        Bank(copy)


def test_a_newer_format_is_refused(copy):
    record = json.loads((copy / "bank.json").read_text())
    (copy / "bank.json").write_text(json.dumps(record | {"format": 99}))
    with pytest.raises(SportsRecError, match="Upgrade SportsRec"):
        Bank(copy)


def test_a_pickle_in_a_bank_is_not_loaded(copy):
    np.save(copy / "ids.npy", np.array([print], object), allow_pickle=True)
    with pytest.raises(SportsRecError, match=r"ids\.npy"):
        Bank(copy)


def test_opening_a_large_bank_reads_and_copies_no_observation(tmp_path):
    hollow_bank(tmp_path / "large.bank", 50_000)
    tracemalloc.start()
    env = gym.make("SportsRec-v0", bank=tmp_path / "large.bank")
    env.reset()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < env.game.observations.nbytes / 50
