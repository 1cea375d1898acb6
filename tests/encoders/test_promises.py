"""Causal and honest."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from support import MeanColour, athlete, cue_dataset, signal_dataset, write_video

from sportsrec_encoders import cached_bank
from sportsrec_encoders.building.folds import assign_folds
from sportsrec_encoders.heads.probe import Probe
from sportsrec_encoders.pipeline import Pipeline
from sportsrec_env.data import ArrayStream, Clip, Poses, PoseStream
from sportsrec_env.data.layouts import COCO
from sportsrec_env.data.video import VideoStream
from sportsrec_env.envs.game import Game
from sportsrec_env.errors import SportsRecError


@pytest.fixture(scope="module")
def pipeline(fused_bank):
    return Pipeline.load(fused_bank.path / "model", MeanColour())


def pose_clip(points, **streams):
    return Clip("", "", {"pose": PoseStream(lambda: Poses.at_rate(points, 30, COCO)), **streams})


def test_clips_that_agree_so_far_are_observed_alike(pipeline, tmp_path):
    rng, observed = np.random.default_rng(0), []
    start = athlete()[:13]
    start[10:] = np.nan  # a gap, which must not be filled from what follows
    frames = rng.integers(256, size=(13, 16, 16, 3), dtype=np.uint8)
    for move, length in ("golf_swing", 5), ("football_kick", 30):
        rest = np.full((length, 16, 16, 3), 8 * length, np.uint8)
        video = VideoStream(write_video(tmp_path / f"{move}.mp4", np.concatenate([frames, rest])))
        observed.append(
            pipeline.observe(
                pose_clip(np.concatenate([start, 3 * athlete(move)[:length]]), rgb=video)
            )
        )
    for short, long in zip(*observed, strict=True):
        assert short[:5] == pytest.approx(long[:5], abs=1e-5)
        assert short[5] != pytest.approx(long[5], abs=1e-5)


@pytest.mark.parametrize("lost", [slice(0, 5), slice(8, 14), slice(None)])
def test_frames_with_nobody_give_finite_observations(pipeline, lost):
    points = athlete()[:20]
    points[lost] = np.nan
    embedding, evidence = pipeline.observe(pose_clip(points))
    assert np.isfinite(embedding).all()
    assert evidence.sum(-1) == pytest.approx(1, abs=1e-5)


def test_where_the_athlete_stands_and_how_large_does_not_matter(pipeline):
    near, far = (pipeline.observe(pose_clip(x)) for x in (athlete(), athlete() / 224 + [0.3, 2]))
    assert near[1] == pytest.approx(far[1], abs=2e-3)


class Centred:
    stream = "signals"

    def embed(self, samples):
        return samples - samples.mean(0)


class Clairvoyant(Probe):
    def pool(self, features, past):
        return features.mean(1, keepdim=True).expand_as(features)


class WithLeakyHead(Centred):
    make_head = Clairvoyant

    def embed(self, samples):
        return samples


class Noisy(Centred):
    def embed(self, samples):
        return samples + torch.rand(samples.shape).numpy()


@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        (Centred, "`embed` looks ahead"),
        (WithLeakyHead, "head looks ahead"),
        (Noisy, "other features each time"),
    ],
)
def test_no_bank_is_built_from_an_encoder_that_breaks_a_promise(encoder, message):
    with pytest.raises(SportsRecError, match=message):
        cached_bank(cue_dataset(train=6, test=2), encoder())


def test_length_does_not_give_the_label_away():
    dataset = signal_dataset(lambda label, rng: rng.normal(size=(4 + 2 * label, 4)), test=100)
    game = Game(cached_bank(dataset, copies=0), "test")
    right = game.evidence.argmax(1)[game.rows_by_step(np.arange(300))] == game.labels[:, None]
    assert right[:, :4].mean(0) == pytest.approx(1 / 3, abs=0.09)
    assert not game.observations[game.rows_by_step(np.arange(300))[:, :4], -1].any()


def test_clips_of_one_and_two_samples():
    dataset = signal_dataset(lambda label, rng: label + 0.1 * rng.random((rng.integers(1, 3), 2)))
    game = Game(cached_bank(dataset, copies=0), "test")
    assert set(game.lengths) == {2, 3}
    assert game.bank.whole_clip_accuracy("test")[0] == 1


def test_training_evidence_is_as_fallible_as_test_evidence():
    # Wide noise that is constant in a clip: easy to memorise, and nothing to learn.
    dataset = signal_dataset(lambda label, rng: np.tile(rng.normal(size=100), (4, 1)), train=20)
    bank = cached_bank(dataset, copies=2)
    game = Game(bank)
    assert np.mean(game.evidence[game.last_rows].argmax(1) == game.labels) < 0.5
    assert game.evidence.max(1).mean() < 0.5
    assert bank.episodes("val") == bank.episodes("train")


def test_test_clips_influence_nothing():
    dataset = cue_dataset(train=9, test=3)
    dataset = replace(dataset, step_seconds=None, horizon=None)

    def altered(clip):
        noise = np.random.default_rng(int(clip.group)).normal(size=(40, 4)) + ord(clip.label)
        return replace(clip, label="a", streams={"signals": ArrayStream.of(noise, 7)})

    other = replace(dataset, clips=[*dataset.split("train"), *map(altered, dataset.split("test"))])
    first, second = cached_bank(dataset, copies=1), cached_bank(other, copies=1)
    assert np.array_equal(Game(first).observations, Game(second).observations)
    weights = [(bank.path / "model/weights.safetensors").read_bytes() for bank in (first, second)]
    assert weights[0] == weights[1]


def test_folds_keep_groups_whole_and_train_on_every_class():
    clips = cue_dataset(train=9).split("train")
    folds, notes = assign_folds(clips, "abc", 0)
    assert len({(clip.group, fold) for clip, fold in zip(clips, folds, strict=True)}) == 9
    assert not notes

    clips = [replace(clip, group="solo") if clip.label == "c" else clip for clip in clips]
    folds, notes = assign_folds(clips, "abc", 0)
    for fold in set(folds):
        assert {c.label for c, f in zip(clips, folds, strict=True) if f != fold} == set("abc")
    assert "folded by clip" in notes[0]


def test_a_rare_class_is_not_drowned():
    dataset = signal_dataset(
        lambda label, rng: label + 0.6 * rng.normal(size=(1, 1)), "ab", 300, 200
    )
    clips = [c for c in dataset.clips if c.split == "test" or c.label == "a" or int(c.group) < 30]
    game = Game(cached_bank(replace(dataset, clips=clips), copies=0), "test")
    guesses = game.evidence[game.last_rows].argmax(1)
    assert guesses.mean() == pytest.approx(0.5, abs=0.1)
