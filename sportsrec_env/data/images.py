"""Folders of images as streams of RGB frames."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from sportsrec_env.data import limits
from sportsrec_env.data.streams import Sample, Stream
from sportsrec_env.data.timing import within
from sportsrec_env.errors import SportsRecError, reading
from sportsrec_env.storage import digest, file_digest

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff"}


def list_folder(folder: Path) -> list[Path]:
    """A folder's entries, with `2` before `10`, and without what operating systems leave there."""
    with reading(folder, "a folder"):
        entries = [
            entry
            for entry in folder.iterdir()
            if not entry.name.startswith((".", "__MACOSX"))
            and entry.name.lower() not in ("thumbs.db", "desktop.ini")
        ]
    return sorted(entries, key=lambda entry: re.sub(r"\d+", lambda n: n[0].zfill(20), entry.name))


@dataclass(frozen=True)
class ImageStream(Stream):
    """The images of a folder from `start` to `end` seconds, in the order of their names."""

    folder: Path
    fps: float
    start: float = 0.0
    end: float | None = None

    def _files(self) -> list[Path]:
        files = [f for f in list_folder(self.folder) if f.suffix.lower() in IMAGE_SUFFIXES]
        files = files[within(np.arange(len(files)) / self.fps, self.start, self.end)]
        if not files:
            raise SportsRecError(f"{self.folder}: holds no images from {self.start:g} s on.")
        limits.check_length(self.folder, len(files) / self.fps)
        return files

    @cached_property
    def fingerprint(self) -> str:
        return digest([file_digest(file) for file in self._files()], float(self.fps))

    @cached_property
    def origin(self) -> str:
        if (self.start, self.end) == (0, None):
            return self.fingerprint
        return _whole_folder(self.folder.absolute(), self.fps, self.folder.stat().st_mtime_ns)

    def __iter__(self) -> Iterator[Sample]:
        for index, file in enumerate(self._files()):
            yield Sample(index / self.fps, partial(_read_image, file))


@lru_cache(1024)
def _whole_folder(folder: Path, fps: float, changed: int) -> str:
    return ImageStream(folder, fps).fingerprint


def _read_image(path: Path) -> np.ndarray:
    with reading(path, "an image"), Image.open(path) as image:
        limits.check_frame_size(path, *image.size)
        upright = ImageOps.exif_transpose(image)
        if upright.mode.startswith("I;16"):  # `convert` would clip nearly all of it to white
            upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
        return np.asarray(upright.convert("RGB"))
