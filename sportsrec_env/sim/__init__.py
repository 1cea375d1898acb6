"""A seeded simulator of athletes, which makes the clips of the built-in tasks."""

from sportsrec_env.sim.clips import sensed_dataset, simulated_dataset
from sportsrec_env.sim.practice import simulated_sessions

__all__ = ["sensed_dataset", "simulated_dataset", "simulated_sessions"]
