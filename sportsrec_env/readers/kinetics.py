"""Kinetics (Kay et al., 2017): its lists, and its cuts named `<id>_<start>_<end>`."""

from pathlib import Path

from sportsrec_env.data import Dataset
from sportsrec_env.errors import reading
from sportsrec_env.formats.table import read_table
from sportsrec_env.readers.listed import Entry, find, listed_dataset, require
from sportsrec_env.readers.reader import Reader, ReadOptions


def _entries(path: Path | None, split: str) -> list[Entry]:
    if path is None:
        return []
    table = read_table(path, lambda keys: "youtube_id" in keys, "`youtube_id`")
    columns = table.texts("label"), table.texts("youtube_id")
    with reading(path, "a list of Kinetics clips"):
        return [
            Entry(label, f"{video}_{int(start):06}_{int(end):06}", video, split)
            for label, video, start, end in zip(
                *columns, *table.number_columns("time_start", "time_end"), strict=True
            )
            if label
        ]


def _read(root: Path, options: ReadOptions) -> Dataset:
    train = _entries(require(root, "*train.csv"), "train")
    test = _entries(find(root, "*test.csv"), "test")
    val = _entries(find(root, "*val*.csv"), "val" if test else "test")
    notes = [] if test else ["There are no test labels, so the validation list is the test split."]
    name = f"kinetics-{len({entry.label for entry in train})}"
    return listed_dataset(name, root, options, train + val + test, notes)


def _recognises(root: Path) -> bool:
    if (path := find(root, "*train.csv")) is None:
        return False
    with reading(path, "a table"), path.open("rb") as file:
        return b"youtube_id" in file.read(1024)


READER = Reader(_recognises, _read, ("official",))
