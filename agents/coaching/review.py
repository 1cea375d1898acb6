"""Comparing a clip with good ones. No exercise is known here: the references set the rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sportsrec_agents.coaching.measures import MEASURES, OTHER_SIDE, measure
from sportsrec_agents.coaching.norms import Norms
from sportsrec_agents.coaching.repetitions import POINTS, Repetition, aligned, repetitions
from sportsrec_env.data import Poses
from sportsrec_env.errors import SportsRecError

MOST_CORRECTIONS = 3
_TEMPLATES_TRIED, _MOST_REPETITIONS = 8, 40
_RANGE = POINTS + 2  # a profile's row


class Measured:
    """A clip's angles and repetitions."""

    def __init__(self, poses: Poses) -> None:
        self.poses, self.angles = poses, measure(poses)
        if len(poses.times) < 5 or not np.isfinite(self.angles).any():
            raise SportsRecError(
                "no limb is in view for long enough to be measured. Use another clip."
            )
        self.repetitions, self.period = repetitions(poses.times, self.angles)

    @classmethod
    def of(cls, clip: "Poses | Measured") -> "Measured":
        return clip if isinstance(clip, Measured) else cls(clip)


@dataclass(frozen=True)
class Correction:
    """`degrees` is the clip's less the references'. `severity` is 1 at the edge of good form."""

    text: str
    measure: str
    degrees: float
    seconds: float
    severity: float


@dataclass(frozen=True, eq=False)
class Movement:
    """A clip in step with the template.

    Attributes:
        angles: (T, measures), as measured.
        count: Of its repetitions.
        repetitions: Up to 40 of them, aligned, and with left and right swapped if it is `mirrored`.
        profiles: (repetitions, POINTS + 3, measures): the aligned angles, then each one's lowest
            and highest value and its range.
        moments: The same shape: when those occur.
    """

    poses: Poses
    angles: np.ndarray
    period: float | None
    count: int
    repetitions: list[Repetition]
    mirrored: bool
    profiles: np.ndarray
    moments: np.ndarray

    @cached_property
    def profile(self) -> np.ndarray:
        return np.ma.median(np.ma.masked_invalid(self.profiles), 0).filled(np.nan)


@dataclass(frozen=True, eq=False)
class Review:
    """`severity` is the worst deviation's, whether or not it calls for a correction.

    Good form is the profile `expected`, give or take `room`.
    """

    movement: Movement
    expected: np.ndarray
    room: np.ndarray
    corrections: list[Correction]
    severity: float

    @property
    def per_minute(self) -> float | None:
        """The stroke rate, if the clip has a rhythm."""
        return self.movement.period and 60 / self.movement.period


class Coach:
    """Learns what good form is, and how much it varies, from `references` of one exercise."""

    def __init__(self, references: Sequence[Poses | Measured]) -> None:
        if not references:
            raise SportsRecError("There is no reference. Give at least one clip of good form.")
        clips = [Measured.of(clip) for clip in references]
        self._cyclic = any(clip.period for clip in clips)
        self._template = self._choose_template(clips)
        self.references = [self._follow(clip) for clip in clips]
        self._norms = Norms(np.stack([movement.profile for movement in self.references]))

    def review(self, clip: Poses | Measured) -> Review:
        movement = self._follow(Measured.of(clip))
        expected, room = self._norms.expected(movement.profile), self._norms.room
        if not np.isfinite(movement.profile - expected).any():
            raise SportsRecError(
                "the clip shows none of the joints that the references do. Film it as they were."
            )
        severities = np.nan_to_num((movement.profile - expected) / room)
        worst = np.abs(severities).max(0)
        faulty = [index for index in np.argsort(-worst)[:MOST_CORRECTIONS] if worst[index] > 1]
        corrections = [
            self._correction(movement, expected, index, severities[:, index]) for index in faulty
        ]
        return Review(movement, expected, room, corrections, float(worst.max()))

    def _correction(
        self, movement: Movement, expected: np.ndarray, index: int, severities: np.ndarray
    ) -> Correction:
        row = int(np.abs(severities).argmax())
        gaps = movement.profiles[:, row, index] - expected[row, index]
        typical = np.nanargmin(np.abs(gaps - np.nanmedian(gaps)))
        degrees, seconds = float(np.nanmedian(gaps)), float(movement.moments[typical, row, index])
        what = MEASURES[OTHER_SIDE[index] if movement.mirrored else index]
        if row == _RANGE:
            fault = (
                f"moves {abs(degrees):.0f}° too {'much' if degrees > 0 else 'little'}, most of all"
            )
        else:
            fault = f"{abs(degrees):.0f}° {what.too_high if degrees > 0 else what.too_low}"
        text = f"{what.name} {fault} at {seconds:.1f} s"
        return Correction(
            text, what.name, round(degrees, 1), round(seconds, 2), round(abs(severities[row]), 2)
        )

    def _choose_template(self, clips: Sequence[Measured]) -> np.ndarray:
        """The repetition that the others are most like, of those that show about as much as any."""
        middles = [clip.repetitions[len(clip.repetitions) // 2] for clip in clips]
        seen = np.array([np.isfinite(middle.angles).sum() for middle in middles])
        tried = [middle for middle, n in zip(middles, seen, strict=True) if n >= np.median(seen)]

        def cost(template: Repetition) -> float:
            sides = ((other, other.mirrored()) for other in middles[: 2 * _TEMPLATES_TRIED])
            return sum(
                min(aligned(x, template.angles, self._cyclic)[1] for x in both) for both in sides
            )

        return min(tried[:_TEMPLATES_TRIED], key=cost).angles

    def _follow(self, clip: Measured) -> Movement:
        """A left-hander, or one who faces the other way, is compared side for other side."""
        cyclic, found = self._cyclic or bool(clip.period), clip.repetitions
        some = found[:: len(found) // _MOST_REPETITIONS + 1]
        sides = some, [repetition.mirrored() for repetition in some]
        fits = [
            [aligned(repetition, self._template, cyclic) for repetition in side] for side in sides
        ]
        plain, swapped = (sum(cost for _, cost in fit) for fit in fits)
        mirrored = bool(swapped < 0.95 * plain)
        in_step = [repetition for repetition, _ in fits[mirrored]]
        profiles, moments = zip(*map(self._profile, sides[mirrored], in_step), strict=True)
        shown = clip.poses, clip.angles, clip.period
        return Movement(
            *shown, len(found), in_step, mirrored, np.stack(profiles), np.stack(moments)
        )

    def _profile(self, whole: Repetition, in_step: Repetition) -> tuple[np.ndarray, np.ndarray]:
        angles = np.ma.masked_invalid(whole.angles)
        low, high = angles.min(0).filled(np.nan), angles.max(0).filled(np.nan)
        farthest = np.nan_to_num(np.abs(in_step.angles - self._template)).argmax(0)
        moments = (
            whole.times[angles.argmin(0)],
            whole.times[angles.argmax(0)],
            in_step.times[farthest],
        )
        times = in_step.times[:, None].repeat(len(MEASURES), 1)
        return np.vstack([in_step.angles, low, high, high - low]), np.vstack([times, *moments])
