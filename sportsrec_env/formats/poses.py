"""Any pose file, by its suffix."""

from collections.abc import Callable
from pathlib import Path

from sportsrec_env.data import Layout, Poses, get_layout
from sportsrec_env.errors import look_up, reading
from sportsrec_env.formats.pose_arrays import read_ntu, read_numpy
from sportsrec_env.formats.pose_json import read_json
from sportsrec_env.formats.pose_tables import read_pose_table, read_trc

_PARSERS: dict[str, Callable[[Path, float | None, Layout | None], Poses]] = {
    ".csv": read_pose_table,
    ".tsv": read_pose_table,
    ".json": read_json,
    ".trc": read_trc,
    ".skeleton": read_ntu,
    ".npy": read_numpy,
    ".npz": read_numpy,
}
POSE_SUFFIXES = set(_PARSERS)


def read_poses(
    path: Path | str, fps: float | None = None, layout: str | Layout | None = None
) -> Poses:
    """The athlete's poses in a file, or in a folder of OpenPose frames.

    `fps` serves files that have no times, and `layout` those that do not name their joints.
    """
    path = Path(path)
    suffix = ".json" if path.is_dir() else path.suffix.lower()
    parse = look_up(f"kind of pose file, {path}:", suffix, _PARSERS)
    with reading(path, "poses"):
        return parse(path, fps, None if layout is None else get_layout(layout))
