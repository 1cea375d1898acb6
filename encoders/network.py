"""Every branch's head and their fusion, as one causal network."""

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor, nn

from sportsrec_encoders.fusion import Evidence, Projection
from sportsrec_encoders.heads.committee import Committee
from sportsrec_encoders.heads.head import Head
from sportsrec_encoders.heads.past import Past

# Longer clips are fed through in pieces, to bound the memory.
_STEPS_AT_ONCE = 128


class Network(nn.Module):
    def __init__(self, heads: Sequence[Head], embedding_dim: int, horizon: int) -> None:
        super().__init__()
        self.heads = cast(Sequence[Head], nn.ModuleList(heads).eval())
        with torch.no_grad():
            shapes = [head(torch.zeros(1, 1, *head.signature.shape), Past()) for head in heads]
        self.projection = Projection(
            [embedding.shape[-1] for embedding, _ in shapes], embedding_dim
        )
        members = [logits.shape[-2] for _, logits in shapes]
        self.evidence = Evidence(members, heads[0].signature.classes, horizon)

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
        """The heads' embeddings (B, T, ΣE) and logits (B, T, ΣM, K), concatenated."""
        embeddings, logits = [], []
        for head, x, has in zip(self.heads, features, present.split(1, -1), strict=True):
            embedding, scores = head(x, past)
            embeddings.append(embedding * has)
            logits.append(scores * has[..., None])
        return torch.cat(embeddings, -1), torch.cat(logits, -2)

    @torch.no_grad()
    def run(self, features: Sequence[Tensor], present: Tensor) -> tuple[Tensor, Tensor]:
        """`forward` over whole clips of any length."""
        past, pieces = Past(), []
        for start in range(0, present.shape[1], _STEPS_AT_ONCE):
            steps = slice(start, start + _STEPS_AT_ONCE)
            pieces.append(self([x[:, steps] for x in features], present[:, steps], past))
            past = past.continued()
        embeddings, evidence = zip(*pieces, strict=True)
        return torch.cat(embeddings, 1), torch.cat(evidence, 1)
