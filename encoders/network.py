"""Every branch's head and their fusion, as one causal network."""

from collections.abc import Callable, Sequence
from typing import cast

import torch
from torch import Tensor, nn

from sportsrec_encoders.fusion.evidence import Evidence
from sportsrec_encoders.fusion.mixers import MIXERS
from sportsrec_encoders.fusion.projection import Projection
from sportsrec_encoders.heads.committee import Committee
from sportsrec_encoders.heads.head import Head
from sportsrec_encoders.heads.past import Past

# Longer clips are fed through in pieces, to bound the memory.
_STEPS_AT_ONCE = 128

Forward = Callable[[Sequence[Tensor], Tensor, Past], tuple[Tensor, Tensor]]


class Network(nn.Module):
    """An `endless` one is for streams, and pools over just the last `horizon` steps."""

    def __init__(
        self,
        heads: Sequence[Head],
        embedding_dim: int,
        horizon: int,
        fusion: str = "concat",
        endless: bool = False,
    ) -> None:
        super().__init__()
        self.heads = cast(Sequence[Head], nn.ModuleList(heads).eval())
        self.fusion, self.memory = fusion, horizon if endless else None
        classes = heads[0].signature.classes
        with torch.no_grad():
            shapes = [head(torch.zeros(1, 1, *head.signature.shape), Past()) for head in heads]
        widths = [embedding.shape[-1] for embedding, _ in shapes]
        self.mixer = MIXERS[fusion](widths, classes).eval() if fusion in MIXERS else None
        self.projection = Projection(
            [self.mixer.classify.in_features] if self.mixer else widths, embedding_dim
        )
        members = [logits.shape[-2] for _, logits in shapes]
        self.evidence = Evidence(members, classes, horizon, fusion)

    def take_advice(self, others: Sequence["Network"]) -> None:
        """Have the other networks' heads advise those of ours that gain by it."""
        heads = [
            Committee(head, [other.heads[index] for other in others]) if head.takes_advice else head
            for index, head in enumerate(self.heads)
        ]
        self.heads = cast(Sequence[Head], nn.ModuleList(heads).eval())

    def forward(
        self, features: Sequence[Tensor], present: Tensor, past: Past
    ) -> tuple[Tensor, Tensor]:
        """The embedding (B, T, E) and the evidence (B, T, 1 + branches, K), the fused one first.

        Args:
            features: For each branch, (B, T, ...).
            present: (B, T, branches), 0 where a branch has had no sample yet.
        """
        embedding, logits = self.unfused(features, present, past)
        return self.projection(embedding), self.evidence(logits, past.count(present)[..., 0] - 1)

    def unfused(
        self, features: Sequence[Tensor], present: Tensor, past: Past
    ) -> tuple[Tensor, Tensor]:
        """The heads' embeddings (B, T, ΣE) and logits (B, T, ΣM, K), concatenated.

        A mixer's embedding takes the place of theirs, and its logits follow theirs.
        """
        embeddings, logits = [], []
        for head, x, has in zip(self.heads, features, present.split(1, -1), strict=True):
            embedding, scores = head(x, past)
            embeddings.append(embedding * has)
            logits.append(scores * has[..., None])
        if self.mixer:
            mixed, scores = self.mixer(embeddings, past)
            return mixed, torch.cat([*logits, scores[..., None, :]], -2)
        return torch.cat(embeddings, -1), torch.cat(logits, -2)

    @torch.no_grad()
    def run(
        self, features: Sequence[Tensor], present: Tensor, forward: Forward | None = None
    ) -> tuple[Tensor, Tensor]:
        """`forward`, by default our own, over whole clips of any length."""
        past, pieces = Past(memory=self.memory), []
        for start in range(0, present.shape[1], _STEPS_AT_ONCE):
            steps = slice(start, start + _STEPS_AT_ONCE)
            pieces.append(
                (forward or self)([x[:, steps] for x in features], present[:, steps], past)
            )
            past = past.continued()
        embeddings, evidence = zip(*pieces, strict=True)
        return torch.cat(embeddings, 1), torch.cat(evidence, 1)
