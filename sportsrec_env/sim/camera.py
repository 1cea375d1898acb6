"""A camera beside the court, and the imperfect poses that an estimator would get from it."""

from dataclasses import dataclass

import numpy as np

from sportsrec_env.data import Poses
from sportsrec_env.data.layouts import COCO
from sportsrec_env.sim.body import Points

NEAR = 0.5


@dataclass(frozen=True)
class Camera:
    """A pinhole camera. `axes` are its right, down and forwards; `focal` is in frame widths."""

    position: np.ndarray
    axes: np.ndarray
    focal: float

    @classmethod
    def draw(cls, rng: np.random.Generator, high: bool = False) -> "Camera":
        azimuth = np.radians(rng.choice([-1, 1]) * rng.uniform(15, 75))
        elevation, distance = np.radians(rng.uniform(4, 16) + 22 * high), rng.uniform(5, 8)
        level = np.cos(elevation)
        back = np.array([np.sin(azimuth) * level, np.sin(elevation), np.cos(azimuth) * level])
        right = np.array([np.cos(azimuth), 0, -np.sin(azimuth)])
        target = [0, 1.27, 0] + rng.uniform(-0.12, 0.12) * right
        axes = np.stack([right, np.cross(right, back), -back])
        return cls(target + distance * back, axes, distance / rng.uniform(2.9, 3.4))

    def view(self, points: np.ndarray) -> np.ndarray:
        """World points (..., 3) in the camera's axes."""
        return (points - self.position) @ self.axes.T

    def project(self, viewed: np.ndarray) -> np.ndarray:
        """Viewed points (..., 3) → (..., 2) in the frame, which runs from 0 to 1."""
        return 0.5 + self.focal * viewed[..., :2] / np.maximum(viewed[..., 2:], NEAR)


def observe_poses(
    points: Points, times: np.ndarray, camera: Camera, size: int, rng: np.random.Generator
) -> Poses:
    """COCO joints in pixels, with jitter, a bias for each joint, lost joints and lost frames."""
    exact = camera.project(camera.view(np.stack([points[joint] for joint in COCO.joints], 1)))
    frames, joints, _ = exact.shape
    noise = rng.uniform(0.003, 0.016)
    noisy = exact + noise * (rng.normal(size=exact.shape) + rng.normal(size=(joints, 2)))

    valid = ((exact >= 0) & (exact <= 1)).all(-1) & (rng.random((frames, joints)) > 0.02)
    for _ in range(rng.poisson(4 * max(frames // 60, 1))):
        start = rng.integers(frames)
        lost = slice(None) if rng.random() < 0.15 else rng.integers(joints)
        valid[start : start + rng.integers(2, 9), lost] = False
    return Poses(times, (size * noisy).astype(np.float32), valid, COCO)
