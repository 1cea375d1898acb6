"""Fitted heads are cached, so that a build resumes after a kill, and banks that differ only in
their fusion or in another branch share the work."""

from collections.abc import Callable, Sequence
from typing import Any

from safetensors.torch import load_file, save

from sportsrec_encoders.building.features import FeatureStore
from sportsrec_encoders.heads.head import Head
from sportsrec_encoders.identity import code_key, head_key, is_ours
from sportsrec_env.data import Clip
from sportsrec_env.errors import reading
from sportsrec_env.storage import atomically, cache_folder, digest


def fit_once(
    head: Head, fit: Callable[[], None], store: FeatureStore, clips: Sequence[Clip], *how: Any
) -> None:
    """Call `fit`, unless the cache has what it made of these clips. `how` is all else it needs."""
    # A user's own head may learn more than its `state_dict` holds.
    if not is_ours(head):
        fit()
        return
    branch = store.branch
    lessons = [
        (clip.streams[branch.stream].fingerprint, getattr(clip, "events", clip.label))
        for clip in filter(store.has_stream, clips)
    ]
    encoder = branch.label, store.source.key, head_key(branch), store.step_seconds
    path = cache_folder("heads", f"{digest(code_key(), encoder, lessons, *how)}.safetensors")
    if path.exists():
        with reading(path, "a cached head, which is safe to delete"):
            head.load_state_dict(load_file(path))
        return
    fit()
    with atomically(path) as draft:
        draft.write_bytes(save({key: x.cpu().contiguous() for key, x in head.state_dict().items()}))
