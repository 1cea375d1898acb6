"""Dense trajectories (Wang et al., 2011), described at every step by what they have been so far."""

from typing import TYPE_CHECKING

import numpy as np

from sportsrec_encoders.contract import Signature
from sportsrec_encoders.frames.flow import SIZE, Flow, opencv, small_grey, without_panning
from sportsrec_env.errors import look_up

if TYPE_CHECKING:
    from sportsrec_encoders.heads.front import Front

_KEPT, _LENGTH, _SPACING, _CELL, _BINS = 48, 4, 4, 8, 8
_SLOWEST = 0.3  # pixels a step, below which a point stands still
# A row's columns: the shape of the path, 2 × 2 cells of each histogram, and 1 if it is real.
_PATH, _HISTOGRAMS = 2 * _LENGTH, 4 * 4 * _BINS


class DenseTrajectories:
    """Points are followed by optical flow, and described by their path, HOG, HOF and MBH.

    Args:
        components: Of the Gaussian mixture that encodes the descriptors.
        encoding: `fisher` vectors, or a `histogram` of the components.
    """

    usual_head = "svm"

    def __init__(self, components: int = 8, encoding: str = "fisher") -> None:
        self.components = components
        self.gradients = look_up("encoding", encoding, {"fisher": True, "histogram": False})

    def follow(self) -> "Tracker":
        return Tracker()

    def embed(self, descriptors: np.ndarray) -> np.ndarray:
        return descriptors

    def cache_key(self) -> str:
        return f"{_KEPT} {_LENGTH} {_SPACING} {_CELL} {_BINS} {_SLOWEST} {SIZE}"

    def make_front(self, signature: Signature) -> "Front":
        from sportsrec_encoders.heads.mixture import MixtureEncoding

        return MixtureEncoding(signature, self.components, self.gradients)


class Tracker:
    """Called with each frame in turn, it describes the trajectories that move most."""

    def __init__(self) -> None:
        self._cv2, self._flow = opencv(), Flow()
        self._points = np.zeros((0, 2), np.float32)
        self._paths: np.ndarray = np.zeros((0, _LENGTH, 2), np.float32)
        self._totals: np.ndarray = np.zeros((0, _HISTOGRAMS), np.float32)
        self._ages: np.ndarray = np.zeros(0, np.int64)

    def __call__(self, frame: np.ndarray) -> np.ndarray:
        grey = small_grey(frame)
        flow = self._cv2.medianBlur(self._flow(grey), 3)
        motion = without_panning(flow)
        columns, rows = self._pixels(self._points)
        self._paths = np.concatenate([self._paths[:, 1:], motion[rows, columns, None]], 1)
        self._totals += self._histograms(grey, motion)
        self._points += flow[rows, columns]
        self._ages += 1
        described = self._describe()
        self._renew(grey)
        return described

    def _pixels(self, points: np.ndarray) -> np.ndarray:
        return np.clip(points.round(), 0, np.array(SIZE) - 1).astype(int).T

    def _histograms(self, grey: np.ndarray, motion: np.ndarray) -> np.ndarray:
        """Of the gradient, the flow and the flow's gradients, in the cells about each point."""
        across, down = motion.transpose(2, 0, 1)
        fields = (
            np.gradient(grey / np.float32(255)),
            (down, across),
            *map(np.gradient, (across, down)),
        )
        corners = _CELL / 2 * np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]])
        columns, rows = self._pixels((self._points[:, None] + corners).reshape(-1, 2))
        parts = []
        for y, x in fields:
            bins = np.rint(np.arctan2(y, x) * _BINS / (2 * np.pi)).astype(int) % _BINS
            votes = np.eye(_BINS, dtype=np.float32)[bins] * np.hypot(x, y)[..., None]
            parts.append(
                self._cv2.blur(votes, (_CELL, _CELL))[rows, columns].reshape(-1, 4 * _BINS)
            )
        return np.hstack(parts)

    def _describe(self) -> np.ndarray:
        travelled = np.linalg.norm(self._paths, axis=-1).sum(1)
        moving = np.argsort(-travelled, kind="stable")[: (travelled > _SLOWEST * self._ages).sum()]
        kept = moving[: 3 * _KEPT][:: max(min(len(moving) // _KEPT, 3), 1)][:_KEPT]
        histograms = self._totals[kept].reshape(-1, 4, 4 * _BINS)
        histograms = np.sqrt(histograms.clip(0) / (histograms.sum(-1, keepdims=True) + 1e-6))
        described = np.zeros((_KEPT, _PATH + _HISTOGRAMS + 1), np.float32)
        described[: len(kept), :_PATH] = (
            self._paths[kept].reshape(-1, _PATH) / travelled[kept, None]
        )
        described[: len(kept), _PATH:-1] = histograms.reshape(-1, _HISTOGRAMS)
        described[: len(kept), -1] = 1
        return described

    def _renew(self, grey: np.ndarray) -> None:
        """End the old trajectories, which drift, and start new ones on texture that has none."""
        alive = (self._ages < _LENGTH) & ((self._points >= 0) & (self._points < SIZE)).all(1)
        texture = self._cv2.cornerMinEigenVal(grey, 3)
        free = texture[_SPACING // 2 :: _SPACING, _SPACING // 2 :: _SPACING] > 1e-3 * texture.max()
        columns, rows = self._pixels(self._points[alive]) // _SPACING
        free[rows, columns] = False
        new = (np.argwhere(free)[:, ::-1] * _SPACING + _SPACING // 2).astype(np.float32)
        self._points = np.concatenate([self._points[alive], new])
        self._paths, self._totals, self._ages = (
            np.concatenate([x[alive], np.zeros((len(new), *x.shape[1:]), x.dtype)])
            for x in (self._paths, self._totals, self._ages)
        )
