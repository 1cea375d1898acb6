"""A seeded simulator of athletes, which makes the clips of the built-in task."""

from sportsrec_env.sim.clips import simulated_dataset

__all__ = ["simulated_dataset"]
