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
from sportsrec_encoders.skeleton.motion import Skeleton, soft_root
from sportsrec_env.errors import SportsRecError

_TRUNK = ("head", "nose", "neck", "chest", "spine", "pelvis", "shoulder", "elbow", "hip", "knee")
_JOINTS = {"all": ("",), "major": (*_TRUNK, "wrist", "ankle"), "trunk": _TRUNK}


class JointFeatures(Front):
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
        return augment(features, self.skeleton, never, rng)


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
