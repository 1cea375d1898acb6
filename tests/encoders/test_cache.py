import importlib
import shutil
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from filelock import FileLock
from support import MeanColour, cue_dataset

from sportsrec_encoders import cached_bank, create_encoder, list_encoders
from sportsrec_encoders.branch import Branch
from sportsrec_encoders.building.workers import spread
from sportsrec_encoders.heads.probe import Probe
from sportsrec_encoders.identity import is_ours
from sportsrec_encoders.pipeline import Pipeline
from sportsrec_env.errors import SportsRecError

SMALL = cue_dataset(train=6, test=2)


class Joints:
    stream = "pose"

    def embed(self, poses):
        return poses.reshape(len(poses), -1)


@pytest.fixture
def embedded(monkeypatch, tmp_path):
    """The streams of which clips are embedded, starting from an empty cache."""
    from sportsrec_encoders.building import features

    streams, embed = [], features._pieces
    monkeypatch.setenv("SPORTSREC_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(
        features, "_pieces", lambda b, *rest: streams.append(b.stream) or embed(b, *rest)
    )
    return streams


def test_nothing_is_encoded_twice(clip_folder, embedded):
    first = cached_bank(clip_folder, MeanColour(), copies=0)
    assert embedded == ["rgb"] * 18
    assert (
        gym.make("SportsRec-v0", dataset=clip_folder, encoder=MeanColour(), copies=0).game.bank.path
        == first.path
    )
    cached_bank(clip_folder, [MeanColour(), Joints()], copies=0)
    assert embedded == ["rgb"] * 18 + ["pose"] * 18


def test_fp32_gives_the_same_bank_with_bf16_hardware_and_without(monkeypatch, tmp_path):
    def encode(has_bf16):
        monkeypatch.setenv("SPORTSREC_CACHE", str(tmp_path / str(has_bf16)))
        monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: has_bf16)
        few = cue_dataset(train=2, test=1)
        return cached_bank(few, "precomputed~mlp", copies=0, precision="fp32", device="cpu").hash

    assert encode(True) == encode(False)


def test_a_head_is_fitted_once_for_all_the_banks_that_have_it(monkeypatch, tmp_path):
    fits, fit = [], Probe.fit
    monkeypatch.setattr(Probe, "fit", lambda *arguments: fits.append(fit(*arguments)))

    def count(cache, dataset=SMALL, **options):
        monkeypatch.setenv("SPORTSREC_CACHE", str(tmp_path / cache))
        fits.clear()
        bank = cached_bank(dataset, copies=0, **options)
        return len(fits), bank.hash

    assert count("one")[0] == 7
    reused, fresh = count("one", fusion="vote"), count("other", fusion="vote")
    assert (reused, fresh) == ((0, fresh[1]), (7, reused[1]))
    renamed = [replace(clip, label="bca"["abc".index(clip.label)]) for clip in SMALL.clips]
    assert count("one", replace(SMALL, clips=renamed))[0] == 7
    assert count("one", encoder_seed=1)[0] == count("one", horizon=5)[0] == 7


def test_an_edited_clip_is_encoded_again(clip_folder, embedded, tmp_path):
    folder = shutil.copytree(clip_folder, tmp_path / "clips")
    before = cached_bank(folder, Joints(), copies=0)
    file = next(folder.glob("test/*/*/*.csv"))
    file.write_text("\n".join(file.read_text().splitlines()[:-4]))
    assert cached_bank(folder, Joints(), copies=0).hash != before.hash
    assert len(embedded) == 19


def test_the_same_seed_gives_the_same_bank(monkeypatch, tmp_path):
    hashes = []
    for cache, seed in enumerate([0, 0, 1]):
        monkeypatch.setenv("SPORTSREC_CACHE", str(tmp_path / str(cache)))
        hashes.append(cached_bank(SMALL, encoder_seed=seed, copies=1).hash)
    assert hashes[0] == hashes[1] != hashes[2]


