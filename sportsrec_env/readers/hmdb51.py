"""HMDB51 (Kuehne et al., 2011)."""

from collections.abc import Iterator
from pathlib import Path

from sportsrec_env.data import Dataset
from sportsrec_env.errors import reading
from sportsrec_env.formats.table import read_lines
from sportsrec_env.readers.listed import Entry, find, listed_dataset, require
from sportsrec_env.readers.reader import Reader, ReadOptions

_LISTS = "*_test_split1.txt"


def official_entries(folder: Path, protocol: str | None) -> Iterator[Entry]:
    """The lists that HMDB51 and J-HMDB share: a file for each class, 1 to train and 2 to test."""
    ending = f"_test_split{protocol}.txt"
    for path in sorted(folder.glob(f"[!.]*{ending}")):
        label = path.name.removesuffix(ending)
        with reading(path, "a list of videos and splits"):
            for file, mark in (line.rsplit(maxsplit=1) for line in read_lines(path)):
                name = file.removesuffix(".avi")
                if split := {"0": None, "1": "train", "2": "test"}[mark]:
                    yield Entry(label, name, name.rsplit(f"_{label}_", 1)[0], split)


def _read(root: Path, options: ReadOptions) -> Dataset:
    entries = official_entries(require(root, _LISTS).parent, options.protocol)
    return listed_dataset("hmdb51", root, options, entries)


READER = Reader(lambda root: bool(find(root, _LISTS)), _read, ("1", "2", "3"))
