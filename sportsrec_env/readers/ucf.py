"""UCF101 (Soomro, Zamir and Shah, 2012) and UCF11 (Liu, Luo and Shah, 2009)."""

from dataclasses import replace
from pathlib import Path

from sportsrec_env.data import Dataset
from sportsrec_env.errors import reading
from sportsrec_env.formats.table import read_lines
from sportsrec_env.readers.folders import read_folders
from sportsrec_env.readers.listed import Entry, find, listed_dataset, require
from sportsrec_env.readers.reader import Reader, ReadOptions, available

_UCF11_CLIPS = 1600


def _read_ucf101(root: Path, options: ReadOptions) -> Dataset:
    entries = []
    for split in ("train", "test"):
        path = require(root, f"{split}list0{options.protocol}.txt")
        with reading(path, "a list of videos"):
            for video in (Path(line.split()[0]) for line in read_lines(path)):
                group = video.stem.rpartition("_")[0]
                entries.append(Entry(video.parent.name, video.stem, group, split))
    return listed_dataset("ucf101", root, options, entries)


def _read_ucf11(root: Path, options: ReadOptions) -> Dataset:
    return available(replace(read_folders(root, options), name="ucf11"), _UCF11_CLIPS)


UCF101 = Reader(lambda root: bool(find(root, "trainlist01.txt")), _read_ucf101, ("1", "2", "3"))
UCF11 = Reader(
    lambda root: any(root.glob("*/v_*_[0-9][0-9]/v_*_[0-9][0-9]_[0-9][0-9].*")), _read_ucf11
)
