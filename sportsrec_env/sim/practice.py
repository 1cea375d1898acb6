"""Simulated practice sessions: untrimmed poses, with moves, idle stretches and false starts."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from sportsrec_env.data import Dataset, Poses, PoseStream
from sportsrec_env.data.recordings import Event, cut_up
from sportsrec_env.sim.body import mirrored, pose_body
from sportsrec_env.sim.camera import Camera, observe_poses
from sportsrec_env.sim.clips import FPS, FRAME_SIZE, cast
from sportsrec_env.sim.moves import MOVES, POSES
from sportsrec_env.sim.performance import SPREAD, Athlete, plan, through_keys

# The moves that are made standing, and that poses alone can tell apart.
PRACTISED = """
    badminton_clear badminton_drop badminton_smash basketball_jump_shot football_kick
    football_throw_in golf_swing tennis_forehand tennis_serve
""".split()
SESSIONS = {"fit": 32, "train": 42, "val": 10, "test": 16}
_SECONDS, _FALSE_STARTS = 50, 0.3


@dataclass(frozen=True)
class _Session:
    seed: tuple[int, ...]

    @cached_property
    def script(self) -> tuple[Athlete, np.ndarray, np.ndarray, list[Event]]:
        """The athlete, the times and poses of the keys, and the moves that are carried through."""
        rng = np.random.default_rng([*self.seed, 1])
        athlete = Athlete.draw(rng)
        stand = POSES[0] + athlete.style[0]
        times, poses, events = [0.0], [stand], []
        while times[-1] < _SECONDS:
            for _ in range(rng.integers(3)):
                times.append(times[-1] + rng.uniform(0.5, 1.5))
                poses.append(stand + 12 * SPREAD * rng.normal(size=len(stand)))
            name = PRACTISED[rng.integers(len(PRACTISED))]
            key_times, key_poses, _ = plan(MOVES[name], athlete, rng)
            key_times = key_times + times[-1] + rng.uniform(0.4, 0.7)
            if rng.random() < _FALSE_STARTS:
                keys = rng.integers(3, len(MOVES[name].windup) + 2)
                key_times, key_poses = key_times[:keys], key_poses[:keys]
            else:
                events.append(Event(name, float(key_times[1]), float(key_times[-1])))
            times += [*key_times, key_times[-1] + rng.uniform(0.5, 0.9)]
            poses += [*key_poses, stand]
        return athlete, np.array(times), np.array(poses), events

    @cached_property
    def poses(self) -> Poses:
        athlete, key_times, key_poses, _ = self.script
        rng, times = np.random.default_rng([*self.seed, 2]), np.arange(key_times[-1] * FPS) / FPS
        points = pose_body(through_keys(key_times, key_poses, times, rng), athlete.build)
        points = mirrored(points) if athlete.left_handed else points
        return observe_poses(points, times, Camera.draw(rng), FRAME_SIZE, rng)


def simulated_sessions(sessions: Mapping[str, int] = SESSIONS, *, seed: int = 0) -> Dataset:
    """One for each athlete. With the defaults, the built-in task of `SportsRecStream-v0`."""
    clips = []
    for split, group, athlete in cast(sessions, seed):
        session = _Session(athlete)
        poses = PoseStream(partial(getattr, session, "poses"))
        clips += cut_up(group, {"pose": poses}, session.script[3], group, split)
    name = "built-in" if (dict(sessions), seed) == (SESSIONS, 0) else "simulated"
    return Dataset(name, clips, source={"sessions": dict(sessions), "seed": seed})
