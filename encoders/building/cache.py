"""The bank of a dataset and its encoders: made once, and found again by content."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

from filelock import FileLock

import sportsrec_env.data
from sportsrec_encoders.branch import EncoderSpec, default_spec, make_branches
from sportsrec_encoders.building.features import Source
from sportsrec_encoders.building.settings import BankSettings
from sportsrec_encoders.identity import head_key
from sportsrec_encoders.pose.attach import with_estimated_poses
from sportsrec_encoders.pose.estimator import PoseModel
from sportsrec_env.bank import Bank
from sportsrec_env.data import Dataset
from sportsrec_env.errors import SportsRecError, attempt, look_up, raise_together
from sportsrec_env.progress import log, tracked
from sportsrec_env.storage import atomically, cache_folder, digest

READER_OPTIONS = ("format", "protocol", "fps", "layout")


def cached_bank(
    dataset: Dataset | str | PathLike[str] | None = None,
    encoder: EncoderSpec | None = None,
    *,
    pose_model: PoseModel | None = None,
    **options: Any,
) -> Bank:
    """Encode a dataset, unless the cache already holds the result.

    Args:
        dataset: A folder or a `Dataset`. By default, the built-in clips.
        encoder: A spec such as `"swin+stgcn"`, an object with `embed`, or a list of these. By
            default, an encoder for each of the dataset's streams.
        pose_model: The model that estimates poses for videos that come without them.
        **options: `format`, `protocol`, `fps` and `layout` for `open_dataset`, and the fields of
            `BankSettings`.
    """
    known = dict.fromkeys([*READER_OPTIONS, *(field.name for field in fields(BankSettings))])
    for name in options:
        look_up("argument", name, known)
    options = {name: value for name, value in options.items() if value is not None}
    reading = {name: options.pop(name) for name in READER_OPTIONS if name in options}
    settings = BankSettings(**options)
    dataset = _as_dataset(dataset, reading)

    device, precision = settings.device, settings.precision
    branches = (
        [] if encoder is None else make_branches(encoder, dataset.stream_names, device, precision)
    )
    if encoder is None or any(branch.stream == "pose" for branch in branches):
        dataset = with_estimated_poses(dataset, pose_model, required=encoder is not None)
    branches = branches or make_branches(default_spec(dataset.stream_names), (), device, precision)

    contents, problems = attempt(
        lambda clip: (
            [clip.id, clip.label, clip.group, clip.split]
            + [(name, stream.fingerprint) for name, stream in sorted(clip.streams.items())]
        ),
        tracked(dataset.clips, "Reading"),
    )
    raise_together([*dataset.problems, *problems])
    sources = [Source(branch, dataset.clips) for branch in branches]
    path = cache_folder("banks", f"{_key(dataset, contents, sources, settings)}.bank")
    if not path.exists():
        from sportsrec_encoders.building.build import build_bank

        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                with atomically(path) as draft:
                    build_bank(draft, dataset, sources, settings)
    bank = Bank(path)
    for note in bank.record["notes"]:
        log.warning(note)
    return bank


def _as_dataset(dataset: Dataset | str | PathLike[str] | None, reading: dict[str, Any]) -> Dataset:
    if isinstance(dataset, str | PathLike):
        from sportsrec_env.readers import open_dataset

        return open_dataset(dataset, **reading)
    if reading:
        raise SportsRecError(f"{', '.join(reading)}: can only be given with a dataset's folder.")
    if dataset is None:
        from sportsrec_env.sim import simulated_dataset

        return simulated_dataset()
    if not isinstance(dataset, Dataset):
        raise SportsRecError(f"A dataset is a folder or a Dataset, not a {type(dataset).__name__}.")
    return dataset


def _key(
    dataset: Dataset, contents: list[Any], sources: Sequence[Source], settings: BankSettings
) -> str:
    folders = Path(__file__).parents[1], Path(sportsrec_env.data.__file__).parent
    code = [file.read_bytes() for folder in folders for file in sorted(folder.rglob("*.py"))]
    task = {
        field.name: getattr(dataset, field.name)
        for field in fields(dataset)
        if field.name != "clips"
    }
    encoders = [(s.branch.label, s.key, head_key(s.branch)) for s in sources]
    return digest(
        version("sportsrec"), *code, repr(task), contents, encoders, repr(asdict(settings))
    )
