"""What does the residual shrinkage block do when test poses are noisier than those learnt from?"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sportsrec_benchmarks.studies import Rows
from sportsrec_encoders import cached_bank
from sportsrec_encoders.pipeline import Pipeline
from sportsrec_env.bank import Bank
from sportsrec_env.data import Clip, Poses, PoseStream
from sportsrec_env.readers import open_dataset

_NOISE = (0.0, 0.03, 0.06, 0.12)  # as a share of how far the joints are from their middle


def under_noise(folder: Path, seeds: Sequence[int]) -> Rows:
    dataset = open_dataset(folder)
    tests = {noise: [_noisy(clip, noise) for clip in dataset.split("test")] for noise in _NOISE}
    rows = []
    for spec in ("skeleton~mlp", "skeleton~shrinkage"):
        banks = [cached_bank(dataset, spec, encoder_seed=seed, copies=0) for seed in seeds]
        scores = {
            f"noise {n:g}": np.mean([_accuracy(bank, clips) for bank in banks])
            for n, clips in tests.items()
        }
        rows.append({"encoder": spec, **scores})
    return rows


def _accuracy(bank: Bank, clips: Sequence[Clip]) -> float:
    pipeline = Pipeline.load(bank.path / "model")
    answers = [bank.class_names[pipeline.observe(clip)[1][-1, 0].argmax()] for clip in clips]
    return float(np.mean(np.array(answers) == [clip.label for clip in clips]))


def _noisy(clip: Clip, noise: float) -> Clip:
    return replace(
        clip, streams={"pose": PoseStream(partial(_shaken, clip.streams["pose"], noise))}
    )


def _shaken(stream: Any, noise: float) -> Poses:
    poses, rng = stream.poses(), np.random.default_rng(int(stream.fingerprint, 16))
    size = np.linalg.norm(poses.points.std(1), axis=-1).mean()
    return replace(poses, points=poses.points + noise * size * rng.normal(size=poses.points.shape))
