"""HMDB51 (Kuehne et al., 2011)."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sportsrec_env.errors import reading


class Entry(NamedTuple):
    label: str
    name: str
    group: str
    split: str


def official_entries(folder: Path, protocol: str | None) -> Iterator[Entry]:
    """The lists that HMDB51 and J-HMDB share: a file for each class, 1 to train and 2 to test."""
    ending = f"_test_split{protocol}.txt"
    for path in sorted(folder.glob(f"[!.]*{ending}")):
        label = path.name.removesuffix(ending)
        with reading(path, "a list of videos and splits"):
            for line in filter(str.strip, path.read_text(encoding="utf-8-sig").splitlines()):
                name, mark = line.strip().rsplit(maxsplit=1)
                if split := {"0": None, "1": "train", "2": "test"}[mark]:
                    yield Entry(label, name, name.rsplit(f"_{label}_", 1)[0], split)
