"""Paints solids over a background, the farthest first, with shading and a shadow."""

import numpy as np
from PIL import Image, ImageDraw

from sportsrec_env.sim.camera import NEAR, Camera
from sportsrec_env.sim.figure import Solid

SUPERSAMPLING = 2

# A capsule is shaded as ever smaller and brighter copies of itself, set off towards the light.
_SHADES = [(1.0, 0.6), (0.88, 0.76), (0.72, 0.89), (0.52, 1.0), (0.28, 1.08)]
_HALF_TURN = np.linspace(-np.pi / 2, np.pi / 2, 8)


class Painter:
    """`background` is `SUPERSAMPLING` times as wide as the frames that come out."""

    def __init__(
        self,
        solids: list[Solid],
        camera: Camera,
        background: Image.Image,
        rng: np.random.Generator,
        dusk: bool = False,
    ) -> None:
        self._camera, self._background = camera, background
        self._shaded_floor = background.point(lambda value: value * 0.68)
        capsules = [capsule for solid in solids for capsule in solid]
        self._members = np.split(np.arange(len(capsules)), np.cumsum([*map(len, solids)])[:-1])
        self._ends = np.stack([np.stack([c.start, c.end], 1) for c in capsules], 1)
        self._radii = np.array([[c.start_radius, c.end_radius] for c in capsules])
        colours = np.array([c.colour for c in capsules]) * rng.uniform(0.9, 1.05)
        self._colours = [
            list(map(tuple, np.minimum(colours * brightness, 255).astype(int).tolist()))
            for _, brightness in _SHADES
        ]
        self._sun = np.array([rng.uniform(-0.5, 0.5), 1, rng.uniform(-0.5, 0.5)])
        towards = camera.axes[:2] @ (self._sun * [3, 1, 3])
        self._light = 0.8 * towards / np.linalg.norm(towards)
        self._dusk = rng.uniform(0.3, 0.6) * rng.uniform([1, 0.8, 0.6], 1.1) if dusk else None

    def paint(self, frame: int) -> np.ndarray:
        """uint8 (H, W, 3)."""
        ends = self._ends[frame]
        image = self._background.copy()
        image.paste(self._shaded_floor, mask=self._shadow(ends))

        centres, radii, depth = self._project(ends)
        pen = ImageDraw.Draw(image)
        layers = [
            _outlines(centres + (1 - size) * radii[..., None] * self._light, size * radii)
            for size, _ in _SHADES
        ]
        thick = (radii.max(1) > 2.5).tolist()
        in_view = [members for members in self._members if depth[members].min() > NEAR]
        for members in sorted(in_view, key=lambda members: -depth[members].mean()):
            for shade, (outlines, colours) in enumerate(zip(layers, self._colours, strict=True)):
                for capsule in members:
                    if thick[capsule]:
                        pen.polygon(outlines[capsule], colours[capsule])
                    elif shade == 2:
                        pen.polygon(layers[0][capsule], colours[capsule])
        pixels = np.asarray(image.reduce(SUPERSAMPLING))
        if self._dusk is None:
            return pixels
        grain = np.random.default_rng(frame).normal(12, 5, pixels.shape)
        return np.clip(pixels * self._dusk + grain, 0, 255).astype(np.uint8)

    def _shadow(self, ends: np.ndarray) -> Image.Image:
        centres, radii, depth = self._project(ends - ends[..., 1:2] * self._sun)
        mask = Image.new("1", self._background.size)
        pen = ImageDraw.Draw(mask)
        for outline, visible in zip(_outlines(centres, radii, 0.4), depth > NEAR, strict=True):
            if visible:
                pen.polygon(outline, 1)
        return mask

    def _project(self, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Centres (N, 2, 2) and radii (N, 2) in pixels, and each capsule's distance."""
        viewed = np.nan_to_num(self._camera.view(ends))
        size = self._background.width
        radii = size * self._camera.focal * self._radii / np.maximum(viewed[..., 2], NEAR)
        return size * self._camera.project(viewed), radii, viewed[..., 2].mean(1)


def _outlines(centres: np.ndarray, radii: np.ndarray, flatten: float = 1.0) -> list[list[float]]:
    """Each capsule as a polygon: half a circle around either end."""
    axis = centres[:, 1] - centres[:, 0]
    heading = np.arctan2(axis[:, 1], axis[:, 0])[:, None, None]
    turn = heading + np.array([[np.pi], [0]]) + _HALF_TURN
    rim = np.stack([np.cos(turn), flatten * np.sin(turn)], -1) * radii[..., None, None]
    return (centres[:, :, None] + rim).reshape(len(centres), -1).tolist()
