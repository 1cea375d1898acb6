"""Bootstrap intervals, over runs and over what the test clips have in common."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse, stats

from sportsrec_benchmarks.scoring.sheet import Sheet

RESAMPLES = 2000
# With fewer groups than this, their spread says too little, and clips are resampled.
_ENOUGH_GROUPS = 10
_WEIGHTS_AT_ONCE = 2**22


class Estimate(NamedTuple):
    """With its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, value: float, resampled: np.ndarray) -> "Estimate":
        low, high = np.nanpercentile(resampled, [2.5, 97.5])
        return cls(float(value), float(low), float(high))


Runs = Sequence[tuple[Sheet, np.ndarray]]  # each run's clips, and a value for each of them


def bootstrap_means(rivals: Sequence[Runs]) -> np.ndarray:
    """(rivals, RESAMPLES). All rivals meet the same resampled clips, so differences are paired."""
    rng = np.random.default_rng(0)
    runs = [run for rival in rivals for run in rival]
    by_group = len({group for records, _ in runs for group in records.group}) >= _ENOUGH_GROUPS
    names = np.concatenate([records.group if by_group else records.id for records, _ in runs])
    units, unit = np.unique(names, return_inverse=True)
    run = np.repeat(np.arange(len(runs)), [len(values) for _, values in runs])
    sums = sparse.csr_array(
        (np.concatenate([values for _, values in runs]).astype(float), (run, unit))
    )
    counts = sparse.csr_array((np.ones(len(run)), (run, unit)))

    pieces = []
    for part in np.array_split(
        np.arange(RESAMPLES), RESAMPLES * len(units) // _WEIGHTS_AT_ONCE + 1
    ):
        weights = rng.multinomial(len(units), np.full(len(units), 1 / len(units)), len(part)).T
        with np.errstate(invalid="ignore"):
            pieces.append((sums @ weights) / (counts @ weights))
    means = np.split(np.hstack(pieces), np.cumsum([len(rival) for rival in rivals])[:-1])
    drawn = (np.take_along_axis(x, rng.integers(len(x), size=x.shape), 0) for x in means)
    return np.stack([x.mean(0) for x in drawn])


def interquartile_mean(by_task: Sequence[np.ndarray]) -> Estimate:
    """Of the returns of all runs on all tasks, with every task counting alike."""
    shared = np.lcm.reduce([len(returns) for returns in by_task])

    def statistic(tasks: Sequence[np.ndarray]) -> np.ndarray:
        # Four times over, so that a quarter is a whole number of runs.
        pooled = [
            np.repeat(x, 4 * min(shared // x.shape[-1], 1000 // x.shape[-1] + 1), -1) for x in tasks
        ]
        return stats.trim_mean(np.concatenate(pooled, -1), 0.25, -1)

    return _over_seeds(statistic, by_task)


def probability_of_improvement(
    ours: Sequence[np.ndarray], theirs: Sequence[np.ndarray]
) -> Estimate:
    """The chance that a run of ours beats one of theirs, on a task drawn at random."""

    def statistic(tasks: Sequence[np.ndarray]) -> np.ndarray:
        pairs = zip(tasks[: len(ours)], tasks[len(ours) :], strict=True)
        wins = [np.sign(a[..., :, None] - b[..., None, :]).mean((-2, -1)) for a, b in pairs]
        return (1 + np.mean(wins, 0)) / 2

    return _over_seeds(statistic, [*ours, *theirs])


def _over_seeds(
    statistic: Callable[[Sequence[np.ndarray]], np.ndarray], samples: Sequence[np.ndarray]
) -> Estimate:
    rng = np.random.default_rng(0)
    resampled = [rng.choice(sample, (RESAMPLES, len(sample))) for sample in samples]
    return Estimate.of(float(statistic(samples)), statistic(resampled))
