"""Video files as streams of upright RGB frames with square pixels."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from pathlib import Path

import av
import numpy as np

from sportsrec_env.data import limits
from sportsrec_env.data.streams import Sample, Stream
from sportsrec_env.data.timing import TOLERANCE
from sportsrec_env.errors import SportsRecError, reading
from sportsrec_env.storage import digest, file_digest


@dataclass(frozen=True)
class VideoStream(Stream):
    """The frames of a file from `start` to `end` seconds. `fps` overrides the file's timing."""

    path: Path
    start: float = 0.0
    end: float | None = None
    fps: float | None = None

    @cached_property
    def fingerprint(self) -> str:
        with reading(self.path, "a video"):
            limits.check_file_size(self.path, limits.MAX_VIDEO_BYTES)
        return digest(file_digest(self.path), float(self.start), self.end, self.fps)

    def __iter__(self) -> Iterator[Sample]:
        first = None
        with reading(self.path, "a video"), self._open() as container:
            for time, load in timed_frames(container, self.path, self.start, self.fps):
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
            metadata_errors="ignore",
            options={"protocol_whitelist": "file"},
        )
        if self.end is None and container.duration and not self.fps:
            limits.check_length(self.path, container.duration / av.time_base - self.start)
        return container


def timed_frames(
    container: av.container.InputContainer,
    source: object,
    skip_to: float = 0.0,
    fps: float | None = None,
) -> Iterator[Sample]:
    """Decode a file or camera, timed from its first frame. Frames before `skip_to` may be left out."""
    if not container.streams.video:
        raise SportsRecError(f"{source}: holds no video track.")
    track = container.streams.video[0]
    limits.check_frame_size(source, track.width, track.height)
    interval = 1 / float(fps or track.average_rate or track.guessed_rate or 30)
    pixel_aspect = track.sample_aspect_ratio or Fraction(1)
    frames = container.decode(track)
    origin, time = None, -interval
    while (frame := next(frames, None)) is not None:
        if fps or frame.time is None:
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


def _upright_rgb(frame: av.VideoFrame, pixel_aspect: Fraction, source: object) -> np.ndarray:
    width = round(frame.width * pixel_aspect)
    limits.check_frame_size(source, width, frame.height)
    pixels = frame.to_ndarray(format="rgb24", width=width, height=frame.height)
    return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))
