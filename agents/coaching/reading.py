"""An athlete's poses from a video or a pose file, and the day on which they were filmed."""

import re
from collections.abc import Iterable
from datetime import date
from os import PathLike
from pathlib import Path

from sportsrec_encoders.pose.attach import with_estimated_poses
from sportsrec_encoders.pose.estimator import PoseModel
from sportsrec_env.data import Clip, Dataset, Layout, Poses, PoseStream
from sportsrec_env.data.streams import check_times
from sportsrec_env.errors import SportsRecError
from sportsrec_env.readers.media import Media, clips_under
from sportsrec_env.readers.reader import ReadOptions


def read_athlete(
    path: str | PathLike[str],
    *,
    fps: float | None = None,
    layout: str | Layout | None = None,
    pose_model: PoseModel | None = None,
) -> Poses:
    """A video's are those of the pose file beside it, or else are estimated."""
    clip = Clip(
        str(path), "", Media(ReadOptions.checked(fps=fps, layout=layout)).streams(Path(path))
    )
    (clip,) = with_estimated_poses(Dataset("", [clip]), pose_model, required=True).clips
    if not isinstance(stream := clip.streams.get("pose"), PoseStream):
        raise SportsRecError(f"{path}: is neither a video nor a pose file.")
    poses = stream.poses()
    check_times(stream.source or path, poses.times, len(poses.points))
    return poses


def reference_files(paths: Iterable[Path]) -> list[Path]:
    """Those named, and the clips in the folders named."""
    found = [file for path in paths for file in clips_under(path)]
    return list({file.resolve(): file for file in found}.values())


def day_of(path: Path) -> date:
    """From its name, as in `serve-2027-03-14.mp4` or `VID_20270314_101500.mp4`."""
    for digits in re.findall(r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?!\d)", path.name):
        try:
            return date(*map(int, digits))
        except ValueError:
            continue
    raise SportsRecError(
        f"{path}: several clips show progress, and need dates in their names, as 2027-03-14."
    )
