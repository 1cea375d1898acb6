"""Recognition from class names alone."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sportsrec_benchmarks.studies import Rows
from sportsrec_encoders.branch import Branch
from sportsrec_encoders.building.features import FeatureStore, Source
from sportsrec_encoders.frames.text import TextEncoder
from sportsrec_env.readers import open_dataset

_STEP_SECONDS = 1.0


def from_names_alone(folder: Path, seeds: Sequence[int]) -> Rows:
    """On the test clips, by a frame each second and the last. Nothing is fitted."""
    dataset, encoder = open_dataset(folder), TextEncoder()
    clips = dataset.split("test") or dataset.clips
    store = FeatureStore(Source(Branch("text", "rgb", encoder), clips), _STEP_SECONDS)
    store.ensure(clips)
    names = encoder.embed_names(dataset.class_names)
    labels = np.array([dataset.class_names.index(clip.label) for clip in clips])
    rows = []
    for seen, frames in (("the first frame", slice(1)), ("the whole clip", slice(None))):
        answers = (
            np.stack([store[clip].values[frames].mean(0) for clip in clips]) @ names.T
        ).argmax(1)
        rows.append(
            {
                "model": encoder.name,
                "from": seen,
                "clips": len(clips),
                "accuracy": np.mean(answers == labels),
            }
        )
    return rows
