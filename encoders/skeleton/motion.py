"""From raw poses to features that do not depend on where the athlete is, or how large."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from sportsrec_encoders.heads.past import Past
from sportsrec_env.data import Layout
from sportsrec_env.errors import SportsRecError

_TORSO = ("hip", "shoulder", "neck", "chest", "spine", "pelvis")


class Motion(NamedTuple):
    """(B, T, J, C) each, in mean bone lengths. `known` and `speed` have one channel."""

    position: Tensor  # from the middle of the torso
    velocity: Tensor  # since the step before
    travel: Tensor  # since the start
    bone: Tensor  # the direction from the parent joint
    known: Tensor
    speed: Tensor


class Skeleton(nn.Module):
    """A layout as tensors. A joint without a bone to it is its own parent."""

    parent: Tensor
    mirror: Tensor
    torso: Tensor
    adjacency: Tensor
    lineage: Tensor

    def __init__(self, layout: Layout | None) -> None:
        super().__init__()
        if layout is None:
            raise SportsRecError("This encoder reads poses with a layout. Choose another.")
        self.joints = layout.joints
        joints = len(layout.joints)
        parent, adjacency, lineage = (
            torch.arange(joints),
            torch.zeros(joints, joints),
            torch.eye(joints),
        )
        # Joints whose names say nothing are chained in order, so that they have a size.
        for a, b in layout.bones or [(joint, joint + 1) for joint in range(joints - 1)]:
            adjacency[a, b] = adjacency[b, a] = 1
            if parent[b] == b and not lineage[a, b]:
                parent[b] = a
                lineage += lineage[:, b : b + 1] * lineage[a]
        tensors = {
            "parent": parent,
            "mirror": torch.tensor(layout.mirror),
            "torso": torch.tensor(
                [[1 if name.endswith(_TORSO) else 0.01] for name in layout.joints]
            ),
            "adjacency": adjacency / adjacency.sum(1, keepdim=True).clamp(min=1),
            "lineage": lineage,  # 1 where the column's joint is the row's, or an ancestor of it
        }
        for name, tensor in tensors.items():
            self.register_buffer(name, tensor, persistent=False)

    def bones(self, poses: Tensor) -> tuple[Tensor, Tensor]:
        """Each joint's offset from its parent, zero if unknown, and whether it is known."""
        parents = poses[:, :, self.parent]
        real = (self.parent != torch.arange(len(self.parent), device=poses.device))[:, None]
        known = poses[..., -1:] * parents[..., -1:] * real
        return (poses[..., :-1] - parents[..., :-1]) * known, known

    def forward(self, poses: Tensor, past: Past) -> Motion:
        """`poses` is (B, T, J, C + 1). A lost joint stays where it was last seen."""
        known = poses[..., -1:]
        bones, measured = self.bones(poses)
        total = past.sum(length(bones).sum(2, keepdim=True))
        size = total / past.sum(measured.sum(2, keepdim=True)).clamp(min=1)
        per_size = torch.where(size > 0, 1 / size.clamp(min=1e-12), 0)

        held = past.hold(poses, known > 0)
        points, seen = held[..., :-1], held[..., -1:]
        weight = seen * self.torso
        centre = (points * weight).sum(2, keepdim=True) / weight.sum(2, keepdim=True).clamp(
            min=1e-6
        )
        before = past.previous(held)
        velocity = (points - before[..., :-1]) * before[..., -1:] * per_size
        bone = self.bones(held)[0] * per_size
        return Motion(
            position=(points - centre) * seen * per_size,
            velocity=velocity,
            travel=past.sum(velocity),
            bone=bone / (length(bone) + 0.1),
            known=known,
            speed=soft_root(length(velocity)),
        )


def length(vectors: Tensor) -> Tensor:
    return vectors.square().sum(-1, keepdim=True).sqrt()


def soft_root(x: Tensor) -> Tensor:
    """A signed square root that is not steep at zero, where it would magnify rounding."""
    return x * (x.abs() + 0.01).rsqrt()


def path_statistics(motion: Motion, past: Past) -> Tensor:
    """(B, T, P): where each joint has been so far, and which way round it went."""
    series = torch.cat([motion.position, soft_root(motion.velocity), motion.bone], -1)
    mean = past.mean(series)
    spread = soft_root(past.mean(series.square()) - mean.square())
    # The signed area swept in each plane tells a clockwise circle from an anticlockwise one.
    travel, step = motion.travel, motion.velocity
    area = past.sum(travel * step.roll(1, -1) - travel.roll(1, -1) * step)
    parts = [series, mean, spread, past.max(series), past.max(-series), travel, soft_root(area)]
    return torch.cat([*parts, past.mean(motion.known), past.mean(motion.speed)], -1).flatten(2)
