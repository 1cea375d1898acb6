"""Training clips as another athlete might have moved, before another camera."""

import numpy as np
import torch
from torch import Tensor

from sportsrec_encoders.skeleton.motion import Skeleton, length

# Standard deviations: of linear maps' entries, in radians, and in mean bone lengths.
_LIMB, _VIEW, _TURN, _OFFSET, _JITTER = 0.1, 0.08, 0.2, 0.03, 0.02


def mirror(poses: Tensor, skeleton: Skeleton) -> Tensor:
    """(B, T, J, C + 1) in a mirror, where left and right trade names."""
    mirrored = poses[:, :, skeleton.mirror]
    mirrored[..., 0] *= -1
    return mirrored


def augment(
    poses: Tensor,
    skeleton: Skeleton,
    may_mirror: Tensor,
    rng: np.random.Generator,
    bending: float = 1.0,
) -> Tensor:
    """`poses` is (B, T, J, C + 1), and `may_mirror` (B,)."""
    clips, steps, joints, axes = *poses.shape[:3], poses.shape[3] - 1

    def normal(*shape: int) -> Tensor:
        return torch.as_tensor(rng.standard_normal(shape, np.float32), device=poses.device)

    def uniform(*shape: int) -> Tensor:
        return torch.as_tensor(rng.random(shape, np.float32), device=poses.device)

    flipped = may_mirror & (uniform(clips) < 0.5)
    poses = torch.where(flipped.view(-1, 1, 1, 1), mirror(poses, skeleton), poses)
    points, known = poses[..., :-1], poses[..., -1:]
    bones, measured = skeleton.bones(poses)
    size = length(bones).sum(2, keepdim=True).cumsum(1) / measured.sum(2, keepdim=True).cumsum(
        1
    ).clamp(min=1)

    # Each bone is bent and stretched in its own way, and carries along all that hangs from it.
    bent = torch.einsum(
        "btjc,bjcd->btjd", bones, bending * _LIMB * normal(clips, joints, axes, axes)
    )
    points = points + torch.einsum("jk,btkc->btjc", skeleton.lineage, bent)

    view = torch.eye(axes, device=poses.device) + _VIEW * normal(clips, axes, axes)
    if axes == 3:
        turn = torch.zeros_like(view)
        turn[:, 0, 2] = _TURN * normal(clips)
        view = view @ torch.matrix_exp(turn - turn.mT)
    points = (points.flatten(1, 2) @ view).view_as(points)
    noise = _OFFSET * normal(clips, 1, joints, axes) + _JITTER * normal(clips, steps, joints, axes)

    # Joints go missing about half as often again as they do in these clips.
    known = known * (uniform(clips, 1, joints, 1) >= (1 - known.mean()) / 2)
    return torch.cat([(points + size * noise) * known, known], -1)