def test_edited_code_is_never_served_a_stale_bank(tmp_path, monkeypatch):
    # The edit shows on real samples only: made-up ones lie between 0 and 1.
    source = "def helper(x):\n    return x.clip({}, 9)\nclass Mine:\n    stream = 'signals'\n"
    source += "    def embed(self, x):\n        return helper(x)\n"
    monkeypatch.syspath_prepend(tmp_path)
    hashes = []
    for floor in ("-9", "-0.01"):
        (tmp_path / "edited.py").write_text(source.format(floor))
        sys.modules.pop("edited", None)
        importlib.invalidate_caches()
        hashes.append(cached_bank(SMALL, "edited:Mine", copies=0).hash)
    assert hashes[0] != hashes[1]


class Learnt(torch.nn.Linear):
    stream = "signals"

    def embed(self, samples):
        return self(torch.tensor(samples))


def test_edited_weights_are_never_served_a_stale_bank():
    encoder = Learnt(4, 4)
    encoder.lock = threading.Lock()
    before = cached_bank(SMALL, encoder, copies=0)
    assert cached_bank(SMALL, encoder, copies=0).path == before.path
    encoder.weight.data *= -1
    assert cached_bank(SMALL, encoder, copies=0).hash != before.hash
    with pytest.raises(SportsRecError, match="no longer gives the features"):
        Pipeline.load(before.path / "model", encoder)
    with pytest.raises(SportsRecError, match="never imports code"):
        Pipeline.load(before.path / "model")


def test_an_entry_point(tmp_path, monkeypatch):
    (info := tmp_path / "plug-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: plug\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[sportsrec.encoders]\ncolour = support:MeanColour\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert "colour" in list_encoders()
    assert isinstance(create_encoder("colour"), MeanColour)


@pytest.mark.parametrize(
    ("embed", "message"),
    [
        (lambda x: x[0], "must return"),
        (lambda x: x * np.nan, "NaN"),
        (lambda x: x.nope, "failed on signals"),
    ],
)
def test_a_faulty_encoder_is_named(embed, message):
    encoder = type("Faulty", (), {"embed": staticmethod(embed)})()
    with pytest.raises(SportsRecError, match=message):
        Branch("mine", "signals", encoder).embed(np.ones((2, 3)))


def test_the_default_heads_are_known_as_ours_and_so_cached_and_compiled(fused_bank):
    assert is_ours(Pipeline.load(fused_bank.path / "model", [MeanColour()]).network)
    assert not is_ours(type("Mine", (torch.nn.Module,), {"__module__": "torchy"})())


def test_a_numbered_gpu_is_refused_on_a_cluster():
    with pytest.raises(SportsRecError, match="Give --device cuda, not cuda:1"):
        next(spread(list, [0], "local", device="cuda:1"))


@pytest.fixture(scope="module")
def on_ray():
    ray = pytest.importorskip("ray")

    def run(work, jobs=(0,)):
        return dict(spread(work, jobs, "local"))

    run(list)
    yield run
    ray.shutdown()


@pytest.mark.slow
def test_workers_read_paths_from_the_drivers_folder(on_ray, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("clip").write_text("here")
    assert on_ray(lambda jobs: map(Path.read_text, jobs), [Path("clip")]) == {Path("clip"): "here"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("error", "message"),
    [
        (MemoryError(), r"failed \(MemoryError\)"),
        (SportsRecError("a", "b"), "^2 problems:\na\nb$"),
        (ValueError(threading.Lock()), "must be picklable"),
    ],
)
def test_a_workers_failure_is_told(on_ray, error, message):
    def work(jobs):
        raise error

    with pytest.raises(SportsRecError, match=message):
        on_ray(work)


@pytest.mark.slow
def test_a_failure_stops_the_other_workers(on_ray, tmp_path):
    def wait_for(name):
        for _ in range(1200):
            if not (tmp_path / name).exists():
                time.sleep(0.05)

    def work(jobs):
        if jobs == ["broken"]:
            wait_for("started")
            raise OSError
        with FileLock(tmp_path / "working"):
            (tmp_path / "started").touch()
            return [wait_for("never")]

    with pytest.raises(SportsRecError, match="OSError"):
        on_ray(work, ["broken", "slow"])
    with FileLock(tmp_path / "working", timeout=15):
        assert (tmp_path / "started").exists()
