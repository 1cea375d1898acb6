"""Embedding every clip's samples once. Each clip is cached as soon as it is done."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from sportsrec_encoders.branch import Branch
from sportsrec_encoders.identity import feature_key
from sportsrec_encoders.timeline import Timeline
from sportsrec_env.data import Clip, Layout, PoseStream, Sample, Stream
from sportsrec_env.data.timing import seen_samples
from sportsrec_env.errors import SportsRecError, reading
from sportsrec_env.storage import atomically, cache_folder, digest

# Of these dear streams, only the samples that a step sees are embedded. Of the others all are, so
# that training can sample them at other moments.
PICTURES = ("rgb", "depth")
_BATCH_BYTES = 32 * 2**20
_CLIPS_IN_MEMORY = 2048


def embed_stream(
    branch: Branch, stream: Stream, step_seconds: float, layout: Layout | None = None
) -> Timeline:
    """A stream's embedded samples. Poses are put into `layout` first."""
    if isinstance(stream, PoseStream) and layout:
        stream = stream.converted(layout)
    if branch.stream not in PICTURES and hasattr(stream, "arrays"):
        times, values = stream.arrays()
        return Timeline(np.asarray(times, np.float64), branch.embed(values))
    times, features = [], []
    for batch_times, batch in _batches(seen_samples(stream, step_seconds)):
        times += batch_times
        features.append(branch.embed(batch))
    return Timeline(np.array(times), np.concatenate(features))


def _batches(samples: Iterator[Sample]) -> Iterator[tuple[list[float], np.ndarray]]:
    times: list[float] = []
    arrays: list[np.ndarray] = []
    for time, load in samples:
        array = load()
        if arrays and (array.shape != arrays[0].shape or len(arrays) * array.nbytes > _BATCH_BYTES):
            yield times, np.stack(arrays)
            times, arrays = [], []
        times.append(time)
        arrays.append(array)
    yield times, np.stack(arrays)


class Source:
    """What one branch reads in a dataset, going by the first training clip that has its stream."""

    def __init__(self, branch: Branch, clips: Sequence[Clip]) -> None:
        self.branch = branch
        having = [clip for clip in clips if branch.stream in clip.streams]
        if not having:
            streams = ", ".join(sorted({name for clip in clips for name in clip.streams}))
            raise SportsRecError(
                f"The encoder {branch.name} reads {branch.stream}, and the clips have only "
                f"{streams}. Choose another encoder."
            )
        self.example = min(having, key=lambda clip: clip.split in ("val", "test"))
        stream = self.example.streams[branch.stream]
        self.layout = stream.poses().layout if isinstance(stream, PoseStream) else None
        self.sample_shape = next(iter(stream)).load().shape

    @cached_property
    def key(self) -> str:
        joints = self.layout and self.layout.joints
        return digest(feature_key(self.branch, self.sample_shape), joints)


class FeatureStore:
    """One branch's timelines, kept on disk so that memory does not grow with the dataset."""

    def __init__(self, source: Source, step_seconds: float) -> None:
        self.source, self.branch, self.step_seconds = source, source.branch, step_seconds
        pace = step_seconds if self.branch.stream in PICTURES else None
        self._folder = cache_folder("features", digest(source.key, pace))
        self._read = lru_cache(_CLIPS_IN_MEMORY)(_read_timeline)

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """That of one embedded sample."""
        self.ensure(self.source.example)
        return self._read(self._path(self.source.example)).values.shape[1:]

    def has_stream(self, clip: Clip) -> bool:
        return self.branch.stream in clip.streams

    def is_cached(self, clip: Clip) -> bool:
        return not self.has_stream(clip) or self._path(clip).exists()

    def ensure(self, clip: Clip) -> None:
        if not self.is_cached(clip):
            self.put(clip, self.embed(clip))

    def embed(self, clip: Clip) -> Timeline:
        stream = clip.streams[self.branch.stream]
        return embed_stream(self.branch, stream, self.step_seconds, self.source.layout)

    def put(self, clip: Clip, timeline: Timeline) -> None:
        arrays = {name: np.ascontiguousarray(array) for name, array in timeline._asdict().items()}
        with atomically(self._path(clip)) as draft:
            draft.write_bytes(save(arrays))

    def __getitem__(self, clip: Clip) -> Timeline:
        if not self.has_stream(clip):
            return Timeline.absent(self.shape)
        timeline = self._read(self._path(clip))
        if timeline.values.shape[1:] != self.shape:
            raise SportsRecError(
                f"{clip.id}: its {self.branch.stream} gives features of shape "
                f"{timeline.values.shape[1:]}, but {self.source.example.id} gives {self.shape}. "
                "All clips must agree, and poses must be all 2D or all 3D."
            )
        return timeline

    def _path(self, clip: Clip) -> Path:
        return self._folder / f"{clip.streams[self.branch.stream].fingerprint}.safetensors"


def _read_timeline(path: Path) -> Timeline:
    with reading(path, "cached features, which are safe to delete"):
        return Timeline(**load_file(path))
