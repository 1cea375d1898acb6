"""Heads: the fitted, causal part of an encoder."""
