"""Depth maps: as pictures that any frame encoder can read, and as views from three sides."""

from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from sportsrec_encoders.contract import Signature

if TYPE_CHECKING:
    from sportsrec_encoders.heads.head import Head

SIDE = 224
_CELLS = (20, 14, 10)
# Down and across, in roots of the body's area, and away, as a share of its distance.
_LOW, _HIGH = np.array([-1.5, -1.1, -0.22]), np.array([1.3, 1.1, 0.12])


def depth_picture(depth: np.ndarray) -> np.ndarray:
    """(H, W), 0 where unknown → uint8 (224, 224, 3): slope across, slope down and nearness.

    The picture is a square around what was measured. It does not depend on the unit of depth.
    """
    rows, columns = np.flatnonzero(depth.any(1)), np.flatnonzero(depth.any(0))
    if len(rows) < 2 or len(columns) < 2:
        return np.zeros((SIDE, SIDE, 3), np.uint8)
    depth = depth[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1].astype(np.float32)
    known = depth > 0
    relative = np.where(known, depth / np.median(depth[known]) - 1, np.nan)
    down, across = np.nan_to_num(np.gradient(relative))
    # A body's slopes are about 0.5% of its distance a pixel, and an arm reaches about 15% nearer.
    channels = np.tanh(np.stack([across / 0.005, down / 0.005, -relative / 0.1], -1))
    pixels = np.nan_to_num(128 + 127 * channels) * known[..., None]

    height, width = known.shape
    side = max(height, width)
    square = Image.new("RGB", (side, side))
    square.paste(Image.fromarray(pixels.astype(np.uint8)), ((side - width) // 2, side - height))
    return np.asarray(square.resize((SIDE, SIDE), Image.Resampling.BILINEAR))


class DepthViews:
    """The body as a cloud of points, seen from the front, the side and above, on a coarse grid.

    It needs no network, and tells motion apart better than a model trained on photographs.
    """

    stream = "depth"

    def embed(self, maps: np.ndarray) -> np.ndarray:
        return np.stack([np.concatenate(views(depth, _CELLS), axis=None) for depth in maps])

    def make_head(self, signature: Signature) -> "Head":
        from sportsrec_encoders.heads.probe import MotionProbe

        return MotionProbe(signature)


def views(depth: np.ndarray, cells: tuple[int, int, int]) -> list[np.ndarray]:
    """The body on a grid: from the front, the same by nearness, from the side and from above."""
    rows, columns = np.nonzero(depth)
    grid = np.zeros(cells)
    if len(rows):
        points = np.stack([rows, columns, depth[rows, columns]], 1).astype(np.float32)
        # The median and the area hardly move when a limb does.
        centre, side = np.median(points, axis=0), np.sqrt(len(rows))
        places = ((points - centre) / [side, side, centre[2]] - _LOW) / (_HIGH - _LOW)
        inside = np.ravel_multi_index(tuple((places * cells).astype(int).T), cells, mode="clip")
        grid = np.bincount(inside, minlength=grid.size).reshape(cells) / len(rows)
    nearness = grid @ np.linspace(1, 0, cells[2]) ** 2
    return [np.sqrt(x, dtype=np.float32) for x in (grid.sum(2), nearness, grid.sum(1), grid.sum(0))]
