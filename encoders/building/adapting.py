"""What heads learn from beside their training clips: variants, another fit, unlabelled clips."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sportsrec_encoders.branch import Branch
from sportsrec_encoders.building.features import FeatureStore
from sportsrec_encoders.frames.augment import AugmentedFrames
from sportsrec_env.data import Clip
from sportsrec_env.errors import SportsRecError
from sportsrec_env.storage import file_digest

if TYPE_CHECKING:
    from sportsrec_encoders.heads.examples import Examples
    from sportsrec_encoders.heads.head import Head


@dataclass(frozen=True)
class Adaptation:
    """By default, nothing.

    Attributes:
        augment: Ways to alter the training clips' frames, of `frames.augment.ALTERATIONS`.
        start_from: The `model` folder of a run or a bank, whose trained weights heads start from.
        unlabelled: Clips from other conditions, whose embeddings are to look like the others'.
    """

    augment: Sequence[str] = ()
    start_from: Path | None = None
    unlabelled: Sequence[Clip] = ()
    _variants: dict[Clip, Clip] = field(default_factory=dict, repr=False)
    _used: set[str] = field(default_factory=set, repr=False)

    @property
    def name(self) -> str:
        """What tells such a bank apart on the leaderboard."""
        parts = (
            "/".join(self.augment),
            self.start_from and "transferred",
            self.unlabelled and "aligned",
        )
        return ", ".join(str(part) for part in parts if part)

    @cached_property
    def key(self) -> list[Any]:
        """The content of the fit to start from, and of the unlabelled clips."""
        weights = self.start_from and file_digest(self.start_from / "weights.safetensors")
        others = [
            stream.fingerprint for clip in self.unlabelled for stream in clip.streams.values()
        ]
        return [weights, others]

    def variants(self, branch: Branch, clips: Sequence[Clip]) -> list[Clip]:
        """An altered twin of each clip that has frames, if the branch reads those."""
        if not self.augment or branch.stream != "rgb":
            return []
        for clip in clips:
            if "rgb" in clip.streams and clip not in self._variants:
                frames = AugmentedFrames(clip.streams["rgb"], self.augment)
                self._variants[clip] = replace(clip, streams={"rgb": frames})
        return [self._variants[clip] for clip in clips if clip in self._variants]

    def prepare(self, head: "Head", store: FeatureStore, examples: "Examples") -> "Examples":
        """Give a new head its starting weights, and return the examples to fit it on."""
        from sportsrec_encoders.building.lessons import Timelines
        from sportsrec_encoders.pipeline import inherit_weights

        if self.start_from and inherit_weights(head, store.branch, self.start_from):
            examples = replace(examples, fine_tuning=True)
            self._used.add("start_from")
        if others := [clip for clip in self.unlabelled if store.has_stream(clip)]:
            labels = np.zeros(len(others), np.int64)
            unlabelled = replace(examples, timelines=Timelines(store, others), labels=labels)
            examples = replace(examples, unlabelled=unlabelled)
            self._used.update(["align"] * head.aligns)
        return examples

    def check_used(self) -> None:
        """After a network's heads are fitted: what was asked for must not have come to nothing."""
        if self.start_from and "start_from" not in self._used:
            raise SportsRecError(
                f"Nothing in {self.start_from} fits these encoders. Transfer needs the same spec, "
                "with a trained network such as stgcn or swin~tcn, and poses with as many axes."
            )
        if self.unlabelled and "align" not in self._used:
            raise SportsRecError(
                "Aligning needs a trained network for those clips, such as swin~mlp or stgcn."
            )
