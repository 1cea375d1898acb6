"""`keyframes`."""

from argparse import Namespace
from pathlib import Path

import numpy as np
from PIL import Image

from sportsrec_benchmarks.cli.options import given
from sportsrec_encoders.frames import keyframes as pick
from sportsrec_env.data import PoseStream, Stream
from sportsrec_env.errors import SportsRecError, look_up
from sportsrec_env.readers.media import Media, clip_name
from sportsrec_env.readers.reader import ReadOptions
from sportsrec_env.rendering.panel import draw_stage
from sportsrec_env.storage import atomically, check_absent

_MOST, _THUMBNAIL = 48, 48


def keyframes(arguments: Namespace) -> None:
    """Poses decide where the clip has them, and else its pictures."""
    out = arguments.out or Path(f"{clip_name(arguments.clip)}-keyframes.png")
    look_up(
        f"kind of picture, {out}:",
        out.suffix.lower(),
        dict.fromkeys([".png", ".jpg", ".jpeg", ".webp"]),
    )
    check_absent(out, arguments.overwrite)
    if not 1 <= arguments.count <= _MOST:
        raise SportsRecError(f"--count must be from 1 to {_MOST}, not {arguments.count}.")
    streams = Media(ReadOptions.checked(**given(arguments, ("fps", "layout")))).streams(
        arguments.clip
    )
    frames, poses = streams.get("rgb"), streams.get("pose")
    if isinstance(poses, PoseStream):
        times, points = poses.arrays()
        features, aspects = _shapes(points), pick.box_aspects(points)
    elif frames:
        times, greys = _thumbnails(frames)
        features, aspects = (
            greys.reshape(len(greys), -1).astype(np.float32),
            pick.silhouette_aspects(greys),
        )
    else:
        raise SportsRecError(f"{arguments.clip}: is neither a video nor a pose file.")
    if arguments.method == "clustering":
        chosen = pick.by_clustering(features, arguments.count)
    else:
        chosen = pick.by_autocorrelation(times, aspects, arguments.count)

    if frames:
        pictures = _frames_at(frames, times[chosen])
    else:
        assert isinstance(poses, PoseStream)
        layout = poses.poses().layout
        pictures = [draw_stage(None, pose, layout) for pose in points[chosen]]
    with atomically(out) as draft:
        pick.contact_sheet(pictures, times[chosen].tolist()).save(draft)
    print(f"{out}: the frames at {', '.join(f'{time:.2f}' for time in times[chosen])} s")


def _shapes(points: np.ndarray) -> np.ndarray:
    """Poses without their place and size."""
    known = points[..., -1:]
    centre = points[..., :-1].sum(1, keepdims=True) / known.sum(1, keepdims=True).clip(1)
    shapes = ((points[..., :-1] - centre) * known).reshape(len(points), -1)
    return shapes / (np.linalg.norm(shapes, axis=1, keepdims=True) + 1e-9)


def _thumbnails(frames: Stream) -> tuple[np.ndarray, np.ndarray]:
    small = [
        (t, Image.fromarray(load()).convert("L").resize((_THUMBNAIL,) * 2)) for t, load in frames
    ]
    return np.array([time for time, _ in small]), np.stack([np.asarray(grey) for _, grey in small])


def _frames_at(frames: Stream, times: np.ndarray) -> list[Image.Image]:
    """For each time, the first frame from then on, or else the last."""
    pictures: list[Image.Image] = []
    for time, load in frames:
        pictures += [
            Image.fromarray(load()) for wanted in times[len(pictures) :] if wanted <= time + 1e-3
        ]
        if len(pictures) == len(times):
            break
    return pictures + [Image.fromarray(load()) for _ in times[len(pictures) :]]
