"""The fused evidence, and each branch's own."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sportsrec_encoders.fusion.scores import RULES, ScoreFusion


class Evidence(nn.Module):
    """Softmax regression on the concatenated logits of every branch's classifiers.

    Each classifier has one weight for all classes, which drifts smoothly as the clip unfolds.
    One such regression gives the fused evidence, and one more each branch's own. Heads slight
    classes of which they saw few clips, so a class's rarity is weighed in as one more classifier.

    That is the fusion `concat`. Another takes the fused evidence from the branches' own, by one of
    `RULES`, or from a mixer, whose logits come last.
    """

    uses: Tensor
    weight: Tensor
    rarity: Tensor

    def __init__(
        self, members: Sequence[int], classes: int, horizon: int, fusion: str = "concat"
    ) -> None:
        super().__init__()
        self.horizon = horizon
        uses = torch.ones(1 + len(members), sum(members) + 1)
        uses[1:, :-1] = torch.eye(len(members)).repeat_interleave(torch.tensor(members), 1)
        if fusion not in ("concat", *RULES):
            uses = F.pad(uses[:, :-1], (0, 2))
            uses[0, :-2], uses[0, -2], uses[:, -1] = 0, 1, 1
        self.scores = ScoreFusion(fusion, len(members)) if fusion in RULES else None
        self.register_buffer("uses", uses, persistent=False)
        self.register_buffer("weight", torch.zeros(3, *uses.shape))
        self.register_buffer("rarity", torch.zeros(classes))

    def forward(self, logits: Tensor, step: Tensor) -> Tensor:
        """`logits` (..., M, K) at `step` (...) → probabilities (..., 1 + branches, K)."""
        evidence = self._weigh(logits, step, self.weight).softmax(-1)
        if self.scores is None:
            return evidence
        own = evidence[..., 1:, :]
        return torch.cat([self.scores(own, self._present(logits))[..., None, :], own], -2)

    def fit(
        self, logits: Tensor, step: Tensor, labels: Tensor, clips_a_class: Tensor, balanced: bool
    ) -> None:
        """Maximum likelihood, on rows whose logits come from models that never saw them.

        Unless `balanced`, classes are as likely as they are frequent, as idleness is in a stream.
        """
        self.rarity[:] = (clips_a_class.log().mean() - clips_a_class.log()) * (
            1 if balanced else -1
        )
        clips, importance = (
            float(clips_a_class.sum()),
            labels.bincount()[labels] ** -float(balanced),
        )
        present = self._present(logits)
        logits = logits - logits.mean(-1, keepdim=True)
        unit = self.uses / F.pad(logits.square().mean((0, 2)).sqrt() + 1e-6, (0, 1), value=1)
        log_weight = torch.zeros_like(self.weight, requires_grad=True)
        targets = labels[:, None].expand(-1, len(self.uses))
        optimiser = torch.optim.LBFGS([log_weight], max_iter=60, line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            optimiser.zero_grad()
            weight = F.softplus(log_weight)
            weighed = self._weigh(logits, step, weight * unit).transpose(1, 2)
            # Platt's smoothing: so many clips without an error do not prove certainty.
            smoothing = 1 / (clips + 2)
            errors = F.cross_entropy(weighed, targets, reduction="none", label_smoothing=smoothing)
            doubts = (
                0.05 * log_weight.diff(dim=0).square().sum() + 0.1 * weight[..., -1].square().sum()
            )
            total = importance @ errors.sum(1) / importance.sum() + doubts / clips
            total.backward()
            return total

        optimiser.step(loss)
        self.weight[:] = F.softplus(log_weight.detach()) * unit
        if self.scores is not None:
            own = self._weigh(logits, step, self.weight).softmax(-1)[:, 1:]
            self.scores.fit(own, present, labels, importance)

    def _present(self, logits: Tensor) -> Tensor:
        """(..., branches). A branch that has had no sample yet has only zeros."""
        return (logits.abs().sum(-1) @ self.uses[1:, :-1].T > 0).float()

    def _weigh(self, logits: Tensor, step: Tensor, weight: Tensor) -> Tensor:
        late = (step / self.horizon).clamp(max=1)
        blend = torch.stack([(1 - late) ** 2, 2 * late * (1 - late), late**2], -1)
        weights = (blend @ weight.flatten(1)).unflatten(-1, weight.shape[1:])
        return weights[..., :-1] @ logits + weights[..., -1:] * self.rarity
