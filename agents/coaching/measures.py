"""Joint angles, which do not depend on an athlete's size, place or facing."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from sportsrec_env.data import Layout, Poses

_SMOOTHING_SECONDS, _LONGEST_GAP = 0.05, 0.4
_LEAST_SEEN = 0.6  # of a clip's frames, for a measure to be trusted
# A limb that points at a 2D camera looks short, and its angle means little.
_SHORTEST, _NARROWEST = 0.45, 0.4
_SIGNED_REACH = 20, 60  # degrees


class Measure(NamedTuple):
    """The angle at the middle one of three joints, and the words for too little and too much."""

    name: str
    joints: tuple[str, str, str]
    too_low: str
    too_high: str
    swings: bool = False  # it can pass through 0, to the other side


def _both(
    name: str, joints: str, too_low: str, too_high: str, swings: bool = False
) -> list[Measure]:
    def on(side: str) -> Measure:
        a, b, c = (joint.replace("*", f"{side}_") for joint in joints.split())
        return Measure(f"{side} {name}", (a, b, c), too_low, too_high, swings)

    return [on("left"), on("right")]


MEASURES = [
    *_both("elbow", "*shoulder *elbow *wrist", "too bent", "too straight"),
    *_both(
        "upper arm", "*hip *shoulder *elbow", "too close to the body", "too far from the body", True
    ),
    *_both("hip", "*shoulder *hip *knee", "too bent", "too straight"),
    *_both("knee", "*hip *knee *ankle", "too bent", "too straight"),
    *_both("shoulder", "pelvis head *shoulder", "too low", "too high"),
    Measure("trunk", ("above", "pelvis", "neck"), "too upright", "too far from upright", True),
]
# For each measure, its twin on the other side.
OTHER_SIDE = [*(index ^ 1 for index in range(len(MEASURES) - 1)), len(MEASURES) - 1]

_BODY = Layout("measured", tuple(sorted({j for m in MEASURES for j in m.joints} - {"above"})))


def measure(poses: Poses) -> np.ndarray:
    """(T, measures) in degrees, smoothed. NaN where a joint is lost for long, or seldom seen."""
    packed = poses.converted(_BODY).packed().astype(float)
    located = np.where(packed[..., -1:] > 0, packed[..., :-1], np.nan)
    points = dict(zip(_BODY.joints, located.swapaxes(0, 1), strict=True))
    # Seen from the side, the far hip or shoulder is hidden, and the near one stands for the middle.
    for middle, joint in (("pelvis", "hip"), ("neck", "shoulder")):
        for side in ("left", "right"):
            points[middle] = np.where(
                np.isnan(points[middle]), points[f"{side}_{joint}"], points[middle]
            )
    up = np.eye(3)[1] if located.shape[-1] == 3 else -np.eye(2)[1]
    points["above"] = points["pelvis"] + up
    angles = [_angle([points[joint] for joint in each.joints], each.swings) for each in MEASURES]
    measured = np.stack([_cleaned(poses.times, series) for series in angles], 1)
    # From the side, the angle that tells a shoulder's height only tells where the head is.
    width, height = (
        np.linalg.norm(points[a] - points[b], axis=1)
        for a, b in (("left_shoulder", "right_shoulder"), ("neck", "pelvis"))
    )
    if np.mean(width > _NARROWEST * height) < _LEAST_SEEN:
        measured[:, [each.name.endswith("shoulder") for each in MEASURES]] = np.nan
    return measured


def _angle(joints: list[np.ndarray], swings: bool) -> np.ndarray:
    first, vertex, last = joints
    arms = np.stack([first - vertex, last - vertex])
    lengths = np.linalg.norm(arms, axis=-1)
    usual = np.ma.median(np.ma.masked_invalid(lengths), axis=1).filled(np.inf)[:, None]
    lengths[~(lengths > _SHORTEST * usual)] = np.nan
    angle = np.degrees(np.arccos(np.clip((arms[0] * arms[1]).sum(-1) / lengths.prod(0), -1, 1)))
    if not swings or first.shape[1] == 3:
        return angle
    # The side on which it mostly is counts as positive, whichever way the athlete faces.
    sine = (arms[0, :, 0] * arms[1, :, 1] - arms[0, :, 1] * arms[1, :, 0]) / lengths.prod(0)
    beyond = (sine * np.nansum(sine) < 0) & (angle < 90)
    # In a wide swing to both sides, that choice would be luck, so the sign fades out.
    reach = np.percentile(np.where(beyond, angle, 0), 97)
    return np.where(beyond, angle * np.interp(reach, _SIGNED_REACH, [-1, 1]), angle)


def _cleaned(times: np.ndarray, series: np.ndarray) -> np.ndarray:
    seen = np.isfinite(series)
    if seen.mean() < _LEAST_SEEN or len(times) < 2:
        return np.full(len(times), np.nan)
    width = _SMOOTHING_SECONDS / max(np.median(np.diff(times)), 1e-3)
    filled = np.interp(times, times[seen], series[seen])
    # The median takes out an estimator's slips, and the Gaussian its jitter.
    smooth = gaussian_filter1d(median_filter(filled, 2 * round(1.4 * width) + 1), width)
    gaps = np.interp(times, times[seen], np.gradient(times[seen]))
    return np.where(seen | (gaps <= _LONGEST_GAP), smooth, np.nan)
