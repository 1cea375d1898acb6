"""The bank of a dataset and its encoders: made once, and found again by content."""

from collections.abc import Sequence
from dataclasses import asdict, fields, replace
from os import PathLike
from typing import Any

from filelock import FileLock

from sportsrec_encoders.branch import PICTURES, Branch, EncoderSpec, default_spec, make_branches
from sportsrec_encoders.building.adapting import Adaptation
from sportsrec_encoders.building.features import Source
from sportsrec_encoders.building.settings import BankSettings
from sportsrec_encoders.frames.augment import ALTERATIONS
from sportsrec_encoders.identity import code_key, head_key
from sportsrec_encoders.pose.attach import with_estimated_poses
from sportsrec_encoders.pose.estimator import PoseModel
from sportsrec_env.bank import Bank
from sportsrec_env.data import Dataset
from sportsrec_env.data.recordings import as_recordings
from sportsrec_env.errors import SportsRecError, attempt, look_up, raise_together
from sportsrec_env.ids import SENSE, STREAM
from sportsrec_env.plugins import is_reference
from sportsrec_env.progress import log, tracked
from sportsrec_env.storage import atomically, cache_folder, clear_drafts, digest

READER_OPTIONS = ("format", "protocol", "fps", "layout")


def cached_bank(
    dataset: Dataset | str | PathLike[str] | None = None,
    encoder: EncoderSpec | None = None,
    *,
    pose_model: PoseModel | None = None,
    augment: str | None = None,
    start_from: str | PathLike[str] | None = None,
    extend: str | PathLike[str] | None = None,
    align: Dataset | str | PathLike[str] | None = None,
    ray: str | None = None,
    **options: Any,
) -> Bank:
    """Encode a dataset, unless the cache already holds the result.

    Args:
        dataset: A folder or a `Dataset`. By default, the built-in clips.
        encoder: A spec such as `"swin+stgcn"`, an object with `embed`, or a list of these. By
            default, an encoder for each of the dataset's streams.
        pose_model: The model that estimates poses for videos that come without them.
        augment: Ways to alter the training frames, with commas, such as `"crop,flip"`.
        start_from: A run or a bank of other clips, whose trained heads are fine-tuned.
        extend: A run or a bank, whose clips and classes join the dataset's.
        align: Clips without labels, from the conditions in which the encoders will be used.
        ray: The address of a Ray cluster to embed pictures on, or `local`.
        **options: `format`, `protocol`, `fps` and `layout` for `open_dataset`, and the fields of
            `BankSettings`.
    """
    known = dict.fromkeys([*READER_OPTIONS, *(field.name for field in fields(BankSettings))])
    for name in options:
        look_up("argument", name, known)
    options = {name: value for name, value in options.items() if value is not None}
    reading = {name: options.pop(name) for name in READER_OPTIONS if name in options}
    settings = BankSettings(**options)
    dataset = as_dataset(dataset, reading, settings.env)
    if extend:
        from sportsrec_encoders.building.related import bank_of
        from sportsrec_env.bank.clips import dataset_of
        from sportsrec_env.data.joining import joined

        earlier = bank_of(extend)
        dataset, encoder = joined(dataset_of(earlier), dataset), encoder or _spec_of(earlier)
    endless = settings.env == STREAM

    device, precision = settings.device, settings.precision
    branches = (
        [] if encoder is None else make_branches(encoder, dataset.stream_names, device, precision)
    )
    if encoder is None or any(branch.stream == "pose" for branch in branches):
        dataset = with_estimated_poses(dataset, pose_model, required=encoder is not None)
    usual = default_spec(dataset.stream_names, settings.env)
    branches = branches or make_branches(usual, (), device, precision)
    branches = _for_sensing(branches) if settings.env == SENSE else branches
    episodes = as_recordings(dataset).clips if endless and dataset.clips else dataset.clips

    contents, problems = attempt(
        lambda clip: (
            [clip.id, getattr(clip, "events", clip.label), clip.group, clip.split]
            + [(name, stream.fingerprint) for name, stream in sorted(clip.streams.items())]
        ),
        tracked(episodes, "Reading"),
    )
    raise_together([*dataset.problems, *problems])
    sources = [Source(branch, episodes) for branch in branches]
    adaptation = _adaptation(dataset, settings, augment, start_from, align)
    contents.append([adaptation.name, *adaptation.key])
    path = cache_folder("banks", f"{_key(dataset, contents, sources, settings)}.bank")
    if not path.exists():
        from sportsrec_encoders.building.build import build_bank

        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                clear_drafts(path)
                with atomically(path) as draft:
                    build_bank(draft, dataset, sources, settings, adaptation, ray)
    bank = Bank(path)
    for note in bank.record["notes"]:
        log.warning(note)
    return bank


