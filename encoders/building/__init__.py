"""From a dataset to a bank."""
