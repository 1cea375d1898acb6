"""The few frames that sum a clip up, and a contact sheet of them."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps
from scipy import ndimage, signal
from sklearn.cluster import KMeans

from sportsrec_env.data.rhythm import find_period

_CELL, _CAPTION, _COLUMNS = 240, 24, 4
_FOREGROUND = 20  # grey levels from the background


def by_clustering(features: np.ndarray, count: int) -> np.ndarray:
    """Of each of `count` clusters of `features` (T, D), the frame nearest its centre."""
    clusters = KMeans(min(count, len(np.unique(features, axis=0))), n_init=3, random_state=0)
    return np.unique(clusters.fit_transform(features).argmin(0))


def by_autocorrelation(times: np.ndarray, aspects: np.ndarray, count: int) -> np.ndarray:
    """In one period of the silhouette's width over its height, the frames where that turns.

    If those are too few, the longest gaps between them are halved.
    """
    known = np.isfinite(aspects)
    filled = np.interp(times, times[known], aspects[known]) if known.any() else np.zeros(len(times))
    smooth = ndimage.gaussian_filter1d(filled, 1.5)
    period = find_period(times, smooth[:, None])
    cycle = smooth[: np.searchsorted(times, times[0] + period) if period else None]
    turns: dict[int, float] = {}
    for series in (cycle, -cycle):
        peaks, about = signal.find_peaks(series, prominence=0.1 * np.ptp(cycle))
        turns |= dict(zip(peaks, about["prominences"], strict=True))
    chosen = sorted(turns, key=lambda frame: -turns[frame])[:count]
    while len(chosen) < min(count, len(cycle)):
        ends = np.array(sorted([-1, *chosen, len(cycle)]))
        longest = np.diff(ends).argmax()
        chosen.append((ends[longest] + ends[longest + 1]) // 2)
    return np.sort(chosen)


def box_aspects(points: np.ndarray) -> np.ndarray:
    """Width over height of the known joints of packed poses (T, J, C + 1)."""
    unknown = np.broadcast_to(points[..., -1:] == 0, points[..., :2].shape)
    width, height = np.ma.ptp(np.ma.array(points[..., :2], mask=unknown), 1).T
    return (width / height).filled(np.nan)


def silhouette_aspects(greys: np.ndarray) -> np.ndarray:
    """The same of what differs from the median of grey frames (T, H, W), for a still camera."""
    background, aspects = np.median(greys[:: len(greys) // 200 + 1], 0), []
    for grey in greys:
        rows, columns = ndimage.binary_opening(np.abs(grey - background) > _FOREGROUND).nonzero()
        aspects.append((columns.std() + 0.3) / (rows.std() + 0.3) if len(rows) else np.nan)
    return np.array(aspects)


def contact_sheet(pictures: Sequence[Image.Image], times: Sequence[float]) -> Image.Image:
    cells = [ImageOps.contain(picture, (_CELL, _CELL)) for picture in pictures]
    rows = -(-len(cells) // _COLUMNS)
    columns, (width, height) = -(-len(cells) // rows), np.add(cells[0].size, (4, _CAPTION)).tolist()
    sheet = Image.new("RGB", (columns * width, rows * height), "#14181f")
    for index, (cell, time) in enumerate(zip(cells, times, strict=True)):
        left, top = index % columns * width + 2, index // columns * height
        sheet.paste(cell, (left, top + 2))
        middle = left + width / 2, top + height - _CAPTION / 2 + 1
        ImageDraw.Draw(sheet).text(
            middle, f"{time:.2f} s", "white", ImageFont.load_default(14), "mm"
        )
    return sheet
