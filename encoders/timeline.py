"""A stream's embedded samples, and the steps that see them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sportsrec_env.data.limits import MAX_CLIP_SECONDS
from sportsrec_env.data.timing import count_steps, latest_samples


class Retiming(NamedTuple):
    """An augmentation: the clip starts `delay` seconds in, at a tempo that drifts about `tempo`."""

    tempo: float
    delay: float
    drift: float
    period: float

    @classmethod
    def draw(cls, rng: np.random.Generator, step_seconds: float) -> "Retiming":
        tempo, drift = np.exp(rng.normal(0, 0.15)), np.clip(rng.normal(0, 0.25), -0.7, 0.7)
        return cls(
            tempo, rng.uniform(-1, 1) * step_seconds, drift, rng.uniform(12, 40) * step_seconds
        )

    def apply(self, times: np.ndarray) -> np.ndarray:
        shifted = np.maximum(times - self.delay, 0) / self.tempo
        pace = 2 * np.pi / self.period
        shifted += self.drift * np.sin(pace * shifted) / pace
        shifted[:1] = np.minimum(shifted[:1], times[:1])
        return shifted


class Timeline(NamedTuple):
    """`times` (N,) in seconds and `values` (N, ...)."""

    times: np.ndarray
    values: np.ndarray

    @classmethod
    def absent(cls, shape: Sequence[int]) -> "Timeline":
        """That of a stream which a clip lacks."""
        return cls(np.zeros(0), np.zeros((1, *shape), np.float32))

    @property
    def start(self) -> float:
        return self.times[0] if len(self.times) else MAX_CLIP_SECONDS + 1

    def retimed(self, retiming: Retiming) -> "Timeline":
        return Timeline(retiming.apply(self.times), self.values)

    def count_steps(self, step_seconds: float) -> int:
        return count_steps(self.times.max(initial=0), step_seconds)

    def at_steps(self, step_seconds: float, steps: int) -> np.ndarray:
        """(steps, ...): what each step sees. Zeros before the first sample, the last one after."""
        latest = latest_samples(self.times, step_seconds, steps)
        seen = self.values[latest]
        seen[latest < 0] = 0
        return seen


def stack_steps(timelines: Sequence[Timeline], step_seconds: float, steps: int) -> np.ndarray:
    return np.stack([timeline.at_steps(step_seconds, steps) for timeline in timelines])
