"""Google's BlazePose (Bazarevsky et al., 2020), on LiteRT, which reports nothing to anyone.

A detector finds people, and a second model places the joints in an upright square around each.
It also says where that square should be in the next frame, so the detector seldom has to run.
"""

import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from ai_edge_litert.interpreter import Interpreter
from PIL import Image
from scipy.special import expit

from sportsrec_env.data.layouts import BLAZEPOSE
from sportsrec_env.errors import reading
from sportsrec_env.storage import file_digest

_MOST_PEOPLE, _FRAMES_BETWEEN_SEARCHES, _MARGIN = 3, 5, 1.25
_DETECTOR_GRIDS = ((28, 2), (14, 2), (7, 6))  # cells a side, and anchors a cell
_JOINTS = len(BLAZEPOSE.joints)


class _Square(NamedTuple):
    """In the frame, as complex numbers x + iy: its middle, and its top edge from left to right."""

    centre: complex
    edge: complex

    @classmethod
    def around(cls, hips: complex, top: complex) -> "_Square":
        return cls(hips, 2j * _MARGIN * (top - hips))

    def place(self, points: np.ndarray) -> np.ndarray:
        """Points (..., 2), which run from 0 to 1 in the square, in the frame."""
        return self.centre + self.edge * (points[..., 0] - 0.5 + 1j * (points[..., 1] - 0.5))

    def overlaps(self, other: "_Square") -> bool:
        return abs(self.centre - other.centre) < 0.2 * max(abs(self.edge), abs(other.edge))

    def cut(self, image: Image.Image, side: int) -> np.ndarray:
        """Float32 (side, side, 3), from 0 to 1."""
        shrink = max(int(abs(self.edge) / side), 1)  # sampling alone would alias
        step, corner = self.edge / side / shrink, self.place(np.zeros(2)) / shrink
        mapping = step.real, -step.imag, corner.real, step.imag, step.real, corner.imag
        square = image.reduce(shrink).transform(
            (side, side), Image.Transform.AFFINE, mapping, Image.Resampling.BILINEAR
        )
        return np.asarray(square, np.float32) / 255


class _Model:
    def __init__(self, content: bytes) -> None:
        self._interpreter = Interpreter(model_content=content, num_threads=torch.get_num_threads())
        self._interpreter.allocate_tensors()
        (self._input,) = self._interpreter.get_input_details()
        self._outputs = self._interpreter.get_output_details()[:2]
        self.side = int(self._input["shape"][1])

    def __call__(self, image: np.ndarray) -> list[np.ndarray]:
        self._interpreter.set_tensor(self._input["index"], image[None])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(output["index"])[0] for output in self._outputs]


class BlazePose:
    """`path` is one of MediaPipe's `pose_landmarker_*.task` bundles."""

    layout = BLAZEPOSE

    def __init__(self, path: Path) -> None:
        self._key = file_digest(path)
        with reading(path, "a BlazePose bundle"), zipfile.ZipFile(path) as bundle:
            self._detector = _Model(bundle.read("pose_detector.tflite"))
            self._landmarks = _Model(bundle.read("pose_landmarks_detector.tflite"))
        grids = [(np.indices((n, n)).T.reshape(-1, 2) + 0.5) / n for n, _ in _DETECTOR_GRIDS]
        self._anchors = np.concatenate(
            [grid.repeat(each, 0) for grid, (_, each) in zip(grids, _DETECTOR_GRIDS, strict=True)]
        )

    def cache_key(self) -> str:
        return self._key + file_digest(Path(__file__))

    def estimate(self, frame: np.ndarray, memory: dict) -> np.ndarray:
        image = Image.fromarray(frame)
        people: dict[_Square, np.ndarray] = {}
        self._add(image, memory.get("squares", []), people)
        memory["frames"] = memory.get("frames", 0) + 1
        if not people or memory["frames"] % _FRAMES_BETWEEN_SEARCHES == 0:
            self._add(image, self._detect(image), people)
        if not people:
            # The detector looks for a face. An athlete who shows none is likely in the middle.
            self._add(image, [_Square(complex(*image.size) / 2, min(image.size))], people)
        memory["squares"] = list(people)
        return np.reshape(list(people.values()), (-1, _JOINTS, 3))

    def _detect(self, image: Image.Image) -> list[_Square]:
        whole = _Square(complex(*image.size) / 2, max(image.size))
        boxes, logits = self._detector(2 * whole.cut(image, self._detector.side) - 1)
        squares: list[_Square] = []
        for anchor in np.argsort(-logits[:, 0])[: np.count_nonzero(logits > 0)]:
            points = boxes[anchor, 4:8].reshape(2, 2) / self._detector.side + self._anchors[anchor]
            square = _Square.around(*whole.place(points))
            if not any(map(square.overlaps, squares)):
                squares.append(square)
        return squares[:_MOST_PEOPLE]

    def _add(
        self, image: Image.Image, squares: list[_Square], people: dict[_Square, np.ndarray]
    ) -> None:
        """Add whoever else is in these squares, under the square in which to look for them next."""
        side = self._landmarks.side
        for square in squares:
            if len(people) == _MOST_PEOPLE or any(map(square.overlaps, people)):
                continue
            landmarks, presence = self._landmarks(square.cut(image, side))
            landmarks = landmarks.reshape(-1, 5)
            points = square.place(landmarks[:, :2] / side)
            following = _Square.around(*points[_JOINTS : _JOINTS + 2])
            if presence[0] > 0.5 and not any(map(following.overlaps, people)):
                # The chance that the joint is in the picture, whether or not something hides it.
                scores = expit(landmarks[:, 4])
                people[following] = np.stack([points.real, points.imag, scores], 1)[:_JOINTS]
