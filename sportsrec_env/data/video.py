"""Video files as streams of upright RGB frames with square pixels."""

import math
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np

from sportsrec_env.data import limits
from sportsrec_env.data.streams import Sample, Stream
from sportsrec_env.data.timing import TOLERANCE, USUAL_FPS
from sportsrec_env.errors import SportsRecError, reading
from sportsrec_env.storage import digest, shared_digest

VIDEO_SUFFIXES = {
    *".3gp .avi .flv .gif .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .ogv .ts .webm .wmv".split()
}
# Before version 19, PyAV refuses metadata that is not UTF-8 unless it is told otherwise.
_ANY_METADATA: dict[str, Any] = (
    {"metadata_errors": "ignore"} if int(av.__version__.partition(".")[0]) < 19 else {}
)
# Seconds before a cut's start. With the last, the file is decoded from its beginning.
_SEEK_LEADS = (0, 1, 4, 16, 64, math.inf)


@dataclass(frozen=True)
class VideoStream(Stream):
    """The frames of a file from `start` to `end` seconds."""

    path: Path
    start: float = 0.0
    end: float | None = None

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.origin, float(self.start), self.end)

    @cached_property
    def origin(self) -> str:
        # Opened first, so that a broken or absurd file is found before any is encoded.
        next(iter(self))
        return shared_digest(self.path)

    def frame_rate(self) -> float:
        with reading(self.path, "a video"), self._open() as container:
            return _nominal_rate(video_track(container, self.path))

    def __iter__(self) -> Iterator[Sample]:
        first = None
        with reading(self.path, "a video"), closing(self._from_before_start()) as samples:
            for time, load in samples:
                if self.end is not None and time > self.end + TOLERANCE:
                    break
                if time >= self.start - TOLERANCE:
                    first = time if first is None else first
                    limits.check_length(self.path, time - first)
                    yield Sample(time - first, load)
        if first is None:
            raise SportsRecError(f"{self.path}: has no frames from {self.start:g} s on.")

    def _from_before_start(self) -> Generator[Sample, None, None]:
        """A seek is rough, and may land past its target, so it is tried from ever further back."""
        for lead in _SEEK_LEADS:
            with self._open() as container:
                track, target = video_track(container, self.path), self.start - lead
                frames = container.decode(track)
                if (first := next(frames, None)) is None:
                    return
                # An MPEG program stream stamps only some frames, and wrongly so after a seek.
                origin = None if container.format.name == "mpeg" else _stamp(first, track)
                if target <= 0 or origin is None or not track.time_base:
                    yield from timed_frames(track, chain([first], frames), self.path)
                    return
                container.seek(int((origin + target) / track.time_base), stream=track)
                frames = container.decode(track)
                if key := _key_frame(track, frames, origin + self.start + TOLERANCE):
                    yield from timed_frames(track, chain([key], frames), self.path, origin)
                    return

    def _open(self) -> av.container.InputContainer:
        limits.check_file_size(self.path, limits.MAX_VIDEO_BYTES)
        # A playlist in a video's clothing must not reach the network.
        container = av.open(
            str(self.path.absolute()),
            container_options={"protocol_whitelist": "file"},
            **_ANY_METADATA,
        )
        if self.end is None and container.duration:
            limits.check_length(self.path, container.duration / av.time_base - self.start)
        return container


def timed_frames(
    track: av.VideoStream,
    frames: Iterable[av.VideoFrame],
    source: object,
    origin: float | None = None,
) -> Iterator[Sample]:
    """A file's or camera's frames, timed from the stamp `origin`, or from the first of them."""
    interval = 1 / _nominal_rate(track)
    pixel_aspect = float(track.sample_aspect_ratio or 1)
    time, mirrored = -interval, None
    for frame in frames:
        # Asked once, as a frame whose side data was read is freed only by the garbage collector.
        mirrored = _is_mirrored(frame) if mirrored is None else mirrored
        if (stamp := _stamp(frame, track)) is None:
            time += interval
        else:
            origin = stamp if origin is None else origin
            # Stamps start afresh where recordings were joined.
            time = stamp - origin if stamp - origin > time else time + interval
        yield Sample(time, partial(_upright_rgb, frame, pixel_aspect, mirrored, source))


def video_track(container: av.container.InputContainer, source: object) -> av.VideoStream:
    if not container.streams.video:
        raise SportsRecError(f"{source}: holds no video track.")
    track = container.streams.video[0]
    limits.check_frame_size(source, track.codec_context.width, track.codec_context.height)
    return track


def _nominal_rate(track: av.VideoStream) -> float:
    return float(track.average_rate or track.guessed_rate or USUAL_FPS)


def _stamp(frame: av.VideoFrame, track: av.VideoStream) -> float | None:
    """AVI stores no presentation times, and FFmpeg's guesses for reordered frames are jumbled."""
    if track.codec_context.has_b_frames and track.container.format.name == "avi":
        return None if frame.dts is None else float(frame.dts * (track.time_base or 0))
    return frame.time


def _key_frame(
    track: av.VideoStream, frames: Iterator[av.VideoFrame], latest: float
) -> av.VideoFrame | None:
    """The first of `frames` that needs no earlier one, if its stamp is no later than `latest`."""
    for frame in frames:
        if (stamp := _stamp(frame, track)) is None or stamp > latest:
            break
        if frame.key_frame:
            return frame
    return None


def _is_mirrored(frame: av.VideoFrame) -> bool:
    """`frame.rotation` tells only the angle of a display matrix, which may also flip."""
    if (data := frame.side_data.get("DISPLAYMATRIX")) is None:
        return False
    a, b, _, c, d, *_ = np.frombuffer(bytes(data), np.int32).tolist()
    return a * d < b * c


def _upright_rgb(
    frame: av.VideoFrame, pixel_aspect: float, mirrored: bool, source: object
) -> np.ndarray:
    width = round(frame.width * pixel_aspect)
    limits.check_frame_size(source, width, frame.height)
    pixels = frame.to_ndarray(format="rgb24", width=width, height=frame.height)
    pixels = pixels[::-1] if mirrored else pixels
    return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))
