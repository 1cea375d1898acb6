"""Depth maps as pictures, so that any frame encoder can read them."""

import numpy as np
from PIL import Image

SIDE = 224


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
