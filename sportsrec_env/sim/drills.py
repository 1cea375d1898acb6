"""The drills of `drills.toml`: repeated moves, and the faults that can spoil them."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sportsrec_env.sim.body import LOW, PARTS
from sportsrec_env.sim.moves import angles_of

_BOOK = tomllib.loads(Path(__file__).with_name("drills.toml").read_text(encoding="utf-8"))

# The angles that a coach watches: their parts of the body, and their place in those.
WATCHED = {
    "shoulder": (("arm",), 1),
    "elbow": (("arm",), 3),
    "hip": (("leg", "off_leg"), 0),
    "spread": (("leg", "off_leg"), 1),
    "knee": (("leg", "off_leg"), 2),
    "turn": (("spine",), 0),
    "lean": (("spine",), 1),
}
MOMENTS, FAULTS, CUES_A_FAULT = 4, 6, 2


@dataclass(frozen=True, eq=False)
class Drill:
    """A repetition's deviations are the `WATCHED` angles at each moment, and then the timing.

    Attributes:
        poses, seconds: Those of a faultless repetition, a row for each moment.
        effects: (faults, deviations): what each fault adds at its worst.
        spreads: (faults, faults): how much of each fault shows as each other one.
        harm: Each fault's share of bad technique.
        like: The move of `moves.toml` whose equipment it has, if any.
    """

    moments: tuple[str, ...]
    poses: np.ndarray
    seconds: np.ndarray
    faults: tuple[str, ...]
    effects: np.ndarray
    spreads: np.ndarray
    harm: np.ndarray
    cues: tuple[str, ...]
    bench: bool
    like: str | None

    def keys(self, deviations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The seconds and the poses of a repetition with these deviations."""
        to_body = np.zeros((len(WATCHED), len(LOW)))
        for row, (parts, place) in enumerate(WATCHED.values()):
            to_body[row, [PARTS[part].start + place for part in parts]] = 1
        angles = deviations[:-MOMENTS].reshape(len(WATCHED), MOMENTS).T
        return self.seconds * np.exp(deviations[-MOMENTS:]), self.poses + angles @ to_body


def _drill(entry: dict[str, Any]) -> Drill:
    moments, names = tuple(entry["moments"]), entry["faults"]
    faults = [_BOOK["faults"][name] for name in names]
    effects = np.zeros((FAULTS, len(WATCHED) + 1, MOMENTS))
    for row, fault in enumerate(faults):
        series = [
            *(fault.get("angles", {}).get(name, {}) for name in WATCHED),
            fault.get("seconds", {}),
        ]
        effects[row] = [[amounts.get(moment, 0) for moment in moments] for amounts in series]
    direct = np.array([[fault.get("from", {}).get(name, 0) for fault in faults] for name in names])
    harm = np.array([fault["harm"] for fault in faults])
    return Drill(
        moments=moments,
        poses=np.stack([angles_of(pose) for pose, _ in entry["moments"].values()]),
        seconds=np.array([seconds for _, seconds in entry["moments"].values()]),
        faults=tuple(names),
        effects=effects.reshape(FAULTS, -1),
        spreads=np.linalg.inv(np.eye(FAULTS) - direct),
        harm=harm / harm.sum(),
        cues=tuple(cue for fault in faults for cue in fault["cues"]),
        bench=entry.get("bench", False),
        like=entry.get("implement"),
    )


DRILLS = {name: _drill(entry) for name, entry in _BOOK.items() if name != "faults"}
