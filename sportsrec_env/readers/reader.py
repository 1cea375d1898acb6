"""What a dataset reader is."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sportsrec_env.data import Clip, Dataset, Layout, get_layout
from sportsrec_env.errors import SportsRecError

SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}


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
    layout: Layout | None = None

    @classmethod
    def checked(
        cls,
        protocol: str | int | None = None,
        fps: float | None = None,
        layout: str | Layout | None = None,
    ) -> "ReadOptions":
        if fps is not None and not 0 < fps < float("inf"):
            raise SportsRecError(f"fps must be a positive number, not {fps}.")
        return cls(
            None if protocol is None else str(protocol), fps, get_layout(layout) if layout else None
        )


@dataclass(frozen=True)
class Reader:
    """One layout of files. The first of `protocols` is the default; None if its files name them."""

    recognises: Callable[[Path], bool]
    read: Callable[[Path, ReadOptions], Dataset]
    protocols: Sequence[str] | None = ()


def check_labels(source: Path, clips: list[Clip]) -> list[Clip]:
    """Refuse labels or groups that differ only in case or punctuation: they may be one or two."""
    for kind in ("label", "group"):
        spellings: dict[str, str] = {}
        for name in filter(None, (getattr(clip, kind) for clip in clips)):
            if (other := spellings.setdefault(_gist(name), name)) != name:
                raise SportsRecError(
                    f"{source}: has the {kind}s {other!r} and {name!r}. Spell them alike, or apart."
                )
    return clips


def _gist(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().strip(".,;:").split())


def available(dataset: Dataset, expected: int) -> Dataset:
    """Say so, and rename the task, if a download has fewer than the `expected` clips."""
    found = len(dataset.clips) + len(dataset.problems)
    if found >= expected:
        return dataset
    note = (
        f"{expected - found} of the {expected} clips of {dataset.name} are absent, so this is "
        "another task, and its scores do not compare with the full dataset's."
    )
    name = f"{dataset.name}-partial-{found}"
    return replace(dataset, name=name, notes=(*dataset.notes, note))
