"""Adding one dataset to another."""

from dataclasses import replace

from sportsrec_env.data.dataset import Dataset
from sportsrec_env.data.splitting import with_splits


def joined(old: Dataset, new: Dataset) -> Dataset:
    """The clips of both, each in its split. Old classes keep their numbers."""
    old, new = with_splits(old), with_splits(new)
    learning = (
        "fit" if old.split("fit") and not set(new.class_names) - set(old.class_names) else "train"
    )
    # Heads learn from one split, which must have every class, and agents from `train`.
    clips = [replace(clip, split=learning) if clip.split == "fit" else clip for clip in old.clips]
    for clip in new.clips:
        split = learning if clip.split in ("fit", "train") else clip.split
        clips.append(replace(clip, id=f"{new.name}/{clip.id}", split=split))
    if not (old.split("val") and new.split("val")):
        clips = [replace(clip, split="train") if clip.split == "val" else clip for clip in clips]
    return replace(
        old,
        name=f"{old.name}+{new.name}",
        clips=clips,
        class_names=list(dict.fromkeys([*old.class_names, *new.class_names])),
        official=old.official or new.official,
        notes=list(dict.fromkeys([*old.notes, *new.notes])),
        source={"parts": [dict(old.source), dict(new.source)]},
    )
