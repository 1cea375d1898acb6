"""Encoders, and building banks with them. Importing this package does not import torch."""

from sportsrec_encoders.branch import make_branches
from sportsrec_encoders.building.cache import cached_bank
from sportsrec_encoders.contract import Encoder, Signature
from sportsrec_encoders.registry import create_encoder, list_encoders

__all__ = [
    "Encoder",
    "Signature",
    "cached_bank",
    "create_encoder",
    "list_encoders",
    "make_branches",
]
