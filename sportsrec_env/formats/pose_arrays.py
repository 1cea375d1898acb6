"""Poses as plain numbers: NumPy's arrays and NTU RGB+D's skeletons."""

from pathlib import Path

import numpy as np

from sportsrec_env.data import Layout, Poses, get_layout
from sportsrec_env.data.layouts import BLAZEPOSE, NTU
from sportsrec_env.data.limits import check_file_size
from sportsrec_env.data.timing import assumed_fps
from sportsrec_env.data.tracking import follow_athlete
from sportsrec_env.errors import SportsRecError
from sportsrec_env.formats.conventions import mask_placeholders
from sportsrec_env.formats.table import read_lines

_NTU_FPS = 30
_HIGHEST_SCORE = 1.5  # some estimators overshoot 1


def read_numpy(path: Path, fps: float | None, layout: Layout | None) -> Poses:
    """An `.npy` of points, or an `.npz` of `points` and any of `scores`, `times` and `layout`.

    Points are (T, J, C), or (T, people, J, C).
    """
    check_file_size(path)
    content = np.load(path, allow_pickle=False)
    arrays = {"points": content} if isinstance(content, np.ndarray) else dict(content)
    points = arrays["points"].astype(np.float64)
    if points.ndim not in (3, 4) or points.shape[-1] not in (2, 3, 4):
        raise SportsRecError(f"{path}: has shape {points.shape}, and poses are (T, J, 2 to 4).")
    layout = get_layout(str(arrays["layout"])) if "layout" in arrays else layout
    if layout is None or len(layout.joints) != points.shape[-2]:
        raise SportsRecError(
            f"{path}: does not say what its {points.shape[-2]} joints are. Give a --layout that "
            "has so many."
        )
    for name, shape in (("scores", points.shape[:-1]), ("times", points.shape[:1])):
        if name in arrays and arrays[name].shape != shape:
            raise SportsRecError(
                f"{path}: its `{name}` have shape {arrays[name].shape}, and must have {shape}."
            )
    if "scores" in arrays or not _ends_in_scores(path, points):
        scores = arrays.get("scores", np.ones(points.shape[:-1]))
        points = np.concatenate([points, scores[..., None]], -1)
    if layout == BLAZEPOSE:
        points = points[..., [0, 1, -1]]  # its y points down, and its z is a rough guess
    mask_placeholders(points)
    times = arrays["times"] if "times" in arrays else np.arange(len(points)) / assumed_fps(fps)
    return follow_athlete(times, list(points[:, None] if points.ndim == 3 else points), layout)


def read_ntu(path: Path, fps: float | None, layout: Layout | None) -> Poses:
    """Counts of frames, bodies and joints, and a line for each joint that starts with x, y, z."""
    lines = iter(read_lines(path))
    frames = []
    try:
        for _ in range(int(next(lines))):
            people = []
            for _ in range(int(next(lines))):
                next(lines)
                joints = [next(lines).split() for _ in range(int(next(lines)))]
                # The last number is 0 for a joint that is not tracked.
                people.append(np.array([[*joint[:3], joint[11]] for joint in joints], np.float64))
            frames.append(people)
    except StopIteration as error:
        raise ValueError(f"it ends in frame {len(frames) + 1}") from error
    return follow_athlete(np.arange(len(frames)) / (fps or _NTU_FPS), frames, NTU)


def _ends_in_scores(path: Path, points: np.ndarray) -> bool:
    """A third column is a score if it looks like one, beside coordinates that are pixels."""
    if points.shape[-1] != 3:
        return points.shape[-1] == 4
    sizes = np.nan_to_num(points)
    if sizes[..., 2].min(initial=0) < 0 or sizes[..., 2].max(initial=0) > _HIGHEST_SCORE:
        return False
    if np.abs(sizes[..., :2]).max(initial=0) > 10 * _HIGHEST_SCORE or not sizes.any():
        return True
    raise SportsRecError(
        f"{path}: its third column may be z or a score. Save an .npz with `points` and `scores`."
    )
