"""A folder for each class, optionally under `train/`, `val/` and `test/`."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from sportsrec_env.data import Clip, Dataset
from sportsrec_env.data.images import list_folder
from sportsrec_env.errors import SportsRecError, collect
from sportsrec_env.readers.media import Media, stream_kind
from sportsrec_env.readers.reader import SPLIT_NAMES, Reader, ReadOptions, check_labels

# Names from public datasets that tell a clip's athlete or source video.
_GROUPS_IN_NAMES = (
    r"v_.+_(g\d+)_c\d+",  # UCF101
    r"v_.+_(\d\d)_\d\d",  # UCF11
    r"(.+)_{label}_[a-z]_[cn]m_np\d_.+",  # HMDB51
    r"S\d+C\d+(P\d+)R\d+A\d+.*",  # NTU RGB+D
    r"a\d+_(s\d+)_[te]\d+.*",  # UTD-MHAD and MSRAction3D
    r"(\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d)_dataset_.+",  # VideoBadminton
)


def group_in_name(name: str, label: str) -> str | None:
    patterns = (pattern.replace("{label}", re.escape(label)) for pattern in _GROUPS_IN_NAMES)
    return next((match[1] for pattern in patterns if (match := re.fullmatch(pattern, name))), None)


def read_folders(root: Path, options: ReadOptions) -> Dataset:
    """A folder of clips inside a class's folder is a group, such as an athlete."""
    media = Media(options)
    found: list[tuple[Path, Path, str | None]] = []
    ignored: list[Path] = []
    for folder, split in _class_folders(root):
        entries = dict(_walk(folder))
        videos = [path for path, kind in entries.items() if kind == "rgb"]
        beside = {path for each in collect(media.companions, videos) for path in each.values()}
        found += [(p, folder, split) for p, kind in entries.items() if kind and p not in beside]
        ignored += [path for path, kind in entries.items() if not kind] if entries else [folder]
    ignored += [path for path in list_folder(root) if path.is_file() and stream_kind(path) == "rgb"]

    def clip(entry: tuple[Path, Path, str | None]) -> Clip:
        path, folder, split = entry
        label, (*between, _) = _text(folder.name), path.relative_to(folder).parts
        group = group_in_name(_text(path.stem), label) or (_text(between[0]) if between else None)
        name = _text(path.relative_to(root).as_posix())
        return Clip(name, label, media.streams(path), group, split)

    clips = check_labels(root, collect(clip, found))
    examples = ", ".join(str(path.relative_to(root)) for path in ignored[:3])
    note = f"{len(ignored)} files or folders are no clips of a class and are left out: {examples}"
    notes = [note + (" and more." if len(ignored) > 3 else ".")] if ignored else []
    return Dataset(_text(root.resolve().name), clips, notes=notes)


def _class_folders(root: Path) -> list[tuple[Path, str | None]]:
    folders = [entry for entry in list_folder(root) if entry.is_dir()]
    splits = {folder: SPLIT_NAMES.get(folder.name.lower()) for folder in folders}
    if not {"train", "test"} & set(splits.values()):
        return [(folder, None) for folder in folders]
    for folder in (folder for folder in folders if not splits[folder]):
        raise SportsRecError(
            f"{folder}: lies beside the splits' folders. Move it into one, or away."
        )
    return [(each, splits[top]) for top in folders for each in list_folder(top) if each.is_dir()]


def _walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[tuple[Path, str | None]]:
    if folder.resolve() in above:
        raise SportsRecError(f"{folder}: is a link to a folder that holds it. Remove it.")
    for entry in list_folder(folder):
        kind = stream_kind(entry)
        if kind is None and entry.is_dir():
            yield from _walk(entry, (*above, folder.resolve()))
        else:
            yield entry, kind


def _text(name: str) -> str:
    """The same on every system: macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", name.encode(errors="replace").decode())


READER = Reader(
    lambda root: root.is_dir() and any(map(Path.is_dir, list_folder(root))), read_folders
)
