"""The athlete and the equipment as solids: tapered capsules in groups that are shaded as one."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sportsrec_env.sim.body import BENCH_HEIGHT, Points
from sportsrec_env.sim.moves import Ball, Implement
from sportsrec_env.sim.performance import Performance

Colour = tuple[int, int, int]

_SKINS = [(244, 205, 175), (226, 176, 138), (196, 140, 98), (148, 98, 66), (104, 68, 48)]
_HAIR = [(34, 28, 26), (78, 52, 34), (132, 88, 48), (206, 170, 98), (140, 62, 36)]
_CLOTHES = [
    *[(214, 48, 52), (240, 196, 44), (40, 96, 204), (240, 240, 240), (42, 44, 52)],
    *[(36, 168, 120), (236, 122, 44), (142, 72, 178), (236, 120, 166), (70, 190, 222)],
]
_DARK, _STEEL, _SOCKS = (36, 36, 40), (196, 200, 208), (226, 228, 222)


class Capsule(NamedTuple):
    """Two spheres and all between them. The ends are (T, 3)."""

    start: np.ndarray
    end: np.ndarray
    start_radius: float
    end_radius: float
    colour: Colour


Solid = list[Capsule]


@dataclass(frozen=True)
class Look:
    """Colours, drawn without knowing the move."""

    skin: Colour
    hair: Colour
    shirt: Colour
    shorts: Colour
    shoes: Colour
    equipment: Colour

    @classmethod
    def draw(cls, rng: np.random.Generator) -> "Look":
        palettes = [_SKINS, _HAIR, *[_CLOTHES] * 4]
        return cls(*(palette[rng.integers(len(palette))] for palette in palettes))


def solids(performance: Performance, look: Look, toward_camera: np.ndarray) -> list[Solid]:
    move, points, build = performance.move, performance.points, performance.athlete.build
    found = _athlete(points, look, build.height * build.width)
    if move.implement:
        found += _implement(move.implement, points, look.equipment)
    if move.ball:
        found += _ball(move.ball, points["ball"], toward_camera)
    if move.bench:
        found += _bench(len(points["pelvis"]), look.equipment)
    return found


def _athlete(points: Points, look: Look, girth: float) -> list[Solid]:
    def limb(
        start: str, end: str, radii: tuple[float, float], colour: Colour, share: float = 1.0
    ) -> Capsule:
        a, b = points[start], points[end]
        return Capsule(a, a + share * (b - a), girth * radii[0], girth * radii[1], colour)

    head, face = points["head"], points["nose"] - points["head"]
    crown = head + 0.2 * (head - points["neck"]) - 0.22 * face
    chin = head - 0.25 * (head - points["neck"]) + 0.25 * face
    trunk = [limb("left_hip", "right_hip", (0.095, 0.095), look.shorts)]
    trunk += [limb("spine", "pelvis", (0.125, 0.128), look.shirt, 0.6)]
    trunk += [limb("left_shoulder", "right_shoulder", (0.066, 0.066), look.shirt)]
    found = [trunk, [limb("neck", "head", (0.046, 0.044), look.skin, 0.5)]]
    found += [[Capsule(crown, crown, 0.102, 0.102, look.hair)]]
    found += [[Capsule(head + 0.12 * face, chin, 0.088, 0.07, look.skin)]]
    for side in ("left", "right"):
        shoulder, elbow, wrist, hip, knee, ankle, foot, eye = (
            f"{side}_{joint}" for joint in "shoulder elbow wrist hip knee ankle foot eye".split()
        )
        breast = 0.5 * points[shoulder] + 0.25 * (points["neck"] + points["spine"])
        trunk.append(Capsule(points["spine"], breast, 0.122 * girth, 0.102 * girth, look.shirt))
        found += [
            [
                limb(shoulder, elbow, (0.052, 0.041), look.skin),
                limb(shoulder, elbow, (0.064, 0.056), look.shirt, 0.38),
            ],
            [
                limb(elbow, wrist, (0.042, 0.029), look.skin),
                limb(wrist, elbow, (0.036, 0.04), look.skin, -0.2),
            ],
            [
                limb(hip, knee, (0.082, 0.057), look.skin),
                limb(hip, knee, (0.094, 0.08), look.shorts, 0.5),
            ],
            [
                limb(knee, ankle, (0.057, 0.036), look.skin),
                limb(ankle, knee, (0.039, 0.043), _SOCKS, 0.22),
                limb(ankle, foot, (0.05, 0.038), look.shoes),
            ],
            [Capsule(points[eye], points[eye], 0.012, 0.012, _DARK)],
        ]
    return found


def _implement(implement: Implement, points: Points, colour: Colour) -> list[Solid]:
    def rod(start: tuple[float, float], end: tuple[float, float], r: float, c: Colour) -> Capsule:
        a, b = (
            points["hand"] + x * points["across"] + y * points["along"] for x, y in (start, end)
        )
        return Capsule(a, b, r, r, c)

    length, thickness = implement.length, implement.thickness
    handle = rod((0, 0), (0, 0.2), thickness + 0.007, _DARK)
    if implement.head is None:
        shaft = rod((0, 0), (0, length), thickness, _STEEL)
        return [[shaft, handle, rod((0, length), (0.08, length + 0.02), 0.032, _DARK)]]

    half_width, half_length = implement.head
    centre = length - half_length
    red, green, blue = implement.strings
    strings = implement.gauge, (red, green, blue)
    parts = [rod((0, 0), (0, centre - half_length), thickness, colour), handle]
    for place in np.linspace(-0.72, 0.72, 5):
        x, y, chord = place * half_width, place * half_length, np.sqrt(1 - place**2)
        reach, span = chord * half_length, chord * half_width
        parts.append(rod((x, centre - reach), (x, centre + reach), *strings))
        parts.append(rod((-span, centre + y), (span, centre + y), *strings))
    turn = np.linspace(0, 2 * np.pi, 13)
    rim = zip(half_width * np.sin(turn), centre + half_length * np.cos(turn), strict=True)
    return [parts + [rod(a, b, thickness, colour) for a, b in pairwise(rim)]]


def _ball(ball: Ball, path: np.ndarray, toward_camera: np.ndarray) -> list[Solid]:
    colour = (ball.colour[0], ball.colour[1], ball.colour[2])
    if ball.skirt:
        trail = -np.nan_to_num(np.gradient(path, axis=0)) + [0, 1e-6, 0]
        trail *= ball.skirt / np.linalg.norm(trail, axis=1, keepdims=True)
        return [[Capsule(path, path + trail, 0.5 * ball.radius, 1.4 * ball.radius, colour)]]

    right = np.cross([0, 1, 0], toward_camera)
    up = np.cross(toward_camera, right)

    def spot(x: float, y: float) -> np.ndarray:
        return path + ball.radius * (x * right + y * up) + 0.01 * toward_camera

    markings = []
    if ball.markings == "patches":
        ring = [(0.72 * np.sin(a), 0.72 * np.cos(a), 0.2) for a in np.arange(5) * 2 * np.pi / 5]
        for x, y, size in [(0, 0, 0.28), *ring]:
            radius = size * ball.radius
            markings.append(Capsule(spot(x, y), spot(x, y), radius, radius, _DARK))
    elif ball.markings == "seams":
        arcs = [
            [(0.7 * s, -0.68), (0.46 * s, -0.25), (0.46 * s, 0.25), (0.7 * s, 0.68)]
            for s in (-1, 1)
        ]
        for seam in ([(0.0, -0.97), (0.0, 0.97)], [(-0.97, 0.0), (0.97, 0.0)], *arcs):
            markings += [
                Capsule(spot(*a), spot(*b), 0.002, 0.002, _DARK) for a, b in pairwise(seam)
            ]
    sphere = [Capsule(path, path, ball.radius, ball.radius, colour)]
    return [sphere, markings] if markings else [sphere]


def _bench(frames: int, colour: Colour) -> list[Solid]:
    def bar(start: list[float], end: list[float], radius: float, paint: Colour) -> Capsule:
        return Capsule(
            np.tile(start, (frames, 1)), np.tile(end, (frames, 1)), radius, radius, paint
        )

    top = BENCH_HEIGHT - 0.07
    found = [[bar([0, top, -0.4], [0, top, 0.15], 0.07, colour)]]
    for z in (-0.35, 0.1):
        post = bar([0, 0.03, z], [0, top - 0.08, z], 0.025, _STEEL)
        found.append([bar([-0.25, 0.02, z], [0.25, 0.02, z], 0.022, _DARK), post])
    return found
