"""Repetitions of a drill, as a camera sees them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sportsrec_env.data import Poses
from sportsrec_env.sim.body import pose_body
from sportsrec_env.sim.camera import Camera, observe_poses
from sportsrec_env.sim.court import draw_court
from sportsrec_env.sim.drills import Drill
from sportsrec_env.sim.figure import Look, solids
from sportsrec_env.sim.moves import MOVES
from sportsrec_env.sim.painter import SUPERSAMPLING, Painter
from sportsrec_env.sim.performance import Athlete, Performance, through_keys


@dataclass(frozen=True, eq=False)
class Repetitions:
    """`count` of them with the same `deviations`, by the athlete and before the camera of `seed`.

    They are seen at `fps`, or without it just at the drill's moments.
    """

    drill: Drill
    deviations: np.ndarray
    seed: int
    count: int = 1
    fps: float | None = None

    @cached_property
    def _played(self) -> tuple[np.ndarray, Performance]:
        seconds, poses = self.drill.keys(self.deviations)
        key_times = np.append(0, np.tile(seconds, self.count).cumsum())
        key_poses = np.vstack([poses[-1], *[poses] * self.count])
        times = np.arange(key_times[-1] * self.fps) / self.fps if self.fps else key_times[1:]
        angles = through_keys(key_times, key_poses, times, self._rng(0))
        athlete = replace(Athlete.draw(self._rng(1)), left_handed=False)
        points = pose_body(angles, athlete.build, self.drill.bench)
        move = replace(MOVES[self.drill.like or "swimming_freestyle"], ball=None)
        return times, Performance(move, athlete, angles, points | {"hand": points["right_wrist"]})

    def poses(self, size: int, camera: Camera | None = None) -> Poses:
        times, performance = self._played
        camera = camera or Camera.draw(self._rng(2))
        return observe_poses(performance.points, times, camera, size, self._rng(3))

    def painter(self, size: int) -> Painter:
        camera, rng = Camera.draw(self._rng(2)), self._rng(4)
        court = draw_court(camera, SUPERSAMPLING * size, rng)
        return Painter(solids(self._played[1], Look.draw(rng), -camera.axes[2]), camera, court, rng)

    def _rng(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, purpose])
