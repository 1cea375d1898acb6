"""Video files as streams of upright RGB frames with square pixels."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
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
            return _nominal_rate(_video_track(container, self.path))

    def __iter__(self) -> Iterator[Sample]:
        first = None
        with reading(self.path, "a video"), self._open() as container:
            for time, load in timed_frames(container, self.path, self.start):
                if self.end is not None and time > self.end + TOLERANCE:
                    break
                if time >= self.start - TOLERANCE:
                    first = time if first is None else first
                    limits.check_length(self.path, time - first)
                    yield Sample(time - first, load)
        if first is None:
            raise SportsRecError(f"{self.path}: has no frames from {self.start:g} s on.")

    def _open(self) -> av.container.InputContainer:
        limits.check_file_size(self.path, limits.MAX_VIDEO_BYTES)
        # A playlist in a video's clothing must not reach the network.
        container = av.open(
            str(self.path.absolute()),
            options={"protocol_whitelist": "file"},
            **_ANY_METADATA,
        )
        if self.end is None and container.duration:
            limits.check_length(self.path, container.duration / av.time_base - self.start)
        return container


def timed_frames(
    container: av.container.InputContainer,
    source: object,
    skip_to: float = 0.0,
) -> Iterator[Sample]:
    """Decode a file or camera, timed from its first frame. Some before `skip_to` are left out."""
    track = _video_track(container, source)
    interval = 1 / _nominal_rate(track)
    pixel_aspect = float(track.sample_aspect_ratio or 1)
    frames = container.decode(track)
    origin, time = None, -interval
    while (frame := next(frames, None)) is not None:
        if frame.time is None:
            time += interval
        else:
            if origin is None:
                origin = frame.time
                if skip_to > 0 and track.time_base:
                    container.seek(int((origin + skip_to) / track.time_base), stream=track)
                    frames = container.decode(track)
                    continue
            # AVI stores reordered frames with their stamps out of order.
            time = frame.time - origin if frame.time - origin > time else time + interval
        yield Sample(time, partial(_upright_rgb, frame, pixel_aspect, source))


def _video_track(container: av.container.InputContainer, source: object) -> av.VideoStream:
    if not container.streams.video:
        raise SportsRecError(f"{source}: holds no video track.")
    track = container.streams.video[0]
    limits.check_frame_size(source, track.codec_context.width, track.codec_context.height)
    return track


def _nominal_rate(track: av.VideoStream) -> float:
    return float(track.average_rate or track.guessed_rate or USUAL_FPS)


def _upright_rgb(frame: av.VideoFrame, pixel_aspect: float, source: object) -> np.ndarray:
    width = round(frame.width * pixel_aspect)
    limits.check_frame_size(source, width, frame.height)
    pixels = frame.to_ndarray(format="rgb24", width=width, height=frame.height)
    return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))
