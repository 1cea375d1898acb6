"""Files and cameras as moments to push."""

import sys
from collections.abc import Callable, Iterator, Mapping
from heapq import merge
from time import monotonic, sleep

import av
import numpy as np

from sportsrec_encoders.streaming import Loaders
from sportsrec_env.data import Sample, Stream
from sportsrec_env.data.timing import TOLERANCE
from sportsrec_env.data.video import timed_frames, video_track
from sportsrec_env.errors import SportsRecError

_POLL_SECONDS, _PATIENCE_SECONDS = 0.002, 10.0


def moments(streams: Mapping[str, Stream]) -> Iterator[tuple[float, Loaders]]:
    """The samples of all streams in order of time, with those of one moment together."""

    def named(name: str) -> Iterator[tuple[Sample, str]]:
        return ((sample, name) for sample in streams[name])

    time = 0.0
    loaders: dict[str, Callable[[], np.ndarray]] = {}
    for sample, name in merge(*map(named, streams), key=lambda item: item[0].time):
        if loaders and sample.time > time + TOLERANCE:
            yield time, loaders
            loaders = {}
        time = time if loaders else float(sample.time)
        loaders[name] = sample.load
    yield time, loaders


class Camera(Stream):
    """The system's camera with this number."""

    def __init__(self, number: int) -> None:
        self._number = number

    @property
    def fingerprint(self) -> str:
        raise SportsRecError("A camera has no fixed content, so it cannot be part of a dataset.")

    def __iter__(self) -> Iterator[Sample]:
        name, number = f"Camera {self._number}", str(self._number)
        device, driver, options = {
            "darwin": (f"{number}:none", "avfoundation", {"framerate": "30"}),
            "win32": (number, "vfwcap", {}),
        }.get(sys.platform, (f"/dev/video{number}", "v4l2", {}))
        try:
            with av.open(device, "r", driver, options) as container:
                track = video_track(container, name)
                yield from timed_frames(track, _as_they_come(container, track), name)
        except (av.FFmpegError, ValueError) as error:
            raise SportsRecError(
                f"{name} cannot be read ({error}). Check that it is connected."
            ) from error


def _as_they_come(
    container: av.container.InputContainer, track: av.VideoStream
) -> Iterator[av.VideoFrame]:
    """Some drivers, such as that of macOS, do not wait for the next frame but say "try again"."""
    since = monotonic()
    while True:
        try:
            for frame in container.decode(track):
                yield frame
                since = monotonic()
            return
        except av.error.BlockingIOError:
            if monotonic() - since > _PATIENCE_SECONDS:
                raise
            sleep(_POLL_SECONDS)
