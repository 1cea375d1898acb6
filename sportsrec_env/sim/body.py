"""An articulated athlete: joint limits, and forward kinematics from angles to points.

Metres, with y up. The athlete faces +z, so +x is their left.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from sportsrec_env.data.layouts import other_side

_ARM = [(-80, 140), (0, 178), (-90, 120), (0, 150), (-40, 100)]
_LEG = [(-50, 120), (-15, 80), (0, 140)]
# The range of every degree of freedom. `moves.toml` says what each means.
LIMITS: dict[str, Sequence[tuple[float, float]]] = {
    "shift": [(-2, 2), (0, 1), (-2, 2)],
    "body": [(-np.inf, np.inf)] * 3,
    "spine": [(-70, 70), (-30, 60), (-35, 35)],
    "arm": _ARM,
    "off_arm": _ARM,
    "leg": _LEG,
    "off_leg": _LEG,
    "grip": [(0, 1)],
}
LOW, HIGH = np.concatenate(list(LIMITS.values())).T
_ENDS = np.cumsum([len(ranges) for ranges in LIMITS.values()])
PARTS = {name: slice(end - len(LIMITS[name]), end) for name, end in zip(LIMITS, _ENDS, strict=True)}

BENCH_HEIGHT = 0.8
_X, _Y, _Z = np.eye(3)

Points = dict[str, np.ndarray]


@dataclass(frozen=True)
class Build:
    """Sizes, as multiples of those of an athlete 1.75 m tall."""

    height: float = 1.0
    arms: float = 1.0
    legs: float = 1.0
    width: float = 1.0


def pose_body(angles: np.ndarray, build: Build, on_bench: bool = False) -> Points:
    """(T, degrees of freedom) → (T, 3) for each named point of a right-hander.

    `along` and `across` are not points, but the directions of an implement in the right hand.
    """
    part = {name: angles[:, columns] for name, columns in PARTS.items()}
    size = build.height
    hips = _turn_lean_tilt(part["body"])
    chest = hips @ _turn_lean_tilt(part["spine"])
    spine = hips @ (0.2 * size * _Y)
    neck = spine + chest @ (0.31 * size * _Y)
    head = neck + chest @ (size * np.array([0, 0.16, 0.01]))
    points = {"pelvis": 0 * spine, "spine": spine, "neck": neck, "head": head}
    points["nose"] = head + chest @ (size * np.array([0, -0.015, 0.105]))

    directions = {}
    for side, sign, prefix in (("right", -1, ""), ("left", 1, "off_")):
        outward = sign * size * build.width * _X
        shoulder = neck + chest @ (0.18 * outward - 0.04 * size * _Y)
        upper, fore, hand = (chest @ turn for turn in _arm(part[f"{prefix}arm"], sign))
        elbow = shoulder - upper @ (0.3 * size * build.arms * _Y)
        wrist = elbow - fore @ (0.27 * size * build.arms * _Y)
        hip = hips @ (0.09 * outward)
        thigh, shin = (hips @ turn for turn in _leg(part[f"{prefix}leg"], sign))
        knee = hip - thigh @ (0.43 * size * build.legs * _Y)
        ankle = knee - shin @ (0.42 * size * build.legs * _Y)
        toes = np.array([0, -0.13, 0.06] if on_bench else [0, -0.02, 0.15])
        limb = {
            "eye": head + chest @ (size * np.array([0.038 * sign, 0.015, 0.09])),
            "ear": head + chest @ (size * 0.095 * sign * _X),
            "shoulder": shoulder,
            "elbow": elbow,
            "wrist": wrist,
            "hip": hip,
            "knee": knee,
            "ankle": ankle,
            "foot": ankle + shin @ (size * toes),
        }
        points |= {f"{side}_{name}": point for name, point in limb.items()}
        if side == "right":
            directions = {"along": hand @ -_Y, "across": hand @ _Z}
    _grip(points, part["grip"], target=points["right_wrist"] - 0.06 * directions["along"])

    lowest = np.min([point[:, 1] for point in points.values()], axis=0)
    offset = part["shift"] * [-1, 1, 1]
    offset[:, 1] += BENCH_HEIGHT + 0.1 if on_bench else 0.05 - lowest
    return {name: point + offset for name, point in points.items()} | directions


def mirrored(points: Points) -> Points:
    """The same motion by a left-hander."""
    return {other_side(name): point * [-1, 1, 1] for name, point in points.items()}


def _about(axis: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    return Rotation.from_rotvec(axis * np.radians(degrees)[:, None]).as_matrix()


def _turn_lean_tilt(degrees: np.ndarray) -> np.ndarray:
    return Rotation.from_euler("YXZ", degrees, degrees=True).as_matrix()


def _arm(angles: np.ndarray, sign: int) -> tuple[np.ndarray, ...]:
    direction, lift, twist, elbow, wrist = angles.T
    direction = np.radians(direction)[:, None]
    hinge = sign * np.cos(direction) * _Z - np.sin(direction) * _X
    upper = _about(hinge, lift) @ _about(sign * _Y, twist)
    return upper, upper @ _about(-_X, elbow), upper @ _about(-_X, elbow + wrist)


def _leg(angles: np.ndarray, sign: int) -> tuple[np.ndarray, ...]:
    swing, spread, knee = angles.T
    thigh = _about(-_X, swing) @ _about(sign * _Z, spread)
    return thigh, thigh @ _about(_X, knee)


def _grip(points: Points, strength: np.ndarray, target: np.ndarray) -> None:
    """Bend the left arm, keeping its bones' lengths, so that its wrist reaches for `target`."""
    if not strength.any():
        return
    shoulder, elbow, wrist = (points[f"left_{joint}"] for joint in ("shoulder", "elbow", "wrist"))
    upper, fore = _length(elbow - shoulder), _length(wrist - elbow)
    reach = wrist + strength * (target - wrist) - shoulder
    aim = reach / _length(reach)
    distance = np.clip(_length(reach), 0.3 * upper, 0.999 * (upper + fore))
    along = (upper**2 - fore**2 + distance**2) / (2 * distance)
    bend = elbow - shoulder - aim * np.sum((elbow - shoulder) * aim, -1, keepdims=True)
    bend *= np.sqrt(upper**2 - along**2) / np.maximum(_length(bend), 1e-12)
    points["left_elbow"] = shoulder + aim * along + bend
    points["left_wrist"] = shoulder + aim * distance


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(vectors, axis=-1, keepdims=True)
