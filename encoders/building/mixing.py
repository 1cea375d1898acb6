"""Training a network's mixer, on all its streams at once."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from sportsrec_encoders.building.features import FeatureStore
from sportsrec_encoders.building.lessons import Lessons
from sportsrec_encoders.heads.examples import Batch, Examples
from sportsrec_encoders.heads.past import Past
from sportsrec_encoders.heads.training import BATCH, descend, step_loss
from sportsrec_encoders.network import Network
from sportsrec_encoders.pipeline import network_inputs
from sportsrec_encoders.timeline import Retiming
from sportsrec_env.data import Clip

_UPDATES = 120


def train_mixer(
    network: Network,
    stores: Sequence[FeatureStore],
    clips: Sequence[Clip],
    lessons: Lessons,
    rng: np.random.Generator,
) -> None:
    """The heads are fitted already. If they learn on, their own classifiers are kept in step."""
    assert network.mixer
    learner = network if network.mixer.trains_heads else network.mixer
    pace, labels = stores[0].step_seconds, lessons.step_labels(clips, stores, 1)[:, 0]
    picks = Examples([], labels, pace, lessons.horizon, lessons.device).pick(_UPDATES * BATCH, rng)

    def losses() -> Iterator[Tensor]:
        for rows in picks.reshape(_UPDATES, BATCH):
            retimed = zip(rows, (Retiming.draw(rng, pace) for _ in rows), strict=True)
            timelines = [[store[clips[row]].retimed(r) for store in stores] for row, r in retimed]
            features, present, lengths = network_inputs(
                timelines, pace, lessons.device, lessons.horizon
            )
            parts = labels[rows, None].repeat(max(lengths), 1), lengths
            targets, steps = (torch.as_tensor(part, device=lessons.device) for part in parts)
            pairs = zip(network.heads, features, strict=True)
            _, logits = network.unfused(
                [h.augment(x, targets, rng) for h, x in pairs], present, Past()
            )
            # Closed-form classifiers have no weights to learn, and add a constant.
            members = logits.unbind(-2) if learner is network else [logits[..., -1, :]]
            batch = Batch(present, targets, steps)
            yield torch.stack([step_loss(member, batch) for member in members]).sum()

    learner.train().requires_grad_()
    heads_pace = 0.3 if learner is network else 1
    descend(learner.parameters(), losses(), _UPDATES, heads_pace)
