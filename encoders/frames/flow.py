"""Optical flow between the pictures that consecutive steps see."""

from importlib.util import find_spec
from typing import Any

import numpy as np
from PIL import Image

from sportsrec_env.errors import SportsRecError

SIZE = 160, 120
_USUAL_SHIFT = 4.0  # pixels, at that size


def opencv() -> Any:
    if not find_spec("cv2"):
        raise SportsRecError('This needs OpenCV, of the extra `papers`: pip install ".[papers]".')
    import cv2

    return cv2


def small_grey(frame: np.ndarray) -> np.ndarray:
    return np.asarray(Image.fromarray(frame).convert("L").resize(SIZE, Image.Resampling.BILINEAR))


class Flow:
    """Called with each grey picture in turn, it gives the shift (H, W, 2) since the one before."""

    def __init__(self) -> None:
        self._cv2 = opencv()
        self._before: np.ndarray | None = None

    def __call__(self, grey: np.ndarray) -> np.ndarray:
        before, self._before = self._before, grey
        if before is None:
            return np.zeros((*grey.shape, 2), np.float32)
        return self._cv2.calcOpticalFlowFarneback(before, grey, None, 0.5, 3, 11, 2, 5, 1.1, 0)


def without_panning(flow: np.ndarray) -> np.ndarray:
    """Most of a picture is background, so the median shift is the camera's."""
    return flow - np.median(flow[::4, ::4], (0, 1))


class FlowPictures:
    """Flow as pictures that any frame encoder can read: across, down and speed."""

    def __init__(self) -> None:
        self._flow = Flow()

    def __call__(self, frame: np.ndarray) -> np.ndarray:
        shift = without_panning(self._flow(small_grey(frame))) / _USUAL_SHIFT
        speed = 2 * np.tanh(np.linalg.norm(shift, axis=-1)) - 1
        return (127.5 + 127.5 * np.dstack([np.tanh(shift), speed])).astype(np.uint8)
