"""Sets of local descriptors, encoded by a Gaussian mixture."""

import warnings

import numpy as np
import torch
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from torch import Tensor
from torch.nn import functional as F

from sportsrec_encoders.contract import Signature
from sportsrec_encoders.heads.examples import Examples
from sportsrec_encoders.heads.front import Front
from sportsrec_encoders.heads.past import Past
from sportsrec_encoders.skeleton.motion import soft_root
from sportsrec_env.errors import SportsRecError

_AXES, _DESCRIPTORS = 32, 15_000


class MixtureEncoding(Front):
    """Encodes the descriptors so far: (B, T, M, D + 1), whose last column marks the real ones.

    With `gradients` that is their Fisher vector, and without, how often each component holds.
    """

    origin: Tensor
    axes: Tensor
    means: Tensor
    spreads: Tensor
    log_weights: Tensor

    def __init__(self, signature: Signature, components: int, gradients: bool) -> None:
        super().__init__(signature)
        self._gradients, width = gradients, signature.shape[-1] - 1
        self.register_buffer("origin", torch.zeros(width))
        self.register_buffer("axes", torch.zeros(width, _AXES))
        self.register_buffer("means", torch.zeros(components, _AXES))
        self.register_buffer("spreads", torch.ones(components, _AXES))
        self.register_buffer("log_weights", torch.zeros(components))

    def forward(self, features: Tensor, past: Past) -> Tensor:
        x, means, precision = (
            (features[..., :-1] - self.origin) @ self.axes,
            self.means,
            self.spreads**-2,
        )
        constant = self.log_weights - (self.spreads.log() + means**2 * precision / 2).sum(1)
        belief = (x @ (means * precision).T - x**2 @ precision.T / 2 + constant).softmax(-1)
        belief = (belief * features[..., -1:]).transpose(-2, -1)
        counts, sums, squares = belief.sum(-1, keepdim=True), belief @ x, belief @ x**2
        first = (sums - counts * means) / self.spreads
        second = ((squares - 2 * sums * means + counts * means**2) * precision - counts) / 2**0.5
        statistics = torch.cat([first, second], -1) if self._gradients else counts
        encoded = past.sum(statistics / (self.log_weights[:, None] / 2).exp()).flatten(2)
        return F.normalize(soft_root(encoded), dim=-1)

    def fit(self, examples: Examples, rng: np.random.Generator) -> None:
        batch = examples.batch(examples.pick(200, rng))
        rows = batch.features[batch.real_steps].flatten(0, 1).cpu().numpy()
        rows = rng.permutation(rows[rows[:, -1] > 0, :-1])[:_DESCRIPTORS].astype(np.float64)
        if len(rows) < max(len(self.means), _AXES):
            raise SportsRecError(
                "Next to nothing moves in the training clips. Choose another encoder."
            )
        seed = rng.integers(2**31)
        pca = PCA(_AXES, random_state=seed).fit(rows)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            mixture = GaussianMixture(
                len(self.means),
                covariance_type="diag",
                reg_covar=1e-3,
                max_iter=30,
                random_state=seed,
            ).fit(pca.transform(rows))
        fitted = {
            "origin": pca.mean_,
            "axes": pca.components_.T,
            "means": mixture.means_,
            "spreads": np.sqrt(mixture.covariances_),
            "log_weights": np.log(mixture.weights_ + 1e-3),
        }
        self.load_state_dict({name: torch.tensor(values) for name, values in fitted.items()})
