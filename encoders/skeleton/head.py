"""The `stgcn` encoder's head: the graph network, and a discriminant that errs in other ways."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from sportsrec_encoders.contract import Signature
from sportsrec_encoders.heads.discriminant import Discriminant
from sportsrec_encoders.heads.examples import Batch, Examples
from sportsrec_encoders.heads.head import Head
from sportsrec_encoders.heads.past import Past
from sportsrec_encoders.heads.scaling import standardised
from sportsrec_encoders.heads.training import DRAW, train
from sportsrec_encoders.skeleton.augment import augment, mirror
from sportsrec_encoders.skeleton.graph import GraphNetwork
from sportsrec_encoders.skeleton.motion import Skeleton, path_statistics


class StgcnHead(Head):
    """Fitted on augmented prefixes: every step of a training clip is asked for its label."""

    takes_advice = aligns = True
    centre: Tensor
    scale: Tensor
    mirrors: Tensor

    def __init__(
        self, signature: Signature, learned_adjacency: bool = True, time: str = "convolution"
    ) -> None:
        super().__init__(signature)
        self.skeleton = Skeleton(signature.layout)
        motion = self.skeleton(torch.zeros(1, 1, *signature.shape), Past())
        features = torch.cat(motion, -1)[0, 0]
        self.register_buffer("centre", torch.zeros_like(features))
        self.register_buffer("scale", torch.ones_like(features))
        self.register_buffer("mirrors", torch.zeros(signature.classes, dtype=torch.bool))
        self.graph = GraphNetwork(
            self.skeleton.adjacency, features.shape[1], signature.classes, learned_adjacency, time
        )
        self.discriminant = Discriminant(
            path_statistics(motion, Past()).shape[-1], signature.classes, [0.2], [0.6]
        )

    def forward(self, features: Tensor, past: Past) -> tuple[Tensor, Tensor]:
        """A class that survives a mirror is also scored on the mirror image."""
        motion = self.skeleton(torch.cat([features, mirror(features, self.skeleton)]), past)
        embedding, logits = self.graph(self._standardise(torch.cat(motion, -1)), past)
        linear = self.discriminant(path_statistics(motion, past))
        logits = torch.cat([logits[..., None, :], linear], -2)
        plain, mirrored = (logits - logits.mean(-1, keepdim=True)).chunk(2)
        return embedding[: len(features)], torch.where(self.mirrors, (plain + mirrored) / 2, plain)

    def augment(
        self, features: Tensor, labels: Tensor, rng: np.random.Generator, bending: float = 1.0
    ) -> Tensor:
        return augment(features, self.skeleton, self.mirrors[labels].all(1), rng, bending)

    def fit(self, examples: Examples, rng: np.random.Generator) -> None:
        self._fit_discriminant(examples, rng)
        self._find_mirrors(examples, rng)
        if self.mirrors.any():
            self._fit_discriminant(examples, rng)
        self._fit_graph(examples, rng)

    def _draws(self, examples: Examples, clips: int, rng: np.random.Generator) -> Iterator[Batch]:
        bending = 1 - 0.3 * examples.plenty  # real athletes then supply the variety
        for batch in examples.batches(math.ceil(clips / DRAW) * DRAW, DRAW, rng):
            varied = self.augment(batch.features, batch.step_labels, rng, bending)
            yield batch._replace(features=varied)

    def _statistics(self, poses: Tensor, past: Past) -> Tensor:
        return path_statistics(self.skeleton(poses, past), past)

    def _fit_discriminant(self, examples: Examples, rng: np.random.Generator) -> None:
        draws = self._draws(examples, int(np.clip(3 * len(examples), 500, 1500)), rng)
        self.discriminant.fit(
            b.sample_rows(self._statistics(b.features, examples.past()), 8, rng) for b in draws
        )

    def _find_mirrors(self, examples: Examples, rng: np.random.Generator) -> None:
        """Which classes are the same in a mirror, as a squat is and a swipe to the left is not.

        In 3D, those whose mirror image is mostly still taken for them. A picture is mirrored by a
        mere change of viewpoint, so in 2D it is all but the pairs that are each other's image.
        """
        classes = self.signature.classes
        batch = examples.batch(examples.pick(min(12 * classes, 1000), rng))
        statistics = self._statistics(mirror(batch.features, self.skeleton), examples.past())
        logits = self.discriminant(statistics[torch.arange(len(statistics)), batch.lengths - 1])
        pairs = batch.labels * classes + logits[:, 0].argmax(-1)
        counts = pairs.bincount(minlength=classes**2).view(classes, classes)
        taken_for = counts / counts.sum(1, keepdim=True).clamp(min=1)
        if self.signature.shape[-1] > 3:
            self.mirrors[:] = taken_for.diagonal() > 0.5
        else:
            self.mirrors[:] = torch.minimum(taken_for, taken_for.T).fill_diagonal_(0).amax(1) < 0.4

    def _standardise(self, joints: Tensor) -> Tensor:
        return standardised(joints, self.centre, self.scale)

    def _fit_graph(self, examples: Examples, rng: np.random.Generator) -> None:
        def joints(batch: Batch) -> Tensor:
            return torch.cat(self.skeleton(batch.features, examples.past()), -1)

        def draws(source: Examples, clips: int) -> Iterator[Batch]:
            for batch in self._draws(source, clips, rng):
                yield batch._replace(features=self._standardise(joints(batch)))

        sample = next(self._draws(examples, 1, rng))
        rows = joints(sample)[sample.real_steps]
        # Halfway to the scale of all joints, so that a still joint's noise is not blown up.
        spread = rows.std(0)
        self.centre[:], self.scale[:] = rows.mean(0), (spread + spread.mean(0)) / 2 + 0.01
        train(self.graph, draws, examples, rng)
