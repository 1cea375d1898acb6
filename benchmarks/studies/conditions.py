"""What helps when the built-in moves are filmed with other light, cameras and courts?"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sportsrec_benchmarks.studies import Rows
from sportsrec_encoders import cached_bank
from sportsrec_env.data import Dataset
from sportsrec_env.sim import simulated_dataset

# Pictures alone, which the shift hits hardest, by a model that a small machine can afford.
_ENCODER = "resnet18~mlp"
_ATHLETES = {"fit": 12, "train": 1, "test": 8}
_FEW, _UNLABELLED = 2, 6  # athletes in the new conditions


def under_shift(folder: None, seeds: Sequence[int]) -> Rows:
    """Whole-clip accuracy on the same test athletes. Only the first row's are filmed as usual."""
    usual, shifted = (simulated_dataset(_ATHLETES, shifted=shift) for shift in (False, True))
    # Encoders learn from the `fit` athletes alone.
    others = [clip for clip in shifted.clips if clip.split != "fit"]
    across = replace(shifted, name="across", clips=usual.split("fit") + others, source={})
    strangers = simulated_dataset({"fit": _UNLABELLED}, seed=1, shifted=True)
    few = [
        replace(c, id=f"new-{c.id}", group=f"new-{c.group}")
        for c in strangers.clips[: _FEW * len(usual.class_names)]
    ]
    only_few, with_few = (
        replace(across, name="few", clips=few + rest) for rest in (others, list(across.clips))
    )

    def accuracy(dataset: Dataset, seed: int, **options: Any) -> float:
        if options.get("start_from"):
            options["start_from"] = cached_bank(across, _ENCODER, encoder_seed=seed).path
        return cached_bank(dataset, _ENCODER, encoder_seed=seed, **options).whole_clip_accuracy(
            "test"
        )[0]

    ways = ("brightness", "contrast", "noise", "background")
    trials: dict[str, tuple[Dataset, dict[str, Any]]] = {
        "no shift": (usual, {}),
        "nothing done": (across, {}),
        **{f"augmented: {way}": (across, {"augment": way}) for way in ways},
        f"aligned with {len(strangers.clips)} unlabelled clips": (across, {"align": strangers}),
        f"{len(few)} new clips alone": (only_few, {}),
        "fine-tuned on those": (only_few, {"start_from": True}),
        "extended with those": (with_few, {}),
    }
    scores = {
        name: [accuracy(clips, s, **options) for s in seeds]
        for name, (clips, options) in trials.items()
    }
    return [
        {"": name, "accuracy": np.mean(x), "lowest": min(x), "highest": max(x)}
        for name, x in scores.items()
    ]
