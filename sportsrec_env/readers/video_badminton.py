"""VideoBadminton (Li et al., 2024): a folder for each of 18 strokes, with no official split."""

from dataclasses import replace
from pathlib import Path

from sportsrec_env.data import Dataset
from sportsrec_env.readers.folders import read_folders
from sportsrec_env.readers.reader import Reader, ReadOptions, available

CLIPS = 7822


def _read(root: Path, options: ReadOptions) -> Dataset:
    return available(replace(read_folders(root, options), name="videobadminton"), CLIPS)


READER = Reader(lambda root: any(root.glob("[0-9][0-9]_*/*_dataset_set*")), _read)
