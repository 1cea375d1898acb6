"""Swims recorded by a smartwatch (Brunner et al., 2019), in a folder for each swimmer."""

from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from sportsrec_env.data import ArrayStream, Dataset
from sportsrec_env.data.recordings import Event, cut_up
from sportsrec_env.errors import SportsRecError
from sportsrec_env.formats.table import read_table
from sportsrec_env.readers.reader import Reader, ReadOptions

CLASSES = ("freestyle", "breaststroke", "backstroke", "butterfly", "turn")  # labels 1 to 5
# The compass, the barometer and the light sensor tell more of the pool than of the stroke.
SENSORS = [f"{sensor}_{axis}" for sensor in ("acc", "gyro") for axis in range(3)]
# Protocol N holds out every fourth swimmer, from the Nth on.
PROTOCOLS = ("1", "2", "3", "4")


def _files(root: Path) -> list[Path]:
    folder = next(root.glob("processed_30hz*"), root)
    return sorted(folder.glob("[0-9]*/[A-Z]*_[0-9]*.csv"))


@lru_cache(2)  # cuts of one file follow each other
def _columns(path: Path, changed: int) -> np.ndarray:
    """(T, 8): seconds, the label and the sensors."""
    keys = ["timestamp", "label", *SENSORS]
    table = read_table(path, lambda found: {*keys} <= {*found}, "`timestamp`, `label` and sensors")
    if not table.rows:
        raise SportsRecError(f"{path}: holds no samples. Replace or remove it.")
    columns = np.stack(table.number_columns(*keys), 1)
    for row, column in np.argwhere(~np.isfinite(columns))[:1]:
        raise SportsRecError(
            f"{path}: line {table.lines[row]} has no number for {keys[column]}. Fill or remove it."
        )
    columns[:, 0] = (columns[:, 0] - columns[0, 0]) / 1e9
    return columns


def _signals(path: Path) -> tuple[np.ndarray, np.ndarray]:
    columns = _columns(path, path.stat().st_mtime_ns)
    return columns[:, 0], columns[:, 2:].astype(np.float32)


def _events(times: np.ndarray, labels: np.ndarray) -> Iterator[Event]:
    for rows in np.split(np.arange(len(times)), np.flatnonzero(np.diff(labels)) + 1):
        if 1 <= (label := labels[rows[0]]) <= len(CLASSES):
            yield Event(CLASSES[int(label) - 1], float(times[rows[0]]), float(times[rows[-1]]))


def _read(root: Path, options: ReadOptions) -> Dataset:
    files = _files(root)
    swimmers = sorted({path.parent.name for path in files}, key=lambda name: name.zfill(9))
    held_out = swimmers[PROTOCOLS.index(str(options.protocol)) :: len(PROTOCOLS)]
    clips, doubtful = [], 0
    for path in files:
        times, labels = _columns(path, path.stat().st_mtime_ns)[:, :2].T
        # It would be neither right nor wrong to name a stroke where the label's meaning is unknown.
        if not np.isin(labels, range(len(CLASSES) + 1)).all():
            doubtful += 1
            continue
        swimmer, signals = path.parent.name, ArrayStream(partial(_signals, path), path)
        split = "test" if swimmer in held_out else "train"
        name = f"{swimmer}/{path.stem}"
        clips += cut_up(name, {"signals": signals}, _events(times, labels), swimmer, split)
    classes = [name for name in CLASSES if any(clip.label == name for clip in clips)]
    notes = [f"{doubtful} swims have undocumented labels, and are left out."] if doubtful else []
    return Dataset("swimming", clips, classes, notes=notes)


def _recognises(root: Path) -> bool:
    return any(b"GYRO_0" in path.read_bytes()[:300] for path in _files(root)[:1])


READER = Reader(_recognises, _read, PROTOCOLS)
