"""Datasets that are published as lists of videos, of which a user may have only some."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from sportsrec_env.data import Clip, Dataset
from sportsrec_env.data.video import VIDEO_SUFFIXES
from sportsrec_env.errors import SportsRecError, collect
from sportsrec_env.readers.media import Media
from sportsrec_env.readers.reader import ReadOptions, available


class Entry(NamedTuple):
    """`name` is the video's file name, without its suffix."""

    label: str
    name: str
    group: str
    split: str


def find(root: Path, pattern: str) -> Path | None:
    """A list file, in the folder or up to two levels below it."""
    matches = (path for depth in range(3) for path in sorted(root.glob("*/" * depth + pattern)))
    return next((path for path in matches if not path.name.startswith(".")), None)


def require(root: Path, pattern: str) -> Path:
    if (path := find(root, pattern)) is None:
        raise SportsRecError(f"{root}: holds no {pattern}. Put the dataset's lists in it.")
    return path


def listed_dataset(
    name: str, root: Path, options: ReadOptions, entries: Iterable[Entry], notes: Sequence[str] = ()
) -> Dataset:
    """The listed videos, wherever under `root` they lie."""
    files = sorted(root.glob("[!.]*")) + sorted(root.glob("[!.]*/**/[!.]*"))
    videos = {path.stem: path for path in files if path.suffix.lower() in VIDEO_SUFFIXES}
    media, listed = Media(options), list(dict.fromkeys(entries))

    def clip(entry: Entry) -> Clip:
        streams = media.streams(videos[entry.name])
        return Clip(f"{entry.label}/{entry.name}", entry.label, streams, entry.group, entry.split)

    clips = collect(clip, [entry for entry in listed if entry.name in videos])
    if not clips:
        raise SportsRecError(f"{root}: holds none of the {len(listed)} videos that {name} lists.")
    return available(Dataset(name, clips, official=True, notes=notes), len(listed))
