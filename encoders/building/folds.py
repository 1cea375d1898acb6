"""Folds for cross-fitting. An encoder remembers its training clips, so their evidence must come
from encoders that never saw them, or agents would learn to trust it too soon."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from sportsrec_env.data import Clip
from sportsrec_env.data.splitting import deal
from sportsrec_env.errors import SportsRecError

# With few groups, leaving out just one at a time keeps the folds nearly as good as the final fit.
_FOLDS, _MOST_SINGLE_GROUP_FOLDS = 4, 6


def assign_folds(
    clips: Sequence[Clip], class_names: Sequence[str], seed: int
) -> tuple[np.ndarray, list[str]]:
    """Each clip's fold, by group, such that every fold trains on every class; and notes."""
    counts = Counter(clip.label for clip in clips)
    if len(class_names) < 2:
        raise SportsRecError(f"There is only one class, {class_names[0]!r}. At least 2 are needed.")
    if scarce := [name for name in class_names if counts[name] < 2]:
        raise SportsRecError(
            f"A class needs at least 2 training clips, and these have fewer: {', '.join(scarce)}. "
            "Add clips, or remove the class."
        )
    groups = len({clip.group_or_id for clip in clips})
    shares = [1.0] * (groups if 1 < groups <= _MOST_SINGLE_GROUP_FOLDS else _FOLDS)
    folds = deal(clips, shares, seed)

    labels = np.array([clip.label for clip in clips])
    confined = [name for name in class_names if len(set(folds[labels == name])) == 1]
    for name in confined:
        rows = np.flatnonzero(labels == name).tolist()
        folds[rows] = deal([clips[row] for row in rows], shares, seed, by_group=False)
        if len(set(folds[rows])) == 1:
            raise SportsRecError(f"All training clips of {name!r} have the same content.")
    note = (
        f"These classes have too few groups and are folded by clip, so their training and "
        f"validation evidence may be too good: {', '.join(confined)}."
    )
    return np.unique(folds, return_inverse=True)[1], [note] if confined else []


def fold_recordings(
    recordings: Sequence[Clip], cuts: Sequence[Clip], folds: np.ndarray
) -> np.ndarray:
    """Each recording's fold, from the `folds` of the clips that are cut from them."""
    by_name = {clip.cut.recording: fold for clip, fold in zip(cuts, folds, strict=True) if clip.cut}
    seen_in: dict[str, set[int]] = {}
    for clip in cuts:
        seen_in.setdefault(clip.label, set()).add(by_name[clip.cut.recording if clip.cut else ""])
    if scarce := [name for name, found in seen_in.items() if len(found) < 2]:
        raise SportsRecError(
            f"A class needs training recordings from at least 2 groups, and these lack them: "
            f"{', '.join(scarce)}. Add recordings, or remove the class."
        )
    return np.unique([by_name[recording.id] for recording in recordings], return_inverse=True)[1]
