"""A `clips.csv`: a row for each clip, with its `path` and `label` and whatever else is known."""

import math
import unicodedata
from collections import Counter
from difflib import get_close_matches
from pathlib import Path

from sportsrec_env.data import Clip, Cut, Dataset
from sportsrec_env.data.images import list_folder
from sportsrec_env.errors import SportsRecError, attempt, look_up
from sportsrec_env.formats.table import check_no_stray_cells, read_table
from sportsrec_env.readers.folders import group_in_name
from sportsrec_env.readers.media import Media
from sportsrec_env.readers.reader import SPLIT_NAMES, Reader, ReadOptions, check_labels

_TEXTS, _NUMBERS = ("path", "label", "group", "split", "pose"), ("start", "end", "fps")


def _find_list(root: Path) -> Path | None:
    if root.is_file():
        return root if root.suffix.lower() in (".csv", ".tsv", ".txt") else None
    return next((file for file in list_folder(root) if file.name.lower() == "clips.csv"), None)


def _read(root: Path, options: ReadOptions) -> Dataset:
    path = _find_list(root) or root / "clips.csv"
    table = read_table(path, lambda keys: {"path", "label"} <= {*keys}, "`path` and `label`")
    check_no_stray_cells(table)
    unknown = [key for key in table.keys if key and key not in _TEXTS + _NUMBERS]
    for key in unknown:
        for meant in set(get_close_matches(key, _TEXTS + _NUMBERS, 1, 0.7)) - set(table.keys):
            raise SportsRecError(f"{path}: has a column {key!r}. If it is {meant!r}, call it so.")
    texts = zip(*map(table.texts, _TEXTS), strict=True)
    numbers = zip(*table.number_columns(*_NUMBERS), strict=True)
    media = Media(options)

    def clip(row: tuple[int, tuple[str, ...], tuple[float, ...]]) -> Clip:
        line, (name, label, group, split, pose), given = row
        start, end, fps = (None if math.isnan(value) else float(value) for value in given)
        try:
            if not name or not label:
                raise SportsRecError("a clip needs both a path and a label.")
            if not 0 <= (start or 0) < (math.inf if end is None else end):
                raise SportsRecError("`start` must be 0 or more seconds, and before `end`.")
            if fps is not None and not 0 < fps < math.inf:
                raise SportsRecError("`fps` must be a positive number.")
            part = look_up("split", split.lower(), SPLIT_NAMES) if split else None
            file, poses = _locate(path.parent, name), _locate(path.parent, pose) if pose else None
            streams = media.streams(file, poses, start, end, fps)
        except SportsRecError as error:
            raise SportsRecError(f"{path}, line {line}: {error}") from error
        name, cut = Path(name.replace("\\", "/")).as_posix(), None
        if end is not None:
            cut = Cut(name, media.streams(file, poses, 0.0, None, fps), start or 0.0, end)
        if start is not None or end is not None:
            name += f"@{start or 0:.10g}-{'' if end is None else end}"
        return Clip(name, label, streams, group or group_in_name(file.stem, label), part, cut)

    clips, problems = attempt(clip, zip(table.lines, texts, numbers, strict=True))
    clips.sort(key=lambda clip: clip.id)
    repeated = [name for name, count in Counter(clip.id for clip in clips).items() if count > 1]
    problems += [f"{path}: lists {name} more than once. Keep one row." for name in repeated]
    notes = [f"These columns of {path.name} are not used: {', '.join(unknown)}."] if unknown else []
    return Dataset(
        path.resolve().parent.name, check_labels(path, clips), notes=notes, problems=problems
    )


def _locate(folder: Path, name: str) -> Path:
    """A path as Windows writes it too, with its accents stored in either way."""
    spellings = (unicodedata.normalize(form, name.replace("\\", "/")) for form in ("NFC", "NFD"))
    composed, decomposed = (folder / spelling for spelling in spellings)
    return decomposed if decomposed.exists() else composed


READER = Reader(lambda root: _find_list(root) is not None, _read)
