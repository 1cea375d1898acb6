"""Which sample each step sees. Files, banks and live input all go by these rules.

Step t sees the latest sample at or before t × `step_seconds`. A clip's last step is the first
one that lies after its final sample: only then is it known that the clip has ended.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from sportsrec_env.data.streams import Sample
from sportsrec_env.progress import note_once

# Containers round timestamps to the millisecond, so a sample this late still counts as on time.
TOLERANCE = 6e-4
USUAL_FPS = 30.0


def assumed_fps(fps: float | None) -> float:
    """The rate of samples that carry no times."""
    if not fps:
        note_once(f"Files without times are taken to be at {USUAL_FPS:g} fps. If not, give --fps.")
    return fps or USUAL_FPS


def first_step_seeing(time: Any, step_seconds: float) -> Any:
    """The first step that sees a sample, for one time or an array of them."""
    return np.maximum(np.ceil((time - TOLERANCE) / step_seconds), 0).astype(np.int64)


def steps_reached(time: float, step_seconds: float) -> int:
    """How many steps lie at or before `time`."""
    return int((time + TOLERANCE) // step_seconds) + 1


def count_steps(final_time: float, step_seconds: float) -> int:
    """The steps of a clip whose final sample is at `final_time`, with no horizon."""
    return steps_reached(final_time, step_seconds) + 1


def latest_samples(times: np.ndarray, step_seconds: float, steps: int) -> np.ndarray:
    """For each step, the index of the sample that it sees, or -1 before the first."""
    return np.searchsorted(first_step_seeing(times, step_seconds), np.arange(steps), "right") - 1


def seen_samples(samples: Iterable[Sample], step_seconds: float) -> Iterator[Sample]:
    """Only the samples that some step sees, so that the others need not be loaded."""
    held, held_step = None, 0
    for sample in samples:
        step = first_step_seeing(sample.time, step_seconds)
        if held is not None and step > held_step:
            yield held
        held, held_step = sample, step
    if held is not None:
        yield held


def within(times: np.ndarray, start: float, end: float | None) -> slice:
    """The samples from `start` to `end` seconds, both included."""
    stop = None if end is None else int(np.searchsorted(times, end + TOLERANCE, "right"))
    return slice(int(np.searchsorted(times, start - TOLERANCE)), stop)
