"""From a clip's files to its streams."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from sportsrec_env.data import ArrayStream, Poses, PoseStream, Stream
from sportsrec_env.data.images import IMAGE_SUFFIXES, ImageStream, list_folder
from sportsrec_env.data.recordings import cut_poses, cut_times
from sportsrec_env.data.timing import assumed_fps
from sportsrec_env.data.video import VIDEO_SUFFIXES, VideoStream
from sportsrec_env.errors import SportsRecError, reading
from sportsrec_env.formats import POSE_SUFFIXES, read_poses
from sportsrec_env.readers.reader import ReadOptions


def stream_kind(path: Path) -> str | None:
    """The stream that a file or folder holds: `rgb`, `pose`, `signals`, or none that we know."""
    if path.is_dir():
        suffixes = {entry.suffix.lower() for entry in list_folder(path)}
        if suffixes & VIDEO_SUFFIXES - {".gif"}:
            return None
        return "rgb" if suffixes & IMAGE_SUFFIXES else "pose" if _is_openpose(path) else None
    suffix = path.suffix.lower()
    if suffix == ".npy":
        return "signals" if _is_flat(path) else "pose"
    return "rgb" if suffix in VIDEO_SUFFIXES else "pose" if suffix in POSE_SUFFIXES else None


def clip_name(path: Path) -> str:
    """What the files of one clip have in common."""
    return path.name.removesuffix("_json") if path.is_dir() else path.stem


def clips_under(path: Path) -> Iterator[Path]:
    """A clip itself, or all in a folder and below it. What lies beside a video is part of that."""
    if not path.is_dir() or stream_kind(path):
        yield path
        return
    kinds = {entry: stream_kind(entry) for entry in list_folder(path) if entry.name != "clips.csv"}
    filmed = {clip_name(entry) for entry, kind in kinds.items() if kind == "rgb"}
    for entry, kind in kinds.items():
        if kind == "rgb" or ((kind or entry.is_dir()) and clip_name(entry) not in filmed):
            yield from clips_under(entry)


class Media:
    """Opens the clips of one dataset. Each folder is listed once, however many it holds."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._read_poses = lru_cache(2)(read_poses)  # cuts of one file follow each other
        self._by_name = lru_cache(4096)(_entries_by_name)

    def __reduce__(self) -> tuple[type, tuple[ReadOptions]]:
        return Media, (self._options,)

    def companions(self, path: Path) -> dict[str, Path]:
        """The poses and embeddings that lie beside a video under its name."""
        found: dict[str, Path] = {}
        for other in self._by_name(path.parent).get(clip_name(path), ()):
            kind = None if other == path else stream_kind(other)
            if kind and kind != "rgb" and found.setdefault(kind, other) != other:
                raise SportsRecError(
                    f"{path}: both {found[kind].name} and {other.name} lie beside it. Keep one."
                )
        return found

    def streams(
        self,
        path: Path,
        pose: Path | None = None,
        start: float | None = None,
        end: float | None = None,
        fps: float | None = None,
    ) -> dict[str, Stream]:
        """`fps` is the rate of files that carry no times."""
        for file in filter(None, (path, pose)):
            if not file.exists():
                raise SportsRecError(f"{file}: no such file or folder.")
        kind = stream_kind(path)
        if kind is None:
            raise SportsRecError(
                f"{path}: is not a video, a folder of images, a pose file or embeddings."
            )
        given = fps or self._options.fps
        streams: dict[str, Stream] = {}
        files = {kind: path}
        rate: Callable[[], float | None] = lambda: given  # noqa: E731
        if kind == "rgb":
            files = {} if pose else self.companions(path)
            if path.is_dir():
                streams["rgb"] = ImageStream(path, assumed_fps(given), start or 0.0, end)
            else:
                streams["rgb"] = video = VideoStream(path, start or 0.0, end)
                rate = rate if given else video.frame_rate
            # The video sets the clock for what comes with it.
            start = start or 0.0
        if pose := pose or files.get("pose"):
            streams["pose"] = PoseStream(partial(self._poses, pose, rate, start, end), pose)
        if signals := files.get("signals"):
            streams["signals"] = ArrayStream(partial(_signals, signals, rate, start, end), signals)
        return streams

    def _poses(
        self, path: Path, rate: Callable[[], float | None], start: float | None, end: float | None
    ) -> Poses:
        return cut_poses(path, self._read_poses(path, rate(), self._options.layout), start, end)


def _signals(
    path: Path, rate: Callable[[], float | None], start: float | None, end: float | None
) -> tuple[np.ndarray, np.ndarray]:
    values = np.load(path, mmap_mode="r", allow_pickle=False)
    rows, times = cut_times(path, np.arange(len(values)) / assumed_fps(rate()), start, end)
    return times, values[rows].astype(np.float32)


def _entries_by_name(folder: Path) -> dict[str, list[Path]]:
    entries: dict[str, list[Path]] = {}
    for entry in list_folder(folder):
        entries.setdefault(clip_name(entry), []).append(entry)
    return entries


def _is_flat(path: Path) -> bool:
    try:
        return bool(np.load(path, mmap_mode="r", allow_pickle=False).ndim == 2)
    except (ValueError, EOFError, OSError):
        return False  # it is reported, with the other broken files, when it is read


def _is_openpose(folder: Path) -> bool:
    """Whether the folder's JSON files are frames of one clip, and not a clip each."""
    for file in list_folder(folder):
        if file.suffix.lower() == ".json":
            with reading(file, "JSON"), file.open("rb") as content:
                return b'"people"' in content.read(200)
    return False
