"""The `dtw` encoder's head: poses against those of training clips, however their tempo differs."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from sportsrec_encoders.contract import Signature, steps_to_learn
from sportsrec_encoders.heads.examples import Examples
from sportsrec_encoders.heads.head import Head
from sportsrec_encoders.heads.past import Past
from sportsrec_encoders.heads.warping import Warping
from sportsrec_encoders.skeleton.augment import mirror
from sportsrec_encoders.skeleton.motion import Skeleton, soft_root

_WIDTH, _MOST_STEPS = 32, 64
_STEPS_OF_ALL_TEMPLATES, _MOST_OF_A_CLASS = 11_000, 24
_STILL = 0.5


class TemplateHead(Head):
    """It errs in other ways than a network, as it learns no weights and keeps moments in order."""

    axes: Tensor

    def __init__(self, signature: Signature) -> None:
        super().__init__(signature)
        self.skeleton = Skeleton(signature.layout)
        _, _, views, width = self._views(torch.zeros(1, 1, *signature.shape), Past()).shape
        self.register_buffer("axes", torch.zeros(views, width, min(width, _WIDTH)))
        steps = min(steps_to_learn(signature.horizon), _MOST_STEPS)
        each = np.clip(_STEPS_OF_ALL_TEMPLATES // (steps * signature.classes), 1, _MOST_OF_A_CLASS)
        self.warping = Warping(views, self.axes.shape[-1] + 1, steps, signature.classes, int(each))

    def forward(self, features: Tensor, past: Past) -> tuple[Tensor, Tensor]:
        logits = self._match(features, past)
        if self.signature.shape[-1] == 3:  # a picture is mirrored by a mere change of viewpoint
            either = logits.maximum(self._match(mirror(features, self.skeleton), past))
            logits = torch.cat([logits, either], -2)
        logits = logits - logits.mean(-1, keepdim=True)
        return logits.mean(-2), logits

    @torch.no_grad()
    def fit(self, examples: Examples, rng: np.random.Generator) -> None:
        steps, each = self.warping.steps, self.warping.each
        chosen = [
            np.resize(rng.permutation(np.flatnonzero(examples.labels == label)), each)
            for label in range(self.signature.classes)
        ]
        batch = examples.batch(np.concatenate(chosen), rng if examples.memory else None)
        length = batch.features.shape[1]
        first = max(length - steps, 0) if examples.memory else 0
        kept = torch.arange(first, first + steps).clamp(max=length - 1)
        views = self._views(batch.features, examples.past())[:, kept]
        rows = F.normalize(views, dim=-1).flatten(0, 1).transpose(0, 1)
        self.axes[:] = torch.linalg.eigh(rows.mT @ rows).eigenvectors[..., -self.axes.shape[-1] :]
        self.warping.remember(self._directions(views), batch.step_labels[:, kept])

    def _match(self, poses: Tensor, past: Past) -> Tensor:
        return self.warping(self._directions(self._views(poses, past)), past)

    def _views(self, poses: Tensor, past: Past) -> Tensor:
        """(B, T, views, D): the whole pose and its motion, the joints' paths, the bones' turns."""
        motion = self.skeleton(poses, past)
        velocity, nothing = soft_root(motion.velocity), torch.zeros_like(motion.bone)
        turn = past.change(motion.bone)
        views = (
            (0.6 * motion.bone, 0.5 * motion.travel.tanh(), velocity),
            (nothing, soft_root(motion.travel), 2 * velocity),
            (nothing, soft_root(past.sum(turn)), soft_root(turn)),
        )
        return torch.stack([torch.cat(view, -1).flatten(2) for view in views], 2)

    def _directions(self, views: Tensor) -> Tensor:
        # One more axis, along which lies a body at rest, whose direction would be mere noise.
        points = F.pad(torch.einsum("btvd,vdw->btvw", views, self.axes), (0, 1), value=_STILL)
        return F.normalize(points, dim=-1)
