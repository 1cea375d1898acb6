"""A sheet says what happened on each test clip. Every score is computed from it alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np

from sportsrec_env.play import Outcomes

Settings = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Sheet:
    """Arrays with a row for each clip. Each environment has its own kind."""

    # The columns that no agent can change, and the NumPy kinds of those that are not integers.
    FIXED: ClassVar[tuple[str, ...]]
    KINDS: ClassVar[dict[str, str]] = {}
    # The settings that the scores depend on, beside those that every result has.
    COSTS: ClassVar[tuple[str, ...]] = ()

    id: np.ndarray
    group: np.ndarray

    @classmethod
    def of(cls, game: Any, outcomes: Outcomes) -> Self:
        raise NotImplementedError

    @classmethod
    def from_json(cls, columns: Mapping[str, Any], classes: int, settings: Settings) -> Self:
        """Raises `ValueError` for what no play of the game could have given."""
        kinds = {"id": "U", "group": "U", **cls.KINDS}
        sheet = cls(**{name: _column(values, kinds.get(name)) for name, values in columns.items()})
        clips = len(sheet.id)
        for name, column in vars(sheet).items():
            shape = (clips, classes) if name == "evidence" else (clips,)
            if column.shape != shape or column.dtype.kind not in kinds.get(name, "i"):
                raise ValueError(f"its records of `{name}` have the wrong shape or type")
        faults = {"a clip twice": len(set(sheet.id)) < clips, **sheet.faults(classes, settings)}
        for fault in filter(faults.get, faults):
            raise ValueError(f"its records hold {fault}")
        return sheet

    def to_json(self) -> dict[str, Any]:
        columns = {field.name: getattr(self, field.name).tolist() for field in fields(self)}
        if "evidence" in columns:
            columns["evidence"] = [[p or 0 for p in row] for row in columns["evidence"]]
        return columns

    def faults(self, classes: int, settings: Settings) -> dict[str, Any]:
        """What could be wrong with it, and whether it is."""
        raise NotImplementedError

    def truth(self, class_names: Sequence[str]) -> list[Any]:
        """What its task's `test_clips` is the hash of."""
        raise NotImplementedError

    def returns(self, settings: Settings) -> np.ndarray:
        raise NotImplementedError

    def scores(self, settings: Settings) -> dict[str, Any]:
        raise NotImplementedError


def names_of(game: Any) -> dict[str, np.ndarray]:
    """The `id` and `group` of a bank's clips."""
    clips = slice(game.episodes.start, game.episodes.start + game.num_clips)
    return {
        "id": np.char.decode(game.bank.ids[clips]),
        "group": np.char.decode(game.bank.groups[clips]),
    }


def lists(rows: Sequence[Any]) -> np.ndarray:
    """A column that has a list for each clip."""
    return np.fromiter(rows, object, len(rows))


def rounded(scores: Mapping[str, Any]) -> dict[str, Any]:
    return {name: x if x is None else np.round(x, 6).tolist() for name, x in scores.items()}


def _column(values: Any, kind: str | None) -> np.ndarray:
    return lists(values) if kind == "O" else np.array(values)
