"""Clips, with what is needed to make a task of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sportsrec_env.data.clip import Clip


@dataclass(frozen=True, eq=False)
class Dataset:
    """What a reader returns.

    Attributes:
        name: The task's name on the leaderboard.
        clips: All splits together.
        class_names: In the order of the actions. By default, the labels in alphabetical order.
        step_seconds: The time between steps. None leaves it to the training clips' lengths.
        horizon: The most steps in an episode. None likewise.
        protocol: The official partition that gave the splits.
        official: The splits are published ones, followed even where they share a group.
        notes: What a user should be told. They are shown, and kept in banks and results.
        problems: What kept clips from being listed. Nothing is encoded while there are any: they
            are reported together with the files that turn out to be broken.
        source: Arguments of `open_dataset` that open it again, for rendering.
    """

    name: str
    clips: Sequence[Clip]
    class_names: Sequence[str] = ()
    step_seconds: float | None = None
    horizon: int | None = None
    protocol: str | None = None
    official: bool = False
    notes: Sequence[str] = ()
    problems: Sequence[str] = ()
    source: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        names = self.class_names or sorted({clip.label for clip in self.clips})
        object.__setattr__(self, "class_names", tuple(names))

    @property
    def stream_names(self) -> list[str]:
        return sorted({name for clip in self.clips for name in clip.streams})

    def split(self, name: str) -> list[Clip]:
        return [clip for clip in self.clips if clip.split == name]
