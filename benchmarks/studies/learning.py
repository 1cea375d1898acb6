"""Are old classes lost when new ones are added to a trained run?"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sportsrec_benchmarks.studies import Rows
from sportsrec_encoders import cached_bank
from sportsrec_env.bank import Bank
from sportsrec_env.data import Dataset
from sportsrec_env.data.joining import joined
from sportsrec_env.readers import open_dataset

_ENCODER = "skeleton"


def adding_classes(folder: Path, seeds: Sequence[int]) -> Rows:
    """Every fourth class is new. The figures are whole-clip accuracies on the test clips."""
    dataset = open_dataset(folder)
    added = dataset.class_names[3::4]
    kept = [name for name in dataset.class_names if name not in added]
    old, new = _only(dataset, kept, "old"), _only(dataset, added, "new")
    rows = []
    for stage, clips in (("before", old), ("extended", joined(old, new))):
        banks = [cached_bank(clips, _ENCODER, encoder_seed=seed, copies=0) for seed in seeds]
        scores = [np.mean([_accuracy(bank, names) for bank in banks]) for names in (kept, added)]
        rows.append(
            {
                "run": stage,
                f"{len(kept)} old classes": scores[0],
                f"{len(added)} new classes": scores[1],
            }
        )
    return rows


def _only(dataset: Dataset, names: Sequence[str], part: str) -> Dataset:
    clips = [clip for clip in dataset.clips if clip.label in names]
    return replace(dataset, name=part, clips=clips, class_names=names)


def _accuracy(bank: Bank, names: Sequence[str]) -> float:
    clips = bank.episodes("test")
    labels, answers = bank.labels[clips], bank.whole_clip[clips, 0].argmax(-1)
    asked = np.isin(np.array(bank.class_names)[labels], names)
    return float((answers == labels)[asked].sum() / max(asked.sum(), 1))
