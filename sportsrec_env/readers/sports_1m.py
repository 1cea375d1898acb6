"""Sports-1M (Karpathy et al., 2014): whole YouTube videos, in files named by their ids."""

from pathlib import Path

from sportsrec_env.data import Dataset
from sportsrec_env.errors import reading
from sportsrec_env.formats.table import read_lines
from sportsrec_env.readers.listed import Entry, find, listed_dataset, require
from sportsrec_env.readers.reader import Reader, ReadOptions


def _read(root: Path, options: ReadOptions) -> Dataset:
    names = read_lines(require(root, "labels.txt"))
    entries, several = [], 0
    for split in ("train", "test"):
        path = require(root, f"{split}_partition.txt")
        with reading(path, "a list of addresses and labels"):
            for address, labels in map(str.split, read_lines(path)):
                video = address.rpartition("=")[2]
                if "," in labels:
                    several += 1
                else:
                    entries.append(Entry(names[int(labels)], video, video, split))
    notes = [f"{several} videos have several labels and are left out."] if several else []
    return listed_dataset("sports-1m", root, options, entries, notes)


READER = Reader(lambda root: bool(find(root, "train_partition.txt")), _read, ("official",))
