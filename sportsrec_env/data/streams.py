"""A stream is one sensor's timed samples. Nothing is read until it is asked for."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sportsrec_env.data.limits import check_file_size, check_length
from sportsrec_env.errors import SportsRecError, reading
from sportsrec_env.storage import digest, shared_digest


class Sample(NamedTuple):
    """A moment of a stream, in seconds from the clip's start. `load()` makes its array."""

    time: float
    load: Callable[[], np.ndarray]


class Stream(ABC):
    """Samples in order of time.

    By the stream's name in its clip, a sample is: `rgb` uint8 (H, W, 3); `depth` (H, W), with 0
    where unknown; `pose` float32 (J, C + 1), coordinates and then validity; anything else, such
    as a sensor's signals, float32 (D,).
    """

    @abstractmethod
    def __iter__(self) -> Iterator[Sample]: ...

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """A hash of the content, whatever the file is called. It keys caches and finds twins."""

    @property
    def origin(self) -> str:
        """A hash of the recording that this is cut from, which all its cuts share."""
        return self.fingerprint


class ArrayStream(Stream):
    """Samples that `load()` gives all at once, as times (T,) and values (T, ...).

    `source` is the file that they come from, if any. It is named in errors.
    """

    def __init__(
        self, load: Callable[[], tuple[np.ndarray, np.ndarray]], source: Path | None = None
    ) -> None:
        self._load = load
        self.source = source

    @classmethod
    def of(cls, values: np.ndarray, fps: float) -> "ArrayStream":
        """A stream of evenly spaced samples that are already in memory."""
        return cls(lambda: (np.arange(len(values)) / fps, values))

    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        name = self.source or Path("array")
        with reading(name, "timed samples"):
            if self.source:
                check_file_size(self.source)
            times, values = self._load()
        check_times(name, times, len(values))
        if not np.isfinite(values).all():
            raise SportsRecError(f"{name}: holds NaN or infinite values. Fill or remove them.")
        return times, values

    def __iter__(self) -> Iterator[Sample]:
        times, values = self.arrays()
        return (Sample(time, partial(values.__getitem__, i)) for i, time in enumerate(times))

    @cached_property
    def fingerprint(self) -> str:
        return digest(*self.arrays())

    @cached_property
    def origin(self) -> str:
        is_file = self.source and self.source.is_file()
        return shared_digest(self.source) if self.source and is_file else self.fingerprint


class BulkyStream(ArrayStream):
    """All the samples of a file that takes far longer to unpack than to hash, as depth maps do."""

    source: Path

    @cached_property
    def fingerprint(self) -> str:
        return shared_digest(self.source)

    @cached_property
    def origin(self) -> str:
        return self.fingerprint


def check_times(source: object, times: np.ndarray, samples: int) -> None:
    """Refuse timestamps that cannot be those of `samples` samples of one clip."""
    if samples == 0:
        raise SportsRecError(f"{source}: holds no samples. Replace or remove it.")
    if len(times) != samples:
        raise SportsRecError(f"{source}: has {len(times)} times for {samples} samples.")
    if not (np.isfinite(times).all() and times[0] >= 0 and (np.diff(times) >= 0).all()):
        raise SportsRecError(f"{source}: its times must be seconds from 0 on, in rising order.")
    check_length(source, times[-1])
