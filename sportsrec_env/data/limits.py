"""Limits on input, far above real use, so that an absurd file is refused at once."""

from pathlib import Path

from sportsrec_env.errors import SportsRecError

MAX_FRAME_SIDE = 8192
MAX_CLIP_SECONDS = 12 * 3600
MAX_VIDEO_BYTES = 256 * 2**30
MAX_PARSED_BYTES = 4 * 2**30  # files that are read into memory whole


def check_file_size(path: Path, limit: int = MAX_PARSED_BYTES) -> None:
    if path.stat().st_size > limit:
        raise SportsRecError(f"{path}: is larger than the limit of {limit >> 30} GiB. Split it.")


def check_frame_size(source: object, width: int, height: int) -> None:
    if max(width, height) > MAX_FRAME_SIDE:
        raise SportsRecError(
            f"{source}: frames of {width}×{height} are past the limit of {MAX_FRAME_SIDE} "
            "pixels a side. Scale them down."
        )


def check_length(source: object, seconds: float) -> None:
    if seconds > MAX_CLIP_SECONDS:
        raise SportsRecError(
            f"{source}: lasts {seconds:.0f} s, past the limit of {MAX_CLIP_SECONDS // 3600} hours. "
            "Cut it, or check that its times are in seconds."
        )
