"""Features of a skeleton that need no graph network."""

from collections.abc import Sequence

import numpy as np
import torch
from sklearn.cluster import KMeans
from torch import Tensor

from sportsrec_encoders.contract import Signature
from sportsrec_encoders.heads.examples import Examples
from sportsrec_encoders.heads.front import Front
from sportsrec_encoders.heads.past import Past
from sportsrec_encoders.skeleton.augment import augment
from sportsrec_encoders.skeleton.motion import Skeleton, length, soft_root
from sportsrec_env.errors import SportsRecError

_TRUNK = ("head", "nose", "neck", "chest", "spine", "pelvis", "shoulder", "elbow", "hip", "knee")
_JOINTS = {"all": ("",), "major": (*_TRUNK, "wrist", "ankle"), "trunk": _TRUNK}


class JointFeatures(Front):
    bending = 1.0  # while the head learns. A bank's copies stay as plausible as ever.

    def __init__(self, signature: Signature, kinds: Sequence[str], joints: str) -> None:
        super().__init__(signature)
        self.skeleton, self._kinds = Skeleton(signature.layout), kinds
        names = self.skeleton.joints
        self._kept = [index for index, name in enumerate(names) if name.endswith(_JOINTS[joints])]
        if not self._kept:
            raise SportsRecError(f"The joints {', '.join(names)} include no {joints} ones.")

    def forward(self, poses: Tensor, past: Past) -> Tensor:
        motion = self.skeleton(poses, past)
        parts = {
            "static": torch.cat([motion.position, motion.bone], -1),
            "dynamic": soft_root(motion.velocity),
            "offset": motion.travel,
        }
        return torch.cat([parts[kind] for kind in self._kinds], -1)[:, :, self._kept].flatten(2)

    def augment(self, features: Tensor, rng: np.random.Generator) -> Tensor:
        never = features.new_zeros(len(features), dtype=torch.bool)
        return augment(features, self.skeleton, never, rng, self.bending if self.training else 1)


class BodyFeatures(JointFeatures):
    """The pose and its motion as the athlete feels them: from the torso, and facing its way."""

    bending = 2.5
    across: Tensor

    def __init__(self, signature: Signature) -> None:
        super().__init__(signature, [], "major")
        sides = [("left" in name) - ("right" in name) for name in self.skeleton.joints]
        across = torch.tensor(sides)[:, None] * self.skeleton.torso
        self.register_buffer("across", across, persistent=False)

    def forward(self, poses: Tensor, past: Past) -> Tensor:
        motion = self.skeleton(poses, past)
        torso = self.skeleton.torso / self.skeleton.torso.sum()
        drift = (motion.velocity * torso).sum(2, keepdim=True)
        side = (motion.position * self.across).sum(2)
        pose = torch.cat([motion.position[:, :, self._kept], motion.bone[:, :, self._kept]], 2)
        moves = torch.cat([(motion.velocity - drift)[:, :, self._kept], drift], 2)
        parts = _facing(pose, side), soft_root(_facing(moves, side)), motion.speed[:, :, self._kept]
        return torch.cat([side, *(part.flatten(2) for part in parts)], -1)


def _facing(vectors: Tensor, side: Tensor) -> Tensor:
    """(B, T, N, C), turned about the vertical until `side` (B, T, C) lies along x, if C is 3."""
    if vectors.shape[-1] < 3:
        return vectors
    cosine, sine = (side[..., ::2] / (length(side[..., ::2]) + 0.1)).split(1, -1)
    x, y, z = vectors.unbind(-1)
    return torch.stack([cosine * x + sine * z, y, cosine * z - sine * x], -1)


class NearestPoses(JointFeatures):
    centres: Tensor
    spread: Tensor

    def __init__(self, signature: Signature, poses: int) -> None:
        super().__init__(signature, ["static"], "major")
        width = super().forward(torch.zeros(1, 1, *signature.shape), Past()).shape[-1]
        self.register_buffer("centres", torch.zeros(poses, width))
        self.register_buffer("spread", torch.ones(()))

    def forward(self, poses: Tensor, past: Past) -> Tensor:
        static = super().forward(poses, past)
        nearness = 2 * static @ self.centres.T - self.centres.square().sum(1)
        return soft_root((nearness / self.spread).softmax(-1))

    def fit(self, examples: Examples, rng: np.random.Generator) -> None:
        batch = examples.batch(examples.pick(max(400, len(self.centres)), rng), rng)
        static = super().forward(self.augment(batch.features, rng), examples.past())
        rows = static[batch.real_steps].cpu().numpy()
        clusters = KMeans(len(self.centres), n_init=1, random_state=rng.integers(2**31)).fit(rows)
        self.centres.copy_(torch.tensor(clusters.cluster_centers_))
        self.spread.fill_(clusters.inertia_ / len(rows) + 1e-6)
