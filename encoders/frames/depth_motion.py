"""How a body's outlines move in depth maps, as histograms of directions."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.ndimage import uniform_filter

from sportsrec_encoders.contract import Signature
from sportsrec_encoders.frames.depth import views

if TYPE_CHECKING:
    from sportsrec_encoders.heads.head import Head

_CELLS, _STRIDE = (56, 44, 28), 8
_ANGLES = np.linspace(0, 2 * np.pi, 8, endpoint=False)
_DIRECTIONS = np.stack([np.sin(_ANGLES), np.cos(_ANGLES)], 1).astype(np.float32)


class DepthMotion:
    """In each region of the body's three views: which edges have changed, and which way they went.

    It describes only what moves, and so depends little on the athlete's build.
    """

    stream = "depth"

    def follow(self) -> "Outlines":
        return Outlines()

    def embed(self, histograms: np.ndarray) -> np.ndarray:
        return histograms

    def make_head(self, signature: Signature) -> "Head":
        from sportsrec_encoders.heads.probe import HistogramProbe

        return HistogramProbe(signature)


class Outlines:
    """Called with each depth map in turn, it describes the change since the one before."""

    def __init__(self) -> None:
        self._before: list[np.ndarray] = []

    def __call__(self, depth: np.ndarray) -> np.ndarray:
        now = [uniform_filter(view, 3, mode="constant") for view in views(depth, _CELLS)]
        before, self._before = self._before or now, now
        return np.concatenate(list(map(_describe, before, now)), axis=None)


def _describe(before: np.ndarray, now: np.ndarray) -> np.ndarray:
    change = now - before
    middle, smooth = (uniform_filter(x, 3, mode="constant") for x in (before + now, change))
    # An edge moves against its slope where the view fills, and along it where the view empties.
    flow = np.sqrt(_by_direction(-smooth * np.gradient(middle)))
    down, across = map(_regions, now.shape)
    return down @ np.stack([_by_direction(np.stack(np.gradient(change))), flow]) @ across.T


def _by_direction(vectors: np.ndarray) -> np.ndarray:
    """(2, H, W) → (directions, H, W): how far each vector goes that way."""
    return np.tensordot(_DIRECTIONS, vectors, 1).clip(0)


def _regions(cells: int) -> np.ndarray:
    """(regions, cells): 1 where a cell is in a region. Neighbours overlap by half."""
    centres = _STRIDE * (np.arange(cells // _STRIDE)[:, None] + 0.5)
    return (np.abs(np.arange(cells) + 0.5 - centres) < _STRIDE).astype(np.float32)