def _for_sensing(branches: Sequence[Branch]) -> list[Branch]:
    """Pictures are scored one by one, as it is not known which of them will be looked at."""
    dear = [branch for branch in branches if branch.stream in PICTURES]
    if not 0 < len(dear) < len(branches) or any(
        b.follows or b.head not in ("", "glance") for b in dear
    ):
        raise SportsRecError(
            f"{SENSE} needs an encoder of single pictures, with no head named, and one of a "
            f"cheaper stream, as in swin+stgcn. It has {'+'.join(b.label for b in branches)}."
        )
    return [replace(branch, head="glance") if branch in dear else branch for branch in branches]


def _adaptation(
    dataset: Dataset, settings: BankSettings, augment: str | None, start_from: Any, align: Any
) -> Adaptation:
    alterations = [name.strip() for name in augment.split(",")] if augment else []
    for name in alterations:
        look_up("augmentation", name, ALTERATIONS)
    if alterations and "rgb" not in dataset.stream_names:
        raise SportsRecError("`augment` alters frames, and these clips have none. Leave it out.")
    if not (start_from or align):
        return Adaptation(alterations)
    if align and settings.env == STREAM:
        raise SportsRecError(f"`align` takes trimmed clips, and cannot be used with {STREAM}.")
    from sportsrec_encoders.building.related import model_to_start_from, unlabelled_clips

    model = model_to_start_from(start_from, dataset) if start_from else None
    return Adaptation(alterations, model, unlabelled_clips(align, dataset) if align else ())


def _spec_of(bank: Bank) -> str:
    if own := list(filter(is_reference, bank.streams)):
        raise SportsRecError(
            f"{bank.path}: was made with your encoder {own[0]}, and a file never imports code. "
            f"Supply it again: --encoder {'+'.join(bank.streams)}."
        )
    return "+".join(bank.streams)


def as_dataset(
    dataset: Dataset | str | PathLike[str] | None, reading: dict[str, Any], env: str
) -> Dataset:
    if isinstance(dataset, str | PathLike):
        from sportsrec_env.readers import open_dataset

        return open_dataset(dataset, **reading)
    if reading:
        raise SportsRecError(f"{', '.join(reading)}: can only be given with a dataset's folder.")
    if dataset is None:
        from sportsrec_env import sim

        return {SENSE: sim.sensed_dataset, STREAM: sim.simulated_sessions}.get(
            env, sim.simulated_dataset
        )()
    if not isinstance(dataset, Dataset):
        raise SportsRecError(f"A dataset is a folder or a Dataset, not a {type(dataset).__name__}.")
    return dataset


def _key(
    dataset: Dataset, contents: list[Any], sources: Sequence[Source], settings: BankSettings
) -> str:
    task = {
        field.name: getattr(dataset, field.name)
        for field in fields(dataset)
        if field.name != "clips"
    }
    encoders = [(s.branch.label, s.key, head_key(s.branch)) for s in sources]
    return digest(code_key(), repr(task), contents, encoders, repr(asdict(settings)))
