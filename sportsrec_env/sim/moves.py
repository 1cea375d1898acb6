"""The moves of `moves.toml`, as key poses in time."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sportsrec_env.sim.body import LOW, PARTS

_BOOK = tomllib.loads(Path(__file__).with_name("moves.toml").read_text(encoding="utf-8"))


class Key(NamedTuple):
    """A pose, by its index in `POSES`, and the seconds taken to reach it."""

    pose: int
    seconds: float


class Implement(NamedTuple):
    length: float
    thickness: float
    head: tuple[float, float] | None = None
    strings: tuple[int, int, int] = (226, 228, 222)
    gauge: float = 0.001


class Ball(NamedTuple):
    radius: float
    colour: tuple[int, int, int]
    markings: str | None = None
    skirt: float = 0.0


@dataclass(frozen=True)
class Move:
    """`feint` is the first key of the ending that this move can pretend to be."""

    windup: tuple[Key, ...]
    ending: tuple[Key, ...]
    feint: Key | None
    contact: int
    launch: np.ndarray
    implement: Implement | None
    ball: Ball | None
    ball_from: str | None
    bench: bool


def angles_of(pose: str | dict[str, Any]) -> np.ndarray:
    """Of a pose of the book, by its name, or of one that is written as those are."""
    entry = dict(_BOOK["poses"][pose] if isinstance(pose, str) else pose)
    angles = np.zeros_like(LOW) if pose == "stand" else angles_of(entry.pop("like", "stand"))
    for part, values in entry.items():
        for side in {"arms": ("arm", "off_arm"), "legs": ("leg", "off_leg")}.get(part, (part,)):
            angles[PARTS[side]] = values
    return angles


def _keys(entries: list[list[Any]]) -> tuple[Key, ...]:
    return tuple(Key(list(_BOOK["poses"]).index(pose), seconds) for pose, seconds in entries)


def _move(entry: dict[str, Any]) -> Move:
    endings = _BOOK["endings"]
    ending, implement, ball = endings[entry["ending"]], entry.get("implement"), entry.get("ball")
    return Move(
        windup=_keys(_BOOK["windups"][entry["windup"]]),
        ending=_keys(ending["keys"]),
        feint=_keys(endings[ending["feint"]]["keys"])[0] if "feint" in ending else None,
        contact=ending.get("contact", 0),
        launch=np.multiply(ending.get("launch", 0), [-1.0, 1, 1]),
        implement=Implement(**_BOOK["implements"][implement]) if implement else None,
        ball=Ball(**_BOOK["balls"][ball]) if ball else None,
        ball_from=entry.get("ball_from"),
        bench=entry.get("bench", False),
    )


POSES = np.stack([angles_of(name) for name in _BOOK["poses"]])
MOVES = {name: _move(entry) for name, entry in _BOOK["moves"].items()}
