"""Opening what a bank is related to: an earlier run, and clips that have no labels."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from sportsrec_env.bank import BUILTIN_BANKS, Bank
from sportsrec_env.data import Clip, Dataset
from sportsrec_env.data.splitting import find_leaks, with_splits
from sportsrec_env.errors import SportsRecError, look_up, raise_together
from sportsrec_env.ids import RECOGNISE
from sportsrec_env.readers.media import Media, clips_under
from sportsrec_env.readers.reader import ReadOptions
from sportsrec_env.storage import read_record

Place = str | PathLike[str]


def bank_of(place: Place) -> Bank:
    """A bank, or that of a run."""
    if (run := Path(place, "run.json")).is_file():
        record = read_record(run, "a run")
        builtin = look_up(
            "environment with a bank:", record["settings"].get("env", RECOGNISE), BUILTIN_BANKS
        )
        return Bank(record["bank_path"] or builtin)
    return Bank(place)


def model_to_start_from(place: Place, dataset: Dataset) -> Path:
    """The fitted encoders of a run or a bank, if they have not seen this dataset."""
    earlier = bank_of(place).record["dataset"]
    paths = earlier["source"].get("path"), dataset.source.get("path")
    if (paths[0] == paths[1]) if any(paths) else earlier["name"] == dataset.name:
        raise SportsRecError(
            f"{place}: was fitted on this very dataset, so it would know the held-out clips. "
            "Start from a run on other clips."
        )
    return Path(place, "model")


def unlabelled_clips(clips: Dataset | Place, dataset: Dataset) -> list[Clip]:
    """Those of a dataset, or all under a folder. None may be one that `dataset` holds out."""
    found = list(clips.clips if isinstance(clips, Dataset) else _clips_under(Path(clips)))
    if not found:
        raise SportsRecError(f"{clips}: holds no clips to align with.")
    found = [replace(clip, group=None, split="unlabelled") for clip in found]
    held_out = [clip for clip in with_splits(dataset).clips if clip.split in ("val", "test")]
    leaks = find_leaks(replace(dataset, clips=[*found, *held_out]))
    raise_together(leak for leak in leaks if "(unlabelled)" in leak)
    return found


def _clips_under(folder: Path) -> list[Clip]:
    media = Media(ReadOptions())
    return [Clip(str(path), "", media.streams(path)) for path in clips_under(folder)]
