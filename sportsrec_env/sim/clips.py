"""Simulated clips, and the built-in dataset of them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from sportsrec_env.data import Clip, Dataset, Poses, PoseStream, Sample, Stream
from sportsrec_env.errors import SportsRecError, look_up
from sportsrec_env.sim.camera import Camera, observe_poses
from sportsrec_env.sim.court import draw_court
from sportsrec_env.sim.figure import Look, solids
from sportsrec_env.sim.moves import MOVES
from sportsrec_env.sim.painter import SUPERSAMPLING, Painter
from sportsrec_env.sim.performance import Athlete, Performance, perform
from sportsrec_env.storage import digest

FPS = 30
FRAME_SIZE = 224
# Motion is the skeleton's job. Pictures show the equipment, and cost far more to encode.
PICTURE_FPS = 2.5
# Every athlete makes each move once. Only encoders learn from the `fit` athletes.
ATHLETES = {"fit": 32, "train": 100, "val": 24, "test": 48}
SENSED_ATHLETES = {"fit": 32, "train": 52, "val": 12, "test": 24}
_SPLIT_SEEDS = {"fit": 0, "train": 1, "val": 2, "test": 3}


@dataclass(frozen=True)
class Take:
    """All that decides a clip. Only `perform` is told the move."""

    athlete: tuple[int, ...]
    move: str
    frame_size: int = FRAME_SIZE
    shifted: bool = False

    def rng(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng(int(digest(self.athlete, self.move, purpose), 16))

    def times(self) -> np.ndarray:
        return np.arange(3 * self.rng("length").integers(15, 20) + 1) / FPS

    def camera(self) -> Camera:
        return Camera.draw(self.rng("camera"), self.shifted)

    def performance(self) -> Performance:
        athlete = Athlete.draw(np.random.default_rng(self.athlete))
        return perform(MOVES[self.move], athlete, self.times(), self.rng("motion"))

    def poses(self) -> Poses:
        points, rng = self.performance().points, self.rng("noise")
        return observe_poses(points, self.times(), self.camera(), self.frame_size, rng)

    def painter(self) -> Painter:
        camera, rng = self.camera(), self.rng("looks")
        court = draw_court(camera, SUPERSAMPLING * self.frame_size, rng, self.shifted)
        figure = solids(self.performance(), Look.draw(rng), -camera.axes[2])
        return Painter(figure, camera, court, rng, dusk=self.shifted)

    def fingerprint(self, stream: str) -> str:
        sampler = _sampler(stream, self.shifted)
        return digest(sampler, self.athlete, self.move, self.frame_size)


class _Frames(Stream):
    def __init__(self, take: Take, fps: float) -> None:
        self._take, self._stride = take, max(round(FPS / fps), 1)

    def __iter__(self) -> Iterator[Sample]:
        painter, times = self._take.painter(), self._take.times()
        for frame in range(0, len(times), self._stride):
            yield Sample(times[frame], partial(painter.paint, frame))

    @cached_property
    def fingerprint(self) -> str:
        return digest(self._take.fingerprint("rgb"), self._stride)


class _Poses(PoseStream):
    def __init__(self, take: Take) -> None:
        super().__init__(take.poses)
        self._take = take

    @cached_property
    def fingerprint(self) -> str:
        return self._take.fingerprint("pose")


def cast(counts: Mapping[str, int], seed: int) -> Iterator[tuple[str, str, tuple[int, int, int]]]:
    """Each athlete's split, name and seed. Adding athletes leaves the others as they were."""
    if seed < 0:
        raise SportsRecError(f"seed must be 0 or more, not {seed}.")
    for split, count in counts.items():
        split_seed = look_up("split", split, _SPLIT_SEEDS)
        for number in range(count):
            yield split, f"{split}-{number:03}", (seed, split_seed, number)


def simulated_dataset(
    athletes: Mapping[str, int] = ATHLETES,
    *,
    seed: int = 0,
    frame_size: int = FRAME_SIZE,
    picture_fps: float = PICTURE_FPS,
    shifted: bool = False,
) -> Dataset:
    """With the defaults, the clips of the built-in task. Another `seed` has other athletes.

    `shifted` films them from higher cameras, on other courts, in dim and tinted light.
    `picture_fps` is rounded to every nth frame of 30 a second.
    """
    for option, value in (("frame_size", frame_size), ("picture_fps", picture_fps)):
        if not value > 0:
            raise SportsRecError(f"{option} must be more than 0, not {value}.")
    clips = []
    for split, group, athlete in cast(athletes, seed):
        for move in MOVES:
            take = Take(athlete, move, frame_size, shifted)
            streams = {"rgb": _Frames(take, picture_fps), "pose": _Poses(take)}
            clips.append(Clip(f"{group}/{move}", move, streams, group, split))
    usual_pictures = (frame_size, picture_fps) == (FRAME_SIZE, PICTURE_FPS)
    usual = usual_pictures and (dict(athletes), seed) == (ATHLETES, 0)
    name = "simulated-shifted" if shifted else "built-in" if usual else "simulated"
    source: dict[str, Any] = {"athletes": dict(athletes), "seed": seed}
    source |= {} if usual_pictures else {"frame_size": frame_size, "picture_fps": picture_fps}
    source |= {"shifted": True} if shifted else {}
    return Dataset(name, clips, list(MOVES), 0.1, 20, source=source)


def sensed_dataset() -> Dataset:
    """The built-in task of `SportsRecSense-v0`: fewer athletes, with a picture for every step.

    Encoders learn from single pictures, so the `fit` athletes need no more than they had.
    """
    dense, sparse = (
        simulated_dataset(SENSED_ATHLETES, picture_fps=fps) for fps in (10, PICTURE_FPS)
    )
    clips = sparse.split("fit") + [clip for clip in dense.clips if clip.split != "fit"]
    return replace(dense, name="built-in", clips=clips)


@cache
def _sampler(stream: str, shifted: bool) -> str:
    """A hash of one clip of every move, so that an edit to the simulator outdates the cache."""
    takes = [Take((0, 0, number), move, shifted=shifted) for number, move in enumerate(MOVES)]
    if stream == "pose":
        return digest(*(take.poses().packed() for take in takes))
    return digest(*(take.painter().paint(frame) for take in takes for frame in (FPS // 2, FPS + 6)))
