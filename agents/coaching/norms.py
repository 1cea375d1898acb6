"""What good form is expected to measure, and by how much it may differ from that."""

import numpy as np

from sportsrec_agents.coaching.repetitions import POINTS

# Degrees by which good form is taken to vary at least, and with very few references.
_LEAST_SPREAD, _UNKNOWN_SPREAD = 2.0, 8.0
_TOLERANCE = 2.75  # in spreads
_MOMENT_LENIENCE = 1.6  # a single moment also varies with how well it was aligned


class Norms:
    """Of the references' `profiles` (N, rows, measures), in which NaN is what a clip does not show.

    Good form differs between athletes and cameras, so a clip is held to the references most like
    it. The `room` comes from how far each reference is from what the others expect of it.
    """

    def __init__(self, profiles: np.ndarray) -> None:
        counts = np.isfinite(profiles).sum(0)
        self._profiles = np.ma.masked_invalid(
            np.where(2 * counts >= len(profiles), profiles, np.nan)
        )
        misses = [
            _blend(np.ma.masked_invalid(np.delete(self._profiles.data, index, 0)), own) - own
            for index, own in enumerate(profiles if len(profiles) > 1 else ())
        ]
        known = np.maximum(counts, 1)
        variance = (np.nansum(np.square(misses), 0) + _UNKNOWN_SPREAD**2 / known) / known
        self.room = _TOLERANCE * np.sqrt(variance + _LEAST_SPREAD**2)
        self.room[:POINTS] *= _MOMENT_LENIENCE

    def expected(self, profile: np.ndarray) -> np.ndarray:
        return _blend(self._profiles, profile)


def _blend(references: np.ma.MaskedArray, profile: np.ndarray) -> np.ndarray:
    """Likeness goes by the median difference, which a fault or two hardly move."""
    gaps = np.abs(references - np.ma.masked_invalid(profile)).reshape(len(references), -1)
    weights = (np.ma.median(gaps, 1).filled(90) + 0.5) ** -4
    return np.ma.filled(np.ma.average(references, 0, weights), np.nan)
