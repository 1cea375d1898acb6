"""Augmentation, transfer, new classes, alignment, and work on a cluster."""

import os
from dataclasses import replace

import numpy as np
import pytest
import torch
from support import MeanColour, signal_dataset

from sportsrec_benchmarks.scoring.result import Result
from sportsrec_encoders import Signature, cached_bank
from sportsrec_encoders.building.workers import spread
from sportsrec_encoders.frames.augment import ALTERATIONS, AugmentedFrames
from sportsrec_encoders.heads.examples import Examples
from sportsrec_encoders.heads.past import Past
from sportsrec_encoders.registry import create_head
from sportsrec_encoders.timeline import Timeline
from sportsrec_env.data import ArrayStream
from sportsrec_env.errors import SportsRecError

HEAD = "precomputed~mlp,width=16"


@pytest.mark.parametrize("way", ALTERATIONS)
def test_all_frames_of_a_clip_are_altered_alike(way):
    changed = []
    for seed in range(5):
        frame = np.random.default_rng(seed).integers(256, size=(24, 32, 3), dtype=np.uint8)
        first, second = (
            load() for _, load in AugmentedFrames(ArrayStream.of(np.stack([frame] * 2), 10), [way])
        )
        assert first.shape == frame.shape
        assert np.array_equal(first, second)
        changed.append(not np.array_equal(first, frame))
    assert any(changed)


def test_augmented_frames_are_encoded_once(clip_folder):
    class Counting(MeanColour):
        def embed(self, frames):
            self.calls.append(len(frames))
            return super().embed(frames)

        def cache_key(self):
            return "to be augmented"

    encoder = Counting()
    encoder.calls = calls = []
    options = {"horizon": 8, "step_seconds": 0.1, "copies": 0}
    plain = cached_bank(clip_folder, encoder, **options)
    altered = cached_bank(clip_folder, encoder, augment="flip,noise", **options)
    assert (altered.hash != plain.hash, altered.record["adaptation"]) == (True, "flip/noise")
    calls.clear()
    cached_bank(clip_folder, encoder, augment="flip,noise", encoder_seed=1, **options)
    assert set(calls) == {1}  # made-up samples, and no clip


def rings(name, train, offset=0.0, classes="abc"):
    """The class is the radius, whatever the direction, and a third signal is of no use."""

    def signal(label, rng):
        turn = rng.uniform(0, 7)
        point = (1 + label) * np.array([np.cos(turn), np.sin(turn), 0]) + [0, 0, offset]
        return point + 0.05 * rng.normal(size=(3, 3))

    return signal_dataset(signal, classes, train=train, test=20, horizon=3, name=name)


@pytest.mark.slow
def test_transfer_helps_with_few_clips_and_refuses_the_same_dataset():
    source, few = cached_bank(rings("many", 80), HEAD, copies=0), rings("few", 2, 0.01)
    scratch, tuned = (
        cached_bank(few, HEAD, copies=0, start_from=start) for start in (None, source.path)
    )
    assert tuned.whole_clip_accuracy("test")[0] > scratch.whole_clip_accuracy("test")[0] + 0.2
    with pytest.raises(SportsRecError, match="this very dataset"):
        cached_bank(rings("many", 80), HEAD, start_from=source.path)
    with pytest.raises(SportsRecError, match="Nothing in"):
        cached_bank(few, "precomputed", start_from=source.path)


@pytest.mark.slow
def test_alignment_brings_the_embeddings_of_two_conditions_together():
    def examples(dataset):
        clips = dataset.split("train")
        timelines = [Timeline(*clip.streams["signals"].arrays()) for clip in clips]
        return Examples(timelines, np.arange(len(clips)) % 3, 0.1, 4, torch.device("cpu"))

    source, other = examples(rings("source", 30)), examples(rings("other", 50, offset=0.3))

    def gap(unlabelled):
        torch.manual_seed(0)
        head = create_head("mlp,width=16", Signature((3,), 3))
        head.fit(replace(source, unlabelled=unlabelled), np.random.default_rng(0))
        batches = (each.batch(np.arange(len(each))) for each in (source, other))
        ours, theirs = (head.eval()(batch.features, Past())[0].mean((0, 1)) for batch in batches)
        return (ours - theirs).norm()

    assert gap(replace(other, labels=0 * other.labels)) < 0.4 * gap(None)


def test_alignment_refuses_test_clips_and_heads_that_cannot_learn_from_it():
    dataset = rings("source", 4)
    with pytest.raises(SportsRecError, match="same content"):
        cached_bank(dataset, HEAD, align=dataset)
    for spec in ("precomputed", "precomputed~context"):
        with pytest.raises(SportsRecError, match="trained network"):
            cached_bank(dataset, spec, align=rings("other", 4, offset=0.3))


def test_new_classes_join_a_run_and_the_old_ones_stay(sportsrec, tmp_path):
    rng = np.random.default_rng(0)
    for index, name in enumerate(["old/kick", "old/serve", "new/dive"]):
        (tmp_path / name).mkdir(parents=True)
        for number in range(14):
            np.save(
                tmp_path / name / f"{number}.npy", np.eye(3)[index] + 0.1 * rng.normal(size=(6, 3))
            )
    sportsrec("run", tmp_path / "old", "--agent", "threshold", "--out", tmp_path / "first")
    bank = cached_bank(tmp_path / "new", extend=tmp_path / "first")
    assert bank.class_names == ("kick", "serve", "dive")
    assert set(bank.labels[bank.episodes("test")]) == {0, 1, 2}
    assert bank.whole_clip_accuracy("test")[0] == 1


@pytest.mark.slow
def test_a_cluster_gives_equal_output_though_a_worker_dies(
    clip_folder, sportsrec, tmp_path, monkeypatch
):
    import ray

    died, driver = tmp_path / "died", os.getpid()

    class Fragile:
        def embed(self, frames):
            if os.getpid() != driver and not died.exists():
                died.touch()
                os._exit(1)
            return frames.mean((1, 2))

        def cache_key(self):
            return "fragile"

    banks, results = [], []
    try:
        for place, cluster in (("here", []), ("there", ["--ray", "local"])):
            monkeypatch.setenv("SPORTSREC_CACHE", str(tmp_path / place))
            banks.append(
                cached_bank(clip_folder, Fragile(), copies=0, ray=cluster[-1] if cluster else None)
            )
            out = tmp_path / place / "runs"
            sportsrec(
                "benchmark",
                "--tasks",
                banks[0].path,
                "--agents",
                "actrans",
                "--steps",
                3000,
                "--seeds",
                0,
                1,
                "--out",
                out,
                *cluster,
            )
            results.append([Result.read(path).claim for path in sorted(out.rglob("result.json"))])
        assert sorted(spread(lambda jobs: [-job for job in jobs], range(5), "local", 2)) == [
            (n, -n) for n in range(5)
        ]
    finally:
        ray.shutdown()
    assert died.exists()
    assert banks[0].hash == banks[1].hash
    assert len(results[0]) == 2
    assert results[0] == results[1]
