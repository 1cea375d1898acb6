"""A repetition of a drill, as a camera sees it."""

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
class Repetition:
    """Seen at the drill's moments, by the athlete and before the camera of `seed`."""

    drill: Drill
    deviations: np.ndarray
    seed: int

    @cached_property
    def _played(self) -> tuple[np.ndarray, Performance]:
        seconds, poses = self.drill.keys(self.deviations)
        times = seconds.cumsum()
        key_times, key_poses = np.append(0, times), np.vstack([poses[-1], poses])
        angles = through_keys(key_times, key_poses, times, self._rng(0))
        athlete = replace(Athlete.draw(self._rng(1)), left_handed=False)
        points = pose_body(angles, athlete.build, self.drill.bench)
        move = replace(MOVES[self.drill.like or "swimming_freestyle"], ball=None)
        return times, Performance(move, athlete, angles, points | {"hand": points["right_wrist"]})

    def poses(self, size: int) -> Poses:
        times, performance = self._played
        camera = Camera.draw(self._rng(2))
        return observe_poses(performance.points, times, camera, size, self._rng(3))

    def painter(self, size: int) -> Painter:
        camera, rng = Camera.draw(self._rng(2)), self._rng(4)
        court = draw_court(camera, SUPERSAMPLING * size, rng)
        return Painter(solids(self._played[1], Look.draw(rng), -camera.axes[2]), camera, court, rng)

    def _rng(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, purpose])
