"""Classical classifiers on running statistics, fitted by scikit-learn and kept as weights."""

import math
from itertools import pairwise

import numpy as np
import torch
from sklearn.neural_network import BernoulliRBM
from sklearn.svm import SVC
from torch import Tensor, nn
from torch.nn import functional as F

from sportsrec_encoders.contract import Signature
from sportsrec_encoders.heads.examples import Examples
from sportsrec_encoders.heads.head import Head
from sportsrec_encoders.heads.layers import Statistics
from sportsrec_encoders.heads.past import Past
from sportsrec_encoders.heads.scaling import narrowed, narrowing, spread
from sportsrec_encoders.heads.swarms import fish_swarm, particle_swarm
from sportsrec_encoders.heads.training import descend
from sportsrec_env.errors import SportsRecError, look_up

_CLIPS, _ROWS_A_CLIP, _MAX_WIDTH, _UPDATES = 600, 4, 700, 400


class _RowHead(Head):
    """Classifies each step by one row: the present, the mean and the maximum so far."""

    narrow: Tensor | None
    centre: Tensor
    scale: Tensor

    def __init__(self, signature: Signature) -> None:
        super().__init__(signature)
        width = math.prod(signature.shape)
        self.register_buffer("narrow", narrowing(width, _MAX_WIDTH))
        self.pool = Statistics()
        self.width = self.pool.parts * min(width, _MAX_WIDTH)
        self.register_buffer("centre", torch.zeros(self.width))
        self.register_buffer("scale", torch.ones(self.width))

    def forward(self, features: Tensor, past: Past) -> tuple[Tensor, Tensor]:
        embedding, logits = self.classify((self._pooled(features, past) - self.centre) / self.scale)
        return embedding, logits[..., None, :]

    def fit(self, examples: Examples, rng: np.random.Generator) -> None:
        sampled = [
            batch.sample_rows(self._pooled(batch.features, examples.past()), _ROWS_A_CLIP, rng)
            for batch in examples.batches(_CLIPS, 128, rng)
        ]
        rows, labels = map(torch.cat, zip(*sampled, strict=True))
        self.centre[:], self.scale[:] = rows.mean(0), spread(rows)
        self.fit_rows((rows - self.centre) / self.scale, labels, rng)

    def classify(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        raise NotImplementedError

    def fit_rows(self, rows: Tensor, labels: Tensor, rng: np.random.Generator) -> None:
        raise NotImplementedError

    def _pooled(self, features: Tensor, past: Past) -> Tensor:
        return self.pool(narrowed(features, self.narrow), past)

    def _backpropagate(self, rows: Tensor, labels: Tensor, rng: np.random.Generator) -> None:
        batches = rng.integers(len(rows), size=(_UPDATES, 128))
        losses = (F.cross_entropy(self.classify(rows[some])[1], labels[some]) for some in batches)
        descend(self.parameters(), losses, _UPDATES, pace=3)


class BeliefNetwork(_RowHead):
    """A deep belief network: a stack of restricted Boltzmann machines, then back-propagation."""

    def __init__(self, signature: Signature, width: int = 128, layers: int = 2) -> None:
        super().__init__(signature)
        sizes = pairwise([self.width, *[width] * layers])
        self.layers = nn.ModuleList(nn.Linear(*pair) for pair in sizes)
        self.output = nn.Linear(width, signature.classes)

    def classify(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        rows = (2 * rows).sigmoid()
        for layer in self.layers:
            rows = layer(rows).sigmoid()
        return rows, self.output(rows)

    def fit_rows(self, rows: Tensor, labels: Tensor, rng: np.random.Generator) -> None:
        self.stack_machines((2 * rows).sigmoid().cpu().numpy(), rng)
        self._backpropagate(rows, labels, rng)

    def stack_machines(self, visible: np.ndarray, rng: np.random.Generator) -> None:
        for layer in self.layers:
            units, seed = layer.get_parameter("bias").numel(), rng.integers(2**31)
            machine = BernoulliRBM(
                units, learning_rate=0.02, batch_size=32, n_iter=8, random_state=seed
            )
            visible = machine.fit_transform(visible)
            fitted = {"weight": machine.components_, "bias": machine.intercept_hidden_}
            layer.load_state_dict({name: torch.tensor(values) for name, values in fitted.items()})


class SwarmNetwork(_RowHead):
    """PSO-BPNN: a particle swarm picks a small network's weights, and back-propagation goes on."""

    axes: Tensor

    def __init__(self, signature: Signature, dimension: int = 48, width: int = 32) -> None:
        super().__init__(signature)
        self.register_buffer("axes", torch.zeros(self.width, min(dimension, self.width)))
        self.hidden = nn.Linear(self.axes.shape[1], width)
        self.output = nn.Linear(width, signature.classes)

    def classify(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.hidden(rows @ self.axes).tanh()
        return hidden, self.output(hidden)

    def fit_rows(self, rows: Tensor, labels: Tensor, rng: np.random.Generator) -> None:
        axes = principal_axes(rows, self.axes.shape[1])
        self.axes[:] = axes / (rows @ axes).std()

        @torch.no_grad()
        def fitness(weights: np.ndarray) -> float:
            nn.utils.vector_to_parameters(rows.new_tensor(weights), self.parameters())
            return -float(F.cross_entropy(self.classify(rows[::8])[1], labels[::8]))

        size = sum(weight.numel() for weight in self.parameters())
        fitness(particle_swarm(fitness, rng.normal(0, 0.15, (16, size)), rng))
        self._backpropagate(rows, labels, rng)


class MixedKernelSvm(_RowHead):
    """One-against-the-rest SVMs, whose kernel mixes a local Gaussian with a global polynomial.

    Args:
        projection: `fish-swarm`, `pca`, `random`, or `none`, which keeps 512 principal axes.
        dimension: What it leaves.
        local: The Gaussian's share.
    """

    axes: Tensor
    vectors: Tensor
    dual: Tensor
    intercept: Tensor

    def __init__(
        self,
        signature: Signature,
        projection: str = "fish-swarm",
        dimension: int = 48,
        local: float = 0.7,
    ) -> None:
        super().__init__(signature)
        if not 0 <= local <= 1:
            raise SportsRecError(f"svm: local must be from 0 to 1, not {local}.")
        self._project, self._local = look_up("projection", projection, _PROJECTIONS), local
        dimension = min(512 if projection == "none" else dimension, self.width)
        self.register_buffer("axes", torch.zeros(self.width, dimension))
        self.register_buffer("vectors", torch.zeros(_CLIPS * _ROWS_A_CLIP, dimension))
        self.register_buffer("dual", torch.zeros(len(self.vectors), signature.classes))
        self.register_buffer("intercept", torch.zeros(signature.classes))

    def classify(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        points = F.normalize(rows @ self.axes, dim=-1)
        return points, self.kernel(points) @ self.dual + self.intercept

    def kernel(self, points: Tensor) -> Tensor:
        cosine = points @ self.vectors.T
        return self._local * (2 * (cosine - 1)).exp() + (1 - self._local) * ((cosine + 1) / 2) ** 2

    def fit_rows(self, rows: Tensor, labels: Tensor, rng: np.random.Generator) -> None:
        self.axes[:] = self._project(rows, labels, self.axes.shape[1], rng)
        self.vectors[:] = F.normalize(rows @ self.axes, dim=-1)
        gram = self.kernel(self.vectors).double().cpu().numpy()
        for label in range(self.signature.classes):
            machine = SVC(C=3, kernel="precomputed").fit(gram, (labels == label).cpu().numpy())
            self.dual[machine.support_.tolist(), label] = rows.new_tensor(machine.dual_coef_[0])
            self.intercept[label] = machine.intercept_[0]


def principal_axes(rows: Tensor, count: int) -> Tensor:
    """(width, count), of rows that are centred."""
    axes = torch.svd_lowrank(rows, min(count + 16, *rows.shape), niter=3)[2]
    return F.pad(axes, (0, count))[:, :count]


def _by_fish_swarm(rows: Tensor, labels: Tensor, count: int, rng: np.random.Generator) -> Tensor:
    """A fish is a weight for each of many principal axes, of which the heaviest are kept.

    Its food is the likelihood of the labels, going by the angle to each class's mean.
    """
    axes = principal_axes(rows, min(3 * count, rows.shape[1]))
    axes = axes / spread(rows @ axes).sqrt()
    points = rows @ axes
    means = F.one_hot(labels).float().T @ points

    def chosen(position: np.ndarray, columns: Tensor) -> Tensor:
        weights, kept = rows.new_tensor(position).topk(count)
        return columns[:, kept] * weights

    def food(position: np.ndarray) -> float:
        clips, classes = (F.normalize(chosen(position, x), dim=1) for x in (points[::3], means))
        return -float(F.cross_entropy(10 * clips @ classes.T, labels[::3]))

    return chosen(fish_swarm(food, axes.shape[1], rng), axes)


def _by_pca(rows: Tensor, labels: Tensor, count: int, rng: np.random.Generator) -> Tensor:
    return principal_axes(rows, count)


def _at_random(rows: Tensor, labels: Tensor, count: int, rng: np.random.Generator) -> Tensor:
    return rows.new_tensor(rng.normal(size=(rows.shape[1], count)))


_PROJECTIONS = {"fish-swarm": _by_fish_swarm, "pca": _by_pca, "random": _at_random, "none": _by_pca}
