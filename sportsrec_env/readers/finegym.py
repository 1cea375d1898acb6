"""FineGym (Shao et al., 2020): gymnastic elements, cut out and named as in its lists."""

from pathlib import Path

from sportsrec_env.data import Dataset
from sportsrec_env.errors import reading
from sportsrec_env.formats.table import read_lines
from sportsrec_env.readers.listed import Entry, find, listed_dataset, require
from sportsrec_env.readers.reader import Reader, ReadOptions


def _read(root: Path, options: ReadOptions) -> Dataset:
    categories = require(root, f"{options.protocol}_categories.txt")
    with reading(categories, "a list of categories"):
        fields = [line.split(";", 3) for line in read_lines(categories)]
        names = {int(field[0].partition(":")[2]): field[3].strip() for field in fields}
    entries = []
    for listing, split in (("train", "train"), ("val", "test")):
        # The latest version of the list sorts last.
        pattern = f"{options.protocol}_{listing}_element*.txt"
        path = max(require(root, pattern).parent.glob(pattern))
        with reading(path, "a list of clips and labels"):
            for name, number in map(str.split, read_lines(path)):
                label = f"{int(number):03} {names[int(number)]}"
                entries.append(Entry(label, name, name.rpartition("_E_")[0], split))
    note = "FineGym has no test list, so its validation list is the test split."
    return listed_dataset("finegym", root, options, entries, [note])


READER = Reader(lambda root: bool(find(root, "gym*_categories.txt")), _read, ("gym99", "gym288"))
