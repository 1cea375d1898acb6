"""What a dataset reader is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sportsrec_env.data import Dataset


@dataclass(frozen=True)
class ReadOptions:
    """What the user asked for.

    Attributes:
        protocol: One of the reader's protocols, or None if it has none.
        fps: The rate of clips that carry no times, such as folders of images.
        layout: The layout of poses that do not name their joints.
    """

    protocol: str | None = None
    fps: float | None = None
    layout: str | None = None


@dataclass(frozen=True)
class Reader:
    """One layout of files. The first of `protocols` is the default."""

    recognises: Callable[[Path], bool]
    read: Callable[[Path, ReadOptions], Dataset]
    protocols: Sequence[str] = ()


def available(dataset: Dataset, expected: int) -> Dataset:
    """Say so, and rename the task, if a download has fewer than the `expected` clips."""
    found = len(dataset.clips)
    if found >= expected:
        return dataset
    note = (
        f"{expected - found} of the {expected} clips of {dataset.name} are absent, so this is "
        "another task, and its scores do not compare with the full dataset's."
    )
    name = f"{dataset.name}-partial-{found}"
    return replace(dataset, name=name, notes=(*dataset.notes, note))
