"""How clips, or untrimmed recordings, become examples and labels for the heads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch

from sportsrec_encoders.building.features import FeatureStore
from sportsrec_encoders.contract import steps_to_learn
from sportsrec_encoders.heads.examples import Examples
from sportsrec_encoders.heads.excerpts import Excerpts, Script
from sportsrec_encoders.timeline import Timeline
from sportsrec_env.data import Clip
from sportsrec_env.data.recordings import Recording
from sportsrec_env.envs.events import GRACE_SECONDS
from sportsrec_env.errors import SportsRecError


class Timelines(Sequence[Timeline]):
    """Read when they are asked for."""

    def __init__(self, store: FeatureStore, clips: Sequence[Clip]) -> None:
        self._store, self._clips = store, clips

    def __len__(self) -> int:
        return len(self._clips)

    def __getitem__(self, index: Any) -> Any:
        return self._store[self._clips[index]]


@dataclass(frozen=True)
class Lessons:
    """Of trimmed clips, each of which has one label from its start on."""

    class_names: Sequence[str]
    horizon: int
    device: torch.device
    precision: str

    endless: ClassVar[bool] = False
    # The fusion has few parameters, so a sample of clips fits it as well as all would.
    fusion_clips: ClassVar[int] = 2000

    @property
    def fusion_steps(self) -> int:
        return self.horizon

    def examples(self, store: FeatureStore, clips: Sequence[Clip]) -> Examples:
        examples = self._examples(store, [clip for clip in clips if store.has_stream(clip)])
        if lacking := np.delete(self.class_names, examples.labels).tolist():
            raise SportsRecError(
                f"Too few training clips of {', '.join(sorted(lacking))} have "
                f"{store.branch.stream}. Add it to them, or leave out {store.branch.name}."
            )
        return examples

    def step_labels(
        self, clips: Sequence[Clip], stores: Sequence[FeatureStore], steps: int
    ) -> np.ndarray:
        """(clips, steps)."""
        return self._labels(clips)[:, None].repeat(steps, 1)

    def count_examples(self, clips: Sequence[Clip], stores: Sequence[FeatureStore]) -> np.ndarray:
        """For each class."""
        return np.bincount(self._labels(clips))

    def _examples(self, store: FeatureStore, clips: Sequence[Clip]) -> Examples:
        labels, steps = self._labels(clips), steps_to_learn(self.horizon)
        return Examples(
            Timelines(store, clips), labels, store.step_seconds, steps, self.device, self.precision
        )

    def _labels(self, clips: Sequence[Clip]) -> np.ndarray:
        index = {name: label for label, name in enumerate(self.class_names)}
        return np.array([index[clip.label] for clip in clips], np.int64)


class StreamLessons(Lessons):
    """Of recordings. `horizon` is how many steps the heads remember."""

    endless, fusion_clips = True, 40

    @property
    def fusion_steps(self) -> int:
        return 6000

    def step_labels(
        self, clips: Sequence[Clip], stores: Sequence[FeatureStore], steps: int
    ) -> np.ndarray:
        times = np.arange(steps) * stores[0].step_seconds
        return np.stack([self._script(clip, stores).at(times) for clip in clips])

    def count_examples(self, clips: Sequence[Clip], stores: Sequence[FeatureStore]) -> np.ndarray:
        scripts = [self._script(clip, stores) for clip in clips]
        labels = np.concatenate([script.labels for script in scripts])
        seconds = np.bincount(labels, np.concatenate([np.diff(s.changes) for s in scripts]))
        return seconds / (self.horizon * stores[0].step_seconds)

    def _examples(self, store: FeatureStore, clips: Sequence[Clip]) -> Examples:
        scripts, steps = [self._script(clip, [store]) for clip in clips], 2 * self.horizon
        stretches = np.array(
            [
                (recording, *stretch)
                for recording, script in enumerate(scripts)
                for stretch in script.stretches(steps * store.step_seconds)
            ]
        ).reshape(-1, 4)
        return Excerpts(
            Timelines(store, clips),
            stretches[:, 3].astype(np.int64),
            store.step_seconds,
            steps,
            self.device,
            self.precision,
            memory=self.horizon,
            scripts=scripts,
            stretches=stretches[:, :3],
        )

    def _script(self, clip: Clip, stores: Sequence[FeatureStore]) -> Script:
        assert isinstance(clip, Recording)
        steps = max(store[clip].count_steps(store.step_seconds) for store in stores)
        # An action is plainest just after its end, when naming it is still a hit.
        events = [event._replace(end=event.end + GRACE_SECONDS) for event in clip.events]
        return Script.of(events, steps * stores[0].step_seconds, self.class_names)
