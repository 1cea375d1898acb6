"""From a run to its result."""
