"""Bringing features to a width and a scale that a classifier can take."""

import torch
from torch import Tensor


def spread(rows: Tensor) -> Tensor:
    """Each column's deviation, padded so that a still column's noise is not blown up."""
    deviation = rows.std(0)
    return deviation + 0.1 * deviation.mean() + 1e-12


def standardised(x: Tensor, centre: Tensor, scale: Tensor) -> Tensor:
    """Clamped, so that one wild sample cannot swamp a network."""
    return ((x - centre) / scale).clamp(-6, 6)


def random_projection(inputs: int, outputs: int) -> Tensor:
    return torch.randn(inputs, outputs, generator=torch.Generator().manual_seed(0)) / outputs**0.5


def narrowing(width: int, most: int) -> Tensor | None:
    """A projection for features that are wider than `most`."""
    return random_projection(width, most) if width > most else None


def narrowed(features: Tensor, projection: Tensor | None) -> Tensor:
    """(B, T, ...) → (B, T, D)."""
    return features.flatten(2) if projection is None else features.flatten(2) @ projection
