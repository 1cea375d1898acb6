"""One labelled action."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from sportsrec_env.data.streams import Stream


class Cut(NamedTuple):
    """Where a clip lies in an untrimmed recording, in seconds on the clock of its `streams`."""

    recording: str
    streams: Mapping[str, Stream]
    start: float
    end: float


@dataclass(frozen=True, eq=False)
class Clip:
    """An action, as one or more named streams that share a clock.

    Attributes:
        id: Unique in its dataset, and the same on every machine.
        label: The class's name.
        streams: By name: `rgb`, `depth`, `pose`, or any other for signals and embeddings.
        group: The athlete or source video, which must not be in two splits. None if unknown.
        split: `train`, `val` or `test`; `fit` for clips that only encoders learn from; None if
            it is yet to be drawn.
        cut: Its place in a longer recording, if it has one.
    """

    id: str
    label: str
    streams: Mapping[str, Stream]
    group: str | None = None
    split: str | None = None
    cut: Cut | None = None

    @property
    def group_or_id(self) -> str:
        """A clip of unknown group is a group of its own."""
        return self.id if self.group is None else self.group
