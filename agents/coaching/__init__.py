"""Feedback on real clips: how an athlete's form differs from that of good examples."""

from sportsrec_agents.coaching.reading import read_athlete
from sportsrec_agents.coaching.review import Coach, Correction, Review

__all__ = ["Coach", "Correction", "Review", "read_athlete"]
