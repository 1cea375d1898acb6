"""One athlete's skeleton over time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from sportsrec_env.data.layouts import STAND_INS, Layout
from sportsrec_env.data.streams import ArrayStream
from sportsrec_env.errors import SportsRecError, reading
from sportsrec_env.storage import digest

# A joint that an estimator is less sure of than this counts as unknown.
MIN_SCORE = 0.1


@dataclass(frozen=True, eq=False)
class Poses:
    """`times` (T,) in seconds, `points` (T, J, 2 or 3) and `valid` (T, J).

    All axes share one unit, and the second axis is the vertical one. In 2D it points down, as in
    an image; in 3D it points up. A point that is not valid may hold anything.
    """

    times: np.ndarray
    points: np.ndarray
    valid: np.ndarray
    layout: Layout

    def __post_init__(self) -> None:
        joints = len(self.layout.joints)
        if self.points.shape[1:] not in ((joints, 2), (joints, 3)):
            raise ValueError(
                f"layout {self.layout.name!r} needs points of shape (T, {joints}, 2 or 3), "
                f"not {self.points.shape}"
            )

    @classmethod
    def at_rate(
        cls, points: np.ndarray, fps: float, layout: Layout, valid: np.ndarray | None = None
    ) -> "Poses":
        """Evenly spaced poses, all valid unless `valid` says otherwise."""
        valid = np.ones(points.shape[:2], bool) if valid is None else valid
        return cls(np.arange(len(points)) / fps, points, valid, layout)

    def packed(self) -> np.ndarray:
        """Float32 (T, J, C + 1): coordinates, zero where unknown, and then validity."""
        valid = (self.valid.astype(bool) & np.isfinite(self.points).all(-1))[..., None]
        return np.concatenate([np.where(valid, self.points, 0), valid], -1, dtype=np.float32)

    def converted(self, layout: Layout) -> "Poses":
        """The same poses in another layout, by joint name. Joints that are lacking are masked."""
        if layout == self.layout:
            return self
        if not set(layout.joints) & set(self.layout.joints):
            raise SportsRecError(
                f"Layouts {self.layout.name!r} and {layout.name!r} share no joint name."
            )
        points = np.zeros((len(self.times), len(layout.joints), self.points.shape[-1]), np.float32)
        valid = np.zeros(points.shape[:2], bool)
        for target, joint in enumerate(layout.joints):
            if sources := self.layout.find([joint]) or self.layout.find(STAND_INS.get(joint, ())):
                points[:, target] = self.points[:, sources].mean(1)
                valid[:, target] = self.valid[:, sources].all(1)
        return Poses(self.times, points, valid, layout)


class PoseStream(ArrayStream):
    """Poses that `load()` gives when they are wanted."""

    def __init__(self, load: Callable[[], Poses], source: Path | None = None) -> None:
        super().__init__(self._packed, source)
        self._load_poses = load

    def poses(self) -> Poses:
        with reading(self.source or Path("poses"), "poses"):
            return self._load_poses()

    def converted(self, layout: Layout) -> "PoseStream":
        return PoseStream(lambda: self.poses().converted(layout), self.source)

    def _packed(self) -> tuple[np.ndarray, np.ndarray]:
        poses = self.poses()
        return poses.times, poses.packed()

    @cached_property
    def fingerprint(self) -> str:
        poses = self.poses()
        return digest(poses.times, poses.packed(), poses.layout.joints)
