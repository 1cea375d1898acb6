"""The background: a court, a wall and a sky, drawn without knowing the move."""

from itertools import pairwise

import numpy as np
from PIL import Image, ImageDraw

from sportsrec_env.sim.camera import NEAR, Camera

# The court's colour and that of its surround: hard, clay, grass, wood and mat.
_SURFACES = [
    ((58, 110, 170), (70, 135, 100)),
    ((190, 105, 68), (168, 90, 60)),
    ((88, 150, 72), (70, 128, 62)),
    ((214, 170, 112), (165, 115, 75)),
    ((52, 138, 118), (62, 84, 128)),
]
_SKIES = [
    ((92, 152, 222), (205, 228, 245)),
    ((150, 165, 188), (226, 229, 232)),
    ((98, 118, 185), (248, 208, 172)),
    ((58, 66, 88), (138, 148, 168)),
]
_WALLS = [(36, 78, 66), (38, 58, 104), (112, 120, 132), (124, 62, 60), (182, 178, 168)]
_WALL_RADIUS, _PANELS = 13.0, 48


def draw_court(
    camera: Camera, size: int, rng: np.random.Generator, other_colours: bool = False
) -> Image.Image:
    channels = [1, 2, 0] if other_colours else [0, 1, 2]
    (inner, outer), (zenith, horizon), wall = (
        np.array(choices[rng.integers(len(choices))])[..., channels] * rng.uniform(0.88, 1.08)
        for choices in (_SURFACES, _SKIES, _WALLS)
    )
    height = np.minimum(np.linspace(0, 2.5, size), 1)[:, None, None]
    sky = np.clip(zenith + height * (horizon - zenith), 0, 255).astype(np.uint8)
    image = Image.fromarray(sky).resize((size, size))
    pen = ImageDraw.Draw(image)

    def fill(corners: list[list[float]], colour: np.ndarray) -> None:
        if len(visible := _in_front(camera.view(np.array(corners)))) > 2:
            outline = (size * camera.project(visible)).ravel().tolist()
            pen.polygon(outline, tuple(np.minimum(colour, 255).astype(int).tolist()))

    def floor(x0: float, z0: float, x1: float, z1: float, colour: np.ndarray) -> None:
        fill([[x0, 0, z0], [x1, 0, z0], [x1, 0, z1], [x0, 0, z1]], colour)

    turn = np.linspace(0, 2 * np.pi, _PANELS + 1)
    ring = _WALL_RADIUS * np.stack([np.sin(turn), np.cos(turn)], 1)
    fill([[x, 0, z] for x, z in ring], outer)
    x, z = rng.uniform(-1.5, 1.5, 2)
    for stripe in range(10):
        floor(x - 4, z - 5 + stripe, x + 4, z - 4 + stripe, inner * (1 + 0.04 * (stripe % 2)))
    paint = np.array([238, 238, 232])
    for side in (-4, -3, 0, 3, 4):
        floor(x + side - 0.03, z - 5, x + side + 0.03, z + (5 if side else -2), paint)
    for end in (-5, -2, 2, 5):
        floor(x - 4, z + end - 0.03, x + 4, z + end + 0.03, paint)

    top = rng.uniform(1.0, 2.2)
    for panel, ((x0, z0), (x1, z1)) in enumerate(pairwise(ring)):
        for low, high, shade in ((0, top, 1 - 0.08 * (panel % 2)), (top - 0.12, top, 1.35)):
            fill([[x0, low, z0], [x1, low, z1], [x1, high, z1], [x0, high, z0]], wall * shade)
    return image


def _in_front(corners: np.ndarray) -> np.ndarray:
    """The part of a polygon, in the camera's axes, that is not behind the camera."""
    kept = []
    for here, there in zip(corners, np.roll(corners, -1, 0), strict=True):
        if here[2] >= NEAR:
            kept.append(here)
        if (here[2] >= NEAR) != (there[2] >= NEAR):
            kept.append(here + (there - here) * (NEAR - here[2]) / (there[2] - here[2]))
    return np.array(kept)
