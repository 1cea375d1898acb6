"""Following the athlete among several people, using only the frames so far."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from sportsrec_env.data.layouts import Layout
from sportsrec_env.data.poses import MIN_SCORE, Poses

_FORGET_SECONDS = 0.7
_FURTHEST_JUMP = 2.0  # from where a person was expected, in their sizes
_LEAD_TO_TAKE_OVER = 1.6


@dataclass(eq=False)
class _Track:
    points: np.ndarray  # (J, C), NaN for joints never seen
    time: float
    size: float
    velocity: np.ndarray | float = 0.0
    activity: float = 0.0  # the joints' recent speed, in sizes a second
    had_company: bool = False

    @property
    def prominence(self) -> float:
        return self.size * (1 + min(self.activity, 3) / 2)

    def distance(self, points: np.ndarray, time: float) -> float:
        expected = self.points + self.velocity * (time - self.time)
        gaps = np.linalg.norm(points - expected, axis=1)
        if np.isnan(gaps).all():
            return _FURTHEST_JUMP
        return min(float(np.nanmean(gaps)) / self.size, _FURTHEST_JUMP)

    def move(self, points: np.ndarray, time: float) -> None:
        seconds = max(time - self.time, 1e-3)
        steps = (points - self.points) / seconds
        recency = min(seconds / 0.5, 1)
        self.velocity = (self.velocity + np.nanmedian(steps, axis=0)) / 2
        speed = float(np.nanmedian(np.linalg.norm(steps, axis=1))) / self.size
        self.activity += recency * (speed - self.activity)
        self.size += recency * (_size(points) - self.size)
        self.points, self.time = np.where(np.isnan(points), self.points, points), time


class AthleteTracker:
    """The athlete is whoever is largest and moves most, until another is clearly more so."""

    def __init__(self) -> None:
        self._tracks: list[_Track] = []
        self._athlete: _Track | None = None

    def pick(self, time: float, people: Iterable[np.ndarray]) -> np.ndarray | None:
        """Of `people`, each (J, C + 1) with scores last, the athlete's points, NaN if unknown."""
        found = [
            points for points in map(_sure_points, people) if not np.isnan(points).any(1).all()
        ]
        self._tracks = [track for track in self._tracks if time - track.time <= _FORGET_SECONDS]
        seen = self._match(time, found)
        # Someone alone is the athlete, unless they have been seen in company.
        for track in seen:
            track.had_company |= len(seen) > 1
        if self._athlete not in self._tracks or any(not track.had_company for track in seen):
            self._athlete = None
        if seen:
            rival = max(seen, key=lambda track: track.prominence)
            if (
                not self._athlete
                or rival.prominence > _LEAD_TO_TAKE_OVER * self._athlete.prominence
            ):
                self._athlete = rival
        return seen.get(self._athlete) if self._athlete else None

    def _match(self, time: float, found: list[np.ndarray]) -> dict[_Track, np.ndarray]:
        from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

        costs = [[track.distance(points, time) for track in self._tracks] for points in found]
        pairs = linear_sum_assignment(np.reshape(costs, (len(found), len(self._tracks))))
        matched = {
            person: self._tracks[track]
            for person, track in zip(*pairs, strict=True)
            if costs[person][track] < _FURTHEST_JUMP
        }
        for person, points in enumerate(found):
            if person in matched:
                matched[person].move(points, time)
            else:
                matched[person] = _Track(points, time, _size(points))
                self._tracks.append(matched[person])
        return {track: found[person] for person, track in matched.items()}


def follow_athlete(
    times: Sequence[float] | np.ndarray,
    frames: Sequence[Sequence[np.ndarray] | np.ndarray],
    layout: Layout,
) -> Poses:
    """The athlete's poses, from the people of each frame, who are (J, C + 1) with scores last."""
    axes = next((len(people[0][0]) - 1 for people in frames if len(people)), 2)
    points = np.full((len(frames), len(layout.joints), axes), np.nan, np.float32)
    tracker, crowded = AthleteTracker(), any(len(people) > 1 for people in frames)
    for index, (time, people) in enumerate(zip(times, frames, strict=True)):
        if crowded and (athlete := tracker.pick(time, people)) is not None:
            points[index] = athlete
        elif not crowded and len(people):
            points[index] = _sure_points(people[0])
    return Poses(np.asarray(times, np.float64), points, ~np.isnan(points[..., 0]), layout)


def _sure_points(person: np.ndarray) -> np.ndarray:
    sure = (person[:, -1:] >= MIN_SCORE) & np.isfinite(person).all(1, keepdims=True)
    return np.where(sure, person[:, :-1], np.nan)


def _size(points: np.ndarray) -> float:
    known = points[~np.isnan(points).any(1)]
    return float(np.linalg.norm(np.ptp(known, axis=0))) / 2 + 1e-9
