"""One athlete making one move, in 3D."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator

from sportsrec_env.sim.body import HIGH, LOW, PARTS, Build, Points, mirrored, pose_body
from sportsrec_env.sim.moves import POSES, Move

FEINT_CHANCE = 0.25
_GRAVITY = np.array([0, -9.8, 0])
# The ball's velocity as it meets the racket, and how many seconds before that it appears.
_ARRIVALS = {"above": ([0, -3, -2], 0.4), "ahead": ([0, -1, -7], 0.4), "toss": ([0, -1, 0], 0.5)}

# How far each degree of freedom strays, in its own unit, for one unit of style or of noise.
SPREAD = np.ones_like(LOW)
SPREAD[PARTS["shift"]] = 0.004, 0, 0.004
SPREAD[PARTS["body"]] = 1, 0.35, 0.25
SPREAD[PARTS["spine"]] = 0.8, 0.6, 0.5
SPREAD[PARTS["leg"]] = SPREAD[PARTS["off_leg"]] = 0.6, 0.4, 0.8
SPREAD[PARTS["grip"]] = 0


@dataclass(frozen=True)
class Athlete:
    """`style` is how this athlete's version of every pose differs from the book's."""

    build: Build
    tempo: float
    left_handed: bool
    style: np.ndarray

    @classmethod
    def draw(cls, rng: np.random.Generator) -> "Athlete":
        build = Build(*(1 + rng.uniform(-1, 1, 4) * [0.09, 0.06, 0.06, 0.14]))
        habits = 4 * rng.normal(size=len(LOW)) + 6 * rng.normal(size=POSES.shape)
        return cls(build, rng.uniform(0.85, 1.2), rng.random() < 0.2, habits * SPREAD)


@dataclass(frozen=True)
class Performance:
    """`points` are (T, 3) each, and include `hand`, which holds the implement, and `ball`.

    The ball is NaN while it is not in play.
    """

    move: Move
    athlete: Athlete
    angles: np.ndarray
    points: Points


def perform(
    move: Move, athlete: Athlete, times: np.ndarray, rng: np.random.Generator
) -> Performance:
    """The athlete stands a while, winds up, perhaps feints, and then commits."""
    key_times, key_poses, contact = plan(move, athlete, rng)
    moments = np.append(times, contact)
    angles = through_keys(key_times, key_poses, moments, rng)
    points = pose_body(angles, athlete.build, move.bench)
    points["hand"] = points["right_wrist"]
    if move.ball:
        points["ball"] = _ball_path(move, points, moments - contact)
    points = {name: point[:-1] for name, point in points.items()}
    points = mirrored(points) if athlete.left_handed else points
    return Performance(move, athlete, angles[:-1], points)


def through_keys(
    key_times: np.ndarray, key_poses: np.ndarray, times: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The angles at `times`, on a smooth path through the keys, with a little sway."""
    curve = PchipInterpolator(key_times, key_poses)
    sway = np.sin(times[:, None] * rng.uniform(2, 6, len(LOW)) + rng.uniform(0, 7, len(LOW)))
    return np.clip(curve(np.minimum(times, key_times[-1])) + 2 * SPREAD * sway, LOW, HIGH)


def plan(
    move: Move, athlete: Athlete, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, float]:
    """The times and poses of the keys, and the moment of contact."""
    poses = POSES + athlete.style + 4 * SPREAD * rng.normal(size=POSES.shape)
    start, *windup = ((poses[key.pose], key.seconds) for key in move.windup)
    keys = [start, (start[0], rng.uniform(0.02, 0.35)), *windup]
    if move.feint and rng.random() < FEINT_CHANCE:
        poised = keys[-1][0]
        pretence = poised + rng.uniform(0.6, 0.9) * (poses[move.feint.pose] - poised)
        keys += [(pretence, move.feint.seconds), (poised, 0.16)]
    contact = len(keys) + move.contact
    keys += [(poses[key.pose], key.seconds) for key in move.ending]

    seconds = np.array([key[1] for key in keys]) * np.exp(rng.normal(0, 0.12, len(keys)))
    times = np.cumsum(seconds) / athlete.tempo
    return times, np.stack([key[0] for key in keys]), times[contact]


def _ball_path(move: Move, points: Points, since_contact: np.ndarray) -> np.ndarray:
    """Where the ball is. The last row of `points` is the moment of contact."""
    assert move.ball
    if move.ball_from == "hands":
        wrists = (points["left_wrist"] + points["right_wrist"]) / 2
        forearms = wrists - (points["left_elbow"] + points["right_elbow"]) / 2
        carried = wrists + 0.3 * forearms
    elif move.implement:
        to_head = move.implement.length - (move.implement.head or (0, 0))[1]
        carried = points["hand"] + to_head * points["along"]
    else:
        carried = points["right_foot"] + [0, 0, move.ball.radius]
    met = carried[-1].copy()
    if move.ball_from == "ground":
        met[1] = move.ball.radius

    time = since_contact[:, None]
    before = carried if move.ball_from == "hands" else met
    if move.ball_from in _ARRIVALS:
        velocity, lead = _ARRIVALS[move.ball_from]
        before = np.where(time > -lead, met + time * velocity + time**2 * _GRAVITY / 2, np.nan)
    path = np.where(time < 0, before, met + time * move.launch + time**2 * _GRAVITY / 2)
    path[:, 1] = np.maximum(path[:, 1], move.ball.radius)
    return path
