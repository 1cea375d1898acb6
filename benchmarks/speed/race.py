"""Timing two things fairly."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

import torch

# Does some work, and says how many units of it.
Work = Callable[[], int]


class Trial(NamedTuple):
    """The share of the full work to do, and the device that both sides are offered."""

    scale: float
    device: torch.device


@dataclass(frozen=True)
class Comparison:
    """`ours` and `theirs` are in `unit` a second."""

    what: str
    peer: str
    unit: str
    ours: float
    theirs: float
    note: str = ""

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs


def rate(work: Work, seconds: float = 0) -> float:
    """Units a second, over at least `seconds`, and at least one call."""
    started, done = time.perf_counter(), 0
    while not done or time.perf_counter() - started < seconds:
        done += work()
    return done / (time.perf_counter() - started)


def race(*rivals: Work, rounds: int = 5, seconds: float = 0.2) -> list[float]:
    """Each one's median rate, after a warm-up. They take turns, so that noise falls on all."""
    for work in rivals:
        work()
    rates = [[rate(work, seconds) for work in rivals] for _ in range(rounds)]
    return [median(column) for column in zip(*rates, strict=True)]
