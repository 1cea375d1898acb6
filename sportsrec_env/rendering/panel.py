"""Drawing one step."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from sportsrec_env.data import Layout

STAGE = 360
WIDTH, HEIGHT = 640, STAGE
_LEFT, _RIGHT, _BARS = STAGE + 18, WIDTH - 18, 6
_PAPER, _TROUGH, _INK, _FAINT = "#14181f", "#272e3a", "#f2f4f8", "#939db0"
_BLUE, _AMBER, _GREEN, _RED = "#58a6ff", "#ffc247", "#3fc57a", "#f5655b"


@dataclass(frozen=True)
class Scene:
    """`pose` is (J, C + 1). `answer` is None while waiting, and `truth` if it is not known."""

    class_names: Sequence[str]
    evidence: np.ndarray
    step: int
    horizon: int
    seconds: float
    frame: np.ndarray | None = None
    pose: np.ndarray | None = None
    layout: Layout | None = None
    answer: int | None = None
    truth: int | None = None
    heading: str = "EVIDENCE"
    status: str = "waiting"  # shown while there is no answer


def draw_panel(scene: Scene) -> np.ndarray:
    """uint8 RGB (HEIGHT, WIDTH, 3)."""
    image = Image.new("RGB", (WIDTH, HEIGHT), _PAPER)
    image.paste(draw_stage(scene.frame, scene.pose, scene.layout))
    pen = ImageDraw.Draw(image)
    _draw_evidence(pen, scene)
    _draw_decision(pen, scene)
    return np.array(image)


def draw_stage(
    frame: np.ndarray | None, pose: np.ndarray | None, layout: Layout | None
) -> Image.Image:
    """The frame and the skeleton, or whichever there is."""
    stage = Image.new("RGB", (STAGE, STAGE), "#0b0e13")
    place = None
    if frame is not None:
        picture = ImageOps.contain(_picture(frame), stage.size)
        corner = (STAGE - np.array(picture.size)) // 2
        stage.paste(picture, tuple(corner))
        place = picture.width / frame.shape[1], corner
    if pose is None or layout is None or not (known := pose[:, -1] > 0).any():
        return stage

    is_3d = pose.shape[1] > 3
    points = pose[:, :2] * [1, -1 if is_3d else 1]
    low, high = points[known].min(0), points[known].max(0)
    if place and not is_3d and (high - low).max() > 8:
        points = points * place[0] + place[1]
    else:
        # Not in the frame's pixels, so it stands alone: in the middle, or in a corner of the frame.
        side = STAGE / 3 if place else STAGE
        if place:
            ImageDraw.Draw(stage).rectangle((0, STAGE - side, side, STAGE), _PAPER)
        points = (points - (low + high) / 2) / ((high - low).max() + 1e-9) * 0.8 * side
        points += [side / 2, STAGE - side / 2]

    # Drawn at twice the size, for smooth lines.
    layer = Image.new("RGBA", (2 * STAGE, 2 * STAGE))
    pen, points = ImageDraw.Draw(layer), 2 * points.clip(-STAGE, 2 * STAGE)
    for a, b in layout.bones:
        if known[a] and known[b]:
            colour = _AMBER if layout.joints[b].startswith("right") else "#6fe3ff"
            pen.line([*points[a], *points[b]], colour, 3)
    for point in points[known]:
        pen.circle(tuple(point), 3.5, "white")
    layer = layer.reduce(2)
    stage.paste(layer, mask=layer)
    return stage


def _picture(frame: np.ndarray) -> Image.Image:
    if frame.ndim == 3:
        return Image.fromarray(frame)
    known = frame > 0
    near, far = np.percentile(frame[known], [1, 99]) if known.any() else (0, 1)
    nearness = np.clip((far - frame) / (far - near + 1e-9), 0, 1)
    return Image.fromarray(((60 + 195 * nearness) * known).astype(np.uint8)).convert("RGB")


def _draw_evidence(pen: ImageDraw.ImageDraw, scene: Scene) -> None:
    pen.text((_LEFT, 14), scene.heading, _FAINT, _font(12))
    for row, label in enumerate(np.argsort(-scene.evidence, kind="stable")[:_BARS]):
        top, chance = 38 + 37 * row, float(scene.evidence[label])
        ink = _INK if chance >= 0.05 else _FAINT
        pen.text((_LEFT, top), _fitted(scene.class_names[label], 14, 200), ink, _font(14))
        pen.text((_RIGHT, top), f"{chance:.0%}", ink, _font(14), "ra")
        _bar(pen, top + 20, chance, _BLUE)


def _draw_decision(pen: ImageDraw.ImageDraw, scene: Scene) -> None:
    pen.text((_LEFT, 268), f"STEP {scene.step}", _FAINT, _font(12))
    pen.text((_RIGHT, 268), f"{scene.seconds:.2f} s", _FAINT, _font(12), "ra")
    _bar(pen, 286, (scene.step + 1) / scene.horizon, _FAINT)
    names = [*scene.class_names, "no answer"]
    if scene.answer is None:
        lines, colour = [scene.status], _AMBER
    elif scene.truth in (None, scene.answer):
        lines, colour = [names[scene.answer]], _BLUE if scene.truth is None else _GREEN
    else:
        lines, colour = [names[scene.answer], f"it was {names[scene.truth or 0]}"], _RED
    fill, ink = (None, colour) if scene.answer is None else (colour, _PAPER)
    pen.rounded_rectangle((_LEFT, 304, _RIGHT, 346), 8, fill, colour, 2)
    for row, (line, size) in enumerate(
        zip(lines, (17 if len(lines[0]) < 29 else 12, 12), strict=False)
    ):
        middle = (_LEFT + _RIGHT) / 2, 325 + 18 * row - 7 * (len(lines) - 1)
        pen.text(middle, _fitted(line, size, _RIGHT - _LEFT - 12), ink, _font(size), "mm")


def _bar(pen: ImageDraw.ImageDraw, top: int, share: float, colour: str) -> None:
    pen.rounded_rectangle((_LEFT, top, _RIGHT, top + 6), 3, _TROUGH)
    if (length := share * (_RIGHT - _LEFT)) >= 1:
        pen.rounded_rectangle((_LEFT, top, _LEFT + length, top + 6), 3, colour)


def _fitted(name: str, size: int, width: int) -> str:
    text = " ".join(name.replace("_", " ").split())[:80]
    while _font(size).getlength(text) > width:
        text = text[:-4] + "..."
    return text


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
