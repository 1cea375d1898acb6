"""Dealing clips out to splits and folds, so that no group is on both sides of anything."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from sportsrec_env.data.clip import Clip
from sportsrec_env.data.dataset import Dataset
from sportsrec_env.data.streams import Stream
from sportsrec_env.errors import SportsRecError, raise_together

SHARES = {"train": 0.7, "val": 0.15, "test": 0.15}
# With fewer training groups, held-out ones would be too few to tell agents apart, and missed by
# the encoders. `val` then plays the training clips, out of fold.
GROUPS_TO_SPARE_VALIDATION = 2000


def deal(
    clips: Sequence[Clip], shares: Sequence[float], seed: int = 0, by_group: bool = True
) -> np.ndarray:
    """For each clip, the index of a share. Groups stay whole, and classes are spread evenly."""
    keys = _joined_groups(clips) if by_group else [_content(clip) for clip in clips]
    _, group = np.unique(keys, return_inverse=True)
    _, label = np.unique([clip.label for clip in clips], return_inverse=True)
    portion = 1 / np.bincount(label)[label]
    members = np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group))[:-1])
    members = [members[index] for index in np.random.default_rng(seed).permutation(len(members))]

    filled = np.zeros((len(shares), label.max() + 1))
    dealt = np.empty(len(clips), np.int64)
    for rows in sorted(members, key=lambda rows: -portion[rows].sum()):
        brought = np.bincount(label[rows], portion[rows], filled.shape[1])
        # The share with the least of these classes for its size, and then the emptiest.
        fullness = (filled @ brought + 1e-6 * filled.sum(1)) / shares
        dealt[rows] = share = int(fullness.argmin())
        filled[share] += brought
    return dealt


def with_splits(dataset: Dataset) -> Dataset:
    """Draw whichever splits the dataset lacks, and refuse one that leaks."""
    clips, notes = list(dataset.clips), list(dataset.notes)
    given = {clip.split for clip in clips}
    if None in given and len(given) > 1:
        unsplit = next(clip.id for clip in clips if clip.split is None)
        raise SportsRecError(
            f"{unsplit}: has no split, though others do. Give all or none a split."
        )
    pool = [clip for clip in clips if clip.split in (None, "train")]
    wanted = [name for name in SHARES if name not in given]
    if "test" in given and len({clip.group_or_id for clip in pool}) < GROUPS_TO_SPARE_VALIDATION:
        wanted = []
    if pool and wanted:
        drawn = _draw(pool, [name for name in wanted if name != "train"])
        clips = [replace(clip, split=drawn.get(clip, clip.split)) for clip in clips]
        if all(clip.group is None for clip in pool):
            notes.append(
                "The clips have no groups, so they are split one by one. If several show the same "
                "athlete or come from one video, scores will be too good: give them a `group`."
            )
    dataset = replace(dataset, clips=clips)
    leaks = find_leaks(dataset)
    if leaks and dataset.official:
        notes.append(
            f"The official split is followed, though it shares {len(leaks)} of its athletes, "
            "source videos or files between splits."
        )
    else:
        raise_together(leaks)
    return replace(dataset, notes=notes)


def find_leaks(dataset: Dataset) -> list[str]:
    """Groups, files of equal content and recordings that are in more than one split."""

    def straddling(key_of: Callable[[Clip], str | None]) -> dict[str, str]:
        found: dict[str, dict[str | None, str]] = defaultdict(dict)
        for clip in dataset.clips:
            if (key := key_of(clip)) is not None:
                found[key].setdefault(clip.split, f"{clip.id} ({clip.split})")
        return {key: " and ".join(ids.values()) for key, ids in found.items() if len(ids) > 1}

    leaks = [
        f"Group {group!r} is in more than one split: {ids}. Keep a group to one split."
        for group, ids in straddling(lambda clip: clip.group).items()
    ]
    twins = list(straddling(_content).values())
    leaks += [f"{ids} have the same content. Remove one." for ids in twins]
    cuts = [ids for ids in straddling(_origin).values() if ids not in twins]
    return leaks + [f"{ids} are cuts of one recording. Keep it to one split." for ids in cuts]


def cross_validation_fold(dataset: Dataset, fold: int, folds: int) -> Dataset:
    """All clips dealt by group into `folds` parts, of which number `fold`, from 0, is the test."""
    dealt = deal(dataset.clips, [1.0] * max(folds, 1))
    if folds < 2 or len(set(dealt)) < folds:
        raise SportsRecError(
            f"{dataset.name} cannot be dealt into {folds} folds. Ask for 2 or more, and no more "
            "than it has groups."
        )
    clips = [
        replace(clip, split="test" if part == fold else "train")
        for clip, part in zip(dataset.clips, dealt, strict=True)
    ]
    return replace(dataset, clips=clips, protocol=f"fold {fold + 1} of {folds}", official=False)


def _draw(pool: list[Clip], held_out: list[str]) -> dict[Clip, str]:
    shares = [SHARES[name] for name in held_out]
    split = np.array(["train", *held_out])[deal(pool, [1 - sum(shares), *shares])]
    if "test" in held_out and "test" not in split:
        split[split == "val"] = "test"
    if "test" in held_out and "test" not in split:
        raise SportsRecError(
            "There are too few groups to hold one out for testing. Add clips of another athlete "
            "or video, or give each clip a `split`."
        )
    return dict(zip(pool, split.tolist(), strict=True))


def _pictures_or_all(clip: Clip) -> list[Stream]:
    """Pictures identify a clip where it has them: two videos may both show nobody's pose."""
    return [clip.streams["rgb"]] if "rgb" in clip.streams else list(clip.streams.values())


def _content(clip: Clip) -> str:
    return "+".join(stream.fingerprint for stream in _pictures_or_all(clip))


def _origin(clip: Clip) -> str:
    return "+".join(stream.origin for stream in _pictures_or_all(clip))


def _joined_groups(clips: Sequence[Clip]) -> list[str]:
    """Each clip's group, where groups that share a recording count as one."""
    groups = DisjointSet(clip.group_or_id for clip in clips)
    owners: dict[str, str] = {}
    for clip in clips:
        for key in (_content(clip), _origin(clip)):
            groups.merge(owners.setdefault(key, clip.group_or_id), clip.group_or_id)
    return [groups[clip.group_or_id] for clip in clips]
