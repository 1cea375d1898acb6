"""Stable-Baselines3: the adapter, the presets and their training."""
