"""Finding a clip's repetitions, and bringing two of them into step."""

from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from sportsrec_agents.coaching.measures import OTHER_SIDE
from sportsrec_env.data.rhythm import find_period

POINTS = 40  # of a repetition, evenly spaced
_SLACK = 8  # points, by which alignment may move a moment
_UNSEEN = 25.0  # degrees, which a measure that only the template has counts as
# A move has begun once an angle changes by so many degrees, or by this share of the most it does.
_STIR, _STIR_SHARE = 8.0, 0.1
_RUN_UP = 0.12  # of a repetition: a move starts slowly, so it began somewhat before that
_RESTING = 0.2  # of the usual motion, below which a cycle is a rest and no repetition


class Repetition(NamedTuple):
    """`times` (POINTS,) in the clip's seconds, and `angles` (POINTS, measures)."""

    times: np.ndarray
    angles: np.ndarray

    def at(self, points: np.ndarray) -> "Repetition":
        return Repetition(self.times[points], self.angles[points])

    def mirrored(self) -> "Repetition":
        return Repetition(self.times, self.angles[:, OTHER_SIDE])


def repetitions(times: np.ndarray, angles: np.ndarray) -> tuple[list[Repetition], float | None]:
    """Those of a clip, and their period in seconds. A clip without a rhythm is one repetition.

    Standing still before and after them is left out, as are cycles that hardly move.
    """
    period = find_period(*_in_motion(times, angles))
    times, angles = _in_motion(times, angles, period)
    ends = [times[0], times[-1]] if period is None else _cycle_ends(times, angles, period)
    spans = (np.linspace(start, end, POINTS) for start, end in pairwise(ends))
    found = [Repetition(t, np.stack([np.interp(t, times, x) for x in angles.T], 1)) for t in spans]
    motions = np.array([_departures(each.angles).max() for each in found])
    found = list(compress(found, motions >= _RESTING * np.percentile(motions, 75)))
    return found, period and float(np.median([np.ptp(each.times) for each in found]))


def _in_motion(
    times: np.ndarray, angles: np.ndarray, period: float | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """From just before the athlete leaves their first pose to just after they reach the last."""
    first, last = (
        t[np.argmax(away >= min(_STIR_SHARE * away.max(), _STIR))]
        for t, away in ((times, _departures(angles)), (times[::-1], _departures(angles[::-1])))
    )
    if last <= first:
        return times, angles
    margin = _RUN_UP * (period or last - first)
    kept = (times >= first - margin) & (times <= last + margin)
    return times[kept], angles[kept]


def _departures(angles: np.ndarray) -> np.ndarray:
    """For each moment, the most degrees by which a measure differs from its first known value."""
    start = angles[np.isfinite(angles).argmax(0), range(angles.shape[1])]
    return np.nan_to_num(np.abs(angles - start)).max(1)


def _cycle_ends(times: np.ndarray, angles: np.ndarray, period: float) -> list[float]:
    """Each is where the first moments come round again, about a period after the one before."""
    span = max(int(np.searchsorted(times, times[0] + period / 4)), 1)
    ends = [times[0]]
    while ends[-1] + 0.85 * period <= times[-1]:
        first, last = np.searchsorted(times, ends[-1] + period * np.array([0.75, 1.3]))
        if not (rows := range(first, min(last, len(times) - span))):
            return [*ends, min(ends[-1] + period, times[-1])]
        gaps = [np.nansum((angles[row : row + span] - angles[:span]) ** 2) for row in rows]
        ends.append(times[rows[int(np.argmin(gaps))]])
    return ends


def distances(angles: np.ndarray, template: np.ndarray) -> np.ndarray:
    """Between poses (..., measures), in degrees. Only what the template has counts."""
    gaps = np.nan_to_num(np.abs(angles - template), nan=_UNSEEN) * np.isfinite(template)
    return gaps.sum(-1) / np.maximum(np.isfinite(template).sum(-1), 1)


def aligned(repetition: Repetition, template: np.ndarray, cyclic: bool) -> tuple[Repetition, float]:
    """The moments that match each of the template's, by dynamic time warping, and their distance.

    A `cyclic` repetition may start anywhere in the move.
    """
    order = np.arange(POINTS)
    if cyclic:
        turns = (order[:, None] + order) % POINTS
        repetition = repetition.at(
            turns[distances(repetition.angles[turns], template).sum(1).argmin()]
        )
    costs = distances(repetition.angles[None], template[:, None])
    costs[np.abs(order[:, None] - order) > _SLACK] = np.inf
    # From one of the template's moments to the next, the repetition moves on by 0, 1 or 2.
    totals, moves = costs[0], []
    for row in costs[1:]:
        ways = np.stack(
            [np.append([np.inf] * by, totals[: POINTS - by]) + abs(by - 1) for by in range(3)]
        )
        totals = row + ways.min(0)
        moves.append(ways.argmin(0))
    path = [int(totals.argmin())]
    for move in reversed(moves):
        path.append(path[-1] - move[path[-1]])
    return repetition.at(np.array(path[::-1])), float(totals.min()) / POINTS
