"""Frames as another camera might have taken them. All frames of a clip are altered alike."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial

import numpy as np
from PIL import Image, ImageEnhance, ImageOps

from sportsrec_env.data import Sample, Stream
from sportsrec_env.storage import digest

_Rng = np.random.Generator


def _crop(image: Image.Image, rng: _Rng) -> Image.Image:
    left, top, right, bottom = rng.uniform(0, 0.12, 4) * [*image.size, *image.size]
    return image.resize(image.size, box=(left, top, image.width - right, image.height - bottom))


def _scale(image: Image.Image, rng: _Rng) -> Image.Image:
    """About the middle. Shrinking leaves a black border."""
    margin = (1 - np.exp(rng.uniform(-0.25, 0.25))) / 2 * np.array(image.size)
    box = (*margin, *(image.size - margin))
    return image.transform(image.size, Image.Transform.EXTENT, box, Image.Resampling.BILINEAR)


def _flip(image: Image.Image, rng: _Rng) -> Image.Image:
    return ImageOps.mirror(image) if rng.random() < 0.5 else image


def _colour(image: Image.Image, rng: _Rng) -> Image.Image:
    tint = np.eye(3, 4) * rng.uniform(0.7, 1.15, (3, 1))
    return ImageEnhance.Color(image).enhance(rng.uniform(0.4, 1.5)).convert("RGB", tuple(tint.flat))


def _brightness(image: Image.Image, rng: _Rng) -> Image.Image:
    return ImageEnhance.Brightness(image).enhance(rng.uniform(0.35, 1.4))


def _contrast(image: Image.Image, rng: _Rng) -> Image.Image:
    return ImageEnhance.Contrast(image).enhance(rng.uniform(0.35, 1.4))


def _noise(image: Image.Image, rng: _Rng) -> Image.Image:
    grain = rng.uniform(2, 14) * rng.standard_normal((image.height, image.width, 3), np.float32)
    return Image.fromarray(np.clip(np.asarray(image) + grain, 0, 255).astype(np.uint8))


def _background(image: Image.Image, rng: _Rng) -> Image.Image:
    """A still pattern shines through, which needs no mask of the athlete."""
    cells = rng.integers(256, size=(*rng.integers(2, 7, 2), 3), dtype=np.uint8)
    pattern = Image.fromarray(cells).resize(image.size, Image.Resampling.BICUBIC)
    return Image.blend(image, pattern, rng.uniform(0.2, 0.45))


ALTERATIONS: dict[str, Callable[[Image.Image, _Rng], Image.Image]] = {
    "crop": _crop,
    "scale": _scale,
    "flip": _flip,
    "background": _background,
    "colour": _colour,
    "brightness": _brightness,
    "contrast": _contrast,
    "noise": _noise,
}


class AugmentedFrames(Stream):
    """It is the same every time, so that what an encoder makes of it can be cached."""

    def __init__(self, frames: Stream, alterations: Sequence[str]) -> None:
        self._frames, self._names = frames, [name for name in ALTERATIONS if name in alterations]

    @cached_property
    def fingerprint(self) -> str:
        return digest(self._frames.fingerprint, self._names)

    def __iter__(self) -> Iterator[Sample]:
        return (Sample(time, partial(self._altered, load)) for time, load in self._frames)

    def _altered(self, load: Callable[[], np.ndarray]) -> np.ndarray:
        image, rng = Image.fromarray(load()), np.random.default_rng(int(self.fingerprint, 16))
        for name in self._names:
            image = ALTERATIONS[name](image, rng)
        return np.asarray(image)
