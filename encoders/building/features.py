"""Embedding every clip's samples once. Each clip is cached as soon as it is done."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache, partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from sportsrec_encoders.branch import PICTURES, Branch
from sportsrec_encoders.building.workers import ahead, spread
from sportsrec_encoders.identity import feature_key
from sportsrec_encoders.timeline import Timeline
from sportsrec_env.data import Clip, Layout, PoseStream, Sample, Stream
from sportsrec_env.data.timing import seen_samples
from sportsrec_env.errors import SportsRecError, raise_together, reading
from sportsrec_env.progress import progress
from sportsrec_env.storage import atomically, cache_folder, digest

_BATCH_BYTES = 32 * 2**20
_CLIPS_IN_MEMORY, _CLIPS_A_SHARD, _CLIPS_A_GPU_SHARD = 2048, 8, 512


def embed_stream(
    branch: Branch, stream: Stream, step_seconds: float, layout: Layout | None = None
) -> Timeline:
    """A stream's embedded samples. Poses are put into `layout` first."""
    (outcome,) = embed_streams(branch, step_seconds, layout, [stream])
    if isinstance(outcome, SportsRecError):
        raise outcome
    return outcome


def embed_streams(
    branch: Branch, step_seconds: float, layout: Layout | None, streams: Sequence[Stream]
) -> Iterator[Timeline | SportsRecError]:
    """Each stream's timeline, or what is wrong with it. Decoding runs ahead of the encoder."""
    pieces = (
        (index, piece)
        for index, stream in enumerate(streams)
        for piece in _pieces(branch, stream, step_seconds, layout)
    )
    for _, group in groupby(ahead(pieces) if branch.stream in PICTURES else pieces, itemgetter(0)):
        embed, embedded = branch.start(), []
        try:
            for _, piece in group:
                if isinstance(piece, SportsRecError):
                    raise piece
                embedded.append((piece.times, embed(piece.values)))
        except SportsRecError as error:
            yield error
        else:
            yield Timeline(*map(np.concatenate, zip(*embedded, strict=True)))


def _pieces(
    branch: Branch, stream: Stream, step_seconds: float, layout: Layout | None
) -> Iterator[Timeline | SportsRecError]:
    """The raw samples that are to be embedded, in batches."""
    try:
        if isinstance(stream, PoseStream) and layout:
            stream = stream.converted(layout)
        if branch.stream not in PICTURES and hasattr(stream, "arrays"):
            times, values = stream.arrays()
            yield Timeline(np.asarray(times, np.float64), values)
        else:
            yield from _batches(seen_samples(stream, step_seconds))
    except SportsRecError as error:
        yield error


def _batches(samples: Iterator[Sample]) -> Iterator[Timeline]:
    times: list[float] = []
    arrays: list[np.ndarray] = []
    for time, load in samples:
        array = load()
        if arrays and (array.shape != arrays[0].shape or len(arrays) * array.nbytes > _BATCH_BYTES):
            yield Timeline(np.array(times), np.stack(arrays))
            times, arrays = [], []
        times.append(time)
        arrays.append(array)
    yield Timeline(np.array(times), np.stack(arrays))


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
        self.ensure([self.source.example])
        return self._read(self._path(self.source.example)).values.shape[1:]

    def has_stream(self, clip: Clip) -> bool:
        return self.branch.stream in clip.streams

    def is_cached(self, clip: Clip) -> bool:
        return not self.has_stream(clip) or self._path(clip).exists()

    def ensure(self, clips: Sequence[Clip], ray: str | None = None) -> None:
        """Embed those that the cache lacks. Broken ones are reported together, at the end."""
        branch, problems = self.branch, []
        missing = [clip.streams[branch.stream] for clip in clips if not self.is_cached(clip)]
        if not missing:
            return
        work = partial(embed_streams, branch, self.step_seconds, self.source.layout)
        device = str(getattr(branch.encoder, "device", "cpu"))
        shard = _CLIPS_A_GPU_SHARD if device.startswith("cuda") else _CLIPS_A_SHARD
        with progress(f"Encoding with {branch.label}", len(missing)) as advance:
            cluster = ray if branch.stream in PICTURES else None
            for stream, outcome in spread(work, missing, cluster, shard, device):
                if isinstance(outcome, SportsRecError):
                    problems += outcome.problems
                else:
                    self._put(stream, outcome)
                advance(1)
        raise_together(problems)

    def _put(self, stream: Stream, timeline: Timeline) -> None:
        arrays = {name: np.ascontiguousarray(array) for name, array in timeline._asdict().items()}
        with atomically(self._file(stream)) as draft:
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
        return self._file(clip.streams[self.branch.stream])

    def _file(self, stream: Stream) -> Path:
        return self._folder / f"{stream.fingerprint}.safetensors"


def _read_timeline(path: Path) -> Timeline:
    with reading(path, "cached features, which are safe to delete"):
        return Timeline(**load_file(path))
