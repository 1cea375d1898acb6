"""Telling the athlete from bystanders and background, by hard-negative mining and clustering."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.cluster import DBSCAN
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sportsrec_encoders.frames.flow import SIZE, Flow, opencv, small_grey, without_panning

_HEIGHTS, _SHAPES = (
    (0.3, 0.42, 0.58, 0.78, 0.98),
    (0.35, 0.55, 0.85),
)  # of the picture; width / height
_CELLS, _BINS = (6, 4), 6
MATCH, _MISS = 0.5, 0.3  # overlaps, above which a box is the athlete and below which it is not
_NEGATIVES_A_SCENE, _MOST_CLUSTERED = 10, 80


class Scene(NamedTuple):
    """A frame, one shortly before it, and the athlete's left, top, right, bottom, from 0 to 1."""

    before: np.ndarray
    frame: np.ndarray
    box: np.ndarray


def overlaps(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Intersection over union, of boxes (..., 4) that broadcast."""
    sides = np.minimum(boxes[..., 2:], others[..., 2:]) - np.maximum(
        boxes[..., :2], others[..., :2]
    )
    shared, areas = (
        sides.clip(0).prod(-1),
        [(b[..., 2:] - b[..., :2]).prod(-1) for b in (boxes, others)],
    )
    return shared / (areas[0] + areas[1] - shared + 1e-9)


class AthleteDetector:
    """A linear classifier of sliding windows, by their edges, their motion and their place.

    Bystanders look like athletes, so they are what the first classifier gets wrong. Each of
    `rounds` adds its worst false alarms to the negatives.
    """

    def __init__(self, rounds: int = 3, seed: int = 0) -> None:
        self._rounds, self._rng, self._windows = rounds, np.random.default_rng(seed), _windows()
        self._classifier = make_pipeline(StandardScaler(), LogisticRegression(C=0.01, max_iter=300))

    def fit(self, scenes: Sequence[Scene]) -> "AthleteDetector":
        tables = [_summed_channels(scene.before, scene.frame) for scene in scenes]
        positives, negatives, unused = [], [], []
        for scene, table in zip(scenes, tables, strict=True):
            overlap = overlaps(self._windows, scene.box)
            near = self._windows[np.argsort(-overlap)[: min((overlap > MATCH).sum(), 3)]]
            positives.append(_describe(table, np.vstack([scene.box, near])))
            misses = self._rng.permutation(np.flatnonzero(overlap < _MISS))
            negatives.append(_describe(table, self._windows[misses[:_NEGATIVES_A_SCENE]]))
            unused.append(misses[_NEGATIVES_A_SCENE:])
        for done in range(self._rounds + 1):
            rows, count = np.vstack([*positives, *negatives]), sum(map(len, positives))
            self._classifier.fit(rows, np.arange(len(rows)) < count)
            for index, table in enumerate(tables if done < self._rounds else ()):
                described = _describe(table, self._windows[unused[index]])
                scores = self._classifier.decision_function(described)
                worst = np.argsort(-scores)[: min((scores > 0).sum(), _NEGATIVES_A_SCENE)]
                negatives.append(described[worst])
                unused[index] = np.delete(unused[index], worst)
        return self

    def windows(self, before: np.ndarray, frame: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The best of those that are taken for the athlete, and their scores."""
        described = _describe(_summed_channels(before, frame), self._windows)
        scores = self._classifier.decision_function(described)
        best = np.argsort(-scores)[: min((scores > 0).sum(), _MOST_CLUSTERED)]
        return self._windows[best], scores[best]

    def detect(self, before: np.ndarray, frame: np.ndarray) -> np.ndarray:
        """Boxes (N, 4), the likeliest first: one for each cluster of overlapping windows."""
        boxes, scores = self.windows(before, frame)
        if not len(boxes):
            return boxes
        apart = (1 - overlaps(boxes[:, None], boxes)).clip(0)
        cluster = DBSCAN(1 - MATCH, min_samples=1, metric="precomputed").fit_predict(apart)
        members = [cluster == number for number in range(cluster.max() + 1)]
        return np.array(
            [np.average(boxes[m], 0, np.exp(scores[m] - scores[m].max())) for m in members]
        )


def _windows() -> np.ndarray:
    boxes = []
    for height in _HEIGHTS:
        for shape in _SHAPES:
            width = height * shape * SIZE[1] / SIZE[0]
            lefts = np.linspace(0, 1 - width, round(4 * (1 - width) / width) + 1)
            tops = np.linspace(0, 1 - height, round(5 * (1 - height) / height) + 1)
            boxes += [(left, top, left + width, top + height) for left in lefts for top in tops]
    return np.array(boxes)


def _summed_channels(before: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """An integral image of edges by direction, of speed, and of the edges of motion."""
    follow, grey = Flow(), small_grey(frame)
    follow(small_grey(before))
    speed = np.linalg.norm(without_panning(follow(grey)), axis=-1)
    down, across = np.gradient(grey.astype(np.float32))
    bins = np.rint(np.arctan2(down, across) * _BINS / np.pi).astype(int) % _BINS
    edges, rims = np.hypot(down, across), np.hypot(*np.gradient(speed))
    channels = [x[..., None] / (x.mean() + 1e-2) for x in (edges, speed, rims)]
    channels[0] = channels[0] * np.eye(_BINS)[bins]
    return opencv().integral(np.sqrt(np.dstack(channels)).astype(np.float32), sdepth=5)


def _describe(table: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Each channel's mean in a grid over each box and its surround, and the box's place."""
    centres, sides = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]
    columns, rows = (
        np.rint(
            size
            * (
                centres[:, [axis]] + sides[:, [axis]] * (np.arange(-1, cells + 2) / cells - 0.5)
            ).clip(0, 1)
        ).astype(int)
        for axis, (size, cells) in enumerate(zip(SIZE, _CELLS[::-1], strict=True))
    )
    sums = np.diff(np.diff(table[rows[:, :, None], columns[:, None]], axis=1), axis=2)
    areas = np.diff(rows)[:, :, None] * np.diff(columns)[:, None]
    means = (sums / np.maximum(areas, 1)[..., None]).reshape(len(boxes), np.prod(sums.shape[1:]))
    return np.hstack([means, (centres - 0.5) ** 2, sides, sides**2], dtype=np.float32)
