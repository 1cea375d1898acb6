"""Encoders that leave all the work to their head."""

from typing import TYPE_CHECKING

import numpy as np

from sportsrec_encoders.contract import Signature
from sportsrec_env.errors import look_up

if TYPE_CHECKING:
    from sportsrec_encoders.heads.head import Head


class Precomputed:
    """For samples that are features already: embeddings made elsewhere, or a sensor's signals."""

    stream = "signals"

    def embed(self, samples: np.ndarray) -> np.ndarray:
        return samples

    def cache_key(self) -> str:
        return "as they are"


class Stgcn(Precomputed):
    """A causal ST-GCN over any layout, with a `learned` or a `fixed` adjacency."""

    stream = "pose"

    def __init__(self, adjacency: str = "learned") -> None:
        self.learned = look_up("adjacency", adjacency, {"learned": True, "fixed": False})

    def make_head(self, signature: Signature) -> "Head":
        from sportsrec_encoders.skeleton.head import StgcnHead

        return StgcnHead(signature, learned_adjacency=self.learned)
