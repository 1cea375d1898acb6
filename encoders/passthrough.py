"""Encoders that leave all the work to their head."""

from typing import TYPE_CHECKING

import numpy as np

from sportsrec_encoders.contract import Signature
from sportsrec_env.errors import look_up

if TYPE_CHECKING:
    from sportsrec_encoders.heads.front import Front
    from sportsrec_encoders.heads.head import Head


class Precomputed:
    """For samples that are features already: embeddings made elsewhere, or a sensor's signals."""

    stream = "signals"

    def embed(self, samples: np.ndarray) -> np.ndarray:
        return samples

    def cache_key(self) -> str:
        return "as they are"


class Signals(Precomputed):
    """A small causal convolutional network over a sensor's signals."""

    usual_head = "tcn,width=48"


class SkeletonFeatures(Precomputed):
    """Hand-made features of a skeleton, for any head.

    Args:
        features: Any of `static` (the pose), `dynamic` (its change since the step before) and
            `offset` (its change since the start), joined with `/`.
        joints: `all`, `major` (without the face, hands and feet) or `trunk` (also without wrists
            and ankles).
    """

    stream = "pose"

    def __init__(self, features: str = "static/dynamic/offset", joints: str = "all") -> None:
        self.features, self.joints = features, joints
        for kind in features.split("/"):
            look_up("features", kind, dict.fromkeys(["static", "dynamic", "offset"]))
        look_up("joints", joints, dict.fromkeys(["all", "major", "trunk"]))

    def make_front(self, signature: Signature) -> "Front":
        from sportsrec_encoders.skeleton.fronts import JointFeatures

        return JointFeatures(signature, self.features.split("/"), self.joints)


class Body(Precomputed):
    """A skeleton's pose and motion, whichever way it faces."""

    stream, usual_head = "pose", "context"

    def make_front(self, signature: Signature) -> "Front":
        from sportsrec_encoders.skeleton.fronts import BodyFeatures

        return BodyFeatures(signature)


class KeyPoses(Precomputed):
    """How near the pose is to each of `poses` key poses, which k-means finds."""

    stream = "pose"

    def __init__(self, poses: int = 64) -> None:
        self.poses = poses

    def make_front(self, signature: Signature) -> "Front":
        from sportsrec_encoders.skeleton.fronts import NearestPoses

        return NearestPoses(signature, self.poses)


class Templates(Precomputed):
    """The nearest training clips under dynamic time warping."""

    stream = "pose"

    def make_head(self, signature: Signature) -> "Head":
        from sportsrec_encoders.skeleton.templates import TemplateHead

        return TemplateHead(signature)


class Stgcn(SkeletonFeatures):
    """A causal ST-GCN over any layout.

    Args:
        adjacency: `learned` or `fixed`.
        time: How its blocks look back: `convolution`, `gru` or `none`.
    """

    def __init__(self, adjacency: str = "learned", time: str = "convolution") -> None:
        super().__init__()
        self.learned = look_up("adjacency", adjacency, {"learned": True, "fixed": False})
        look_up("time", time, dict.fromkeys(["convolution", "gru", "none"]))
        self.time = time

    def make_head(self, signature: Signature) -> "Head":
        from sportsrec_encoders.skeleton.head import StgcnHead

        return StgcnHead(signature, self.learned, self.time)
