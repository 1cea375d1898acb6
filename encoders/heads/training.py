"""Gradient descent, as all our heads' networks are trained: every step is asked for its label."""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sportsrec_encoders.hardware import pick_dtype
from sportsrec_encoders.heads.critic import Critic
from sportsrec_encoders.heads.examples import Batch, Examples

BATCH, DRAW = 32, 128  # clips are read and augmented several batches at a time
_LEARNING_RATE = 3e-3
_FEWEST_EPOCHS, _MOST_EPOCHS, _FEWEST_UPDATES, _USUAL_UPDATES = 8, 80, 160, 800

# Draws about so many clips of the examples, as the network takes them.
Draws = Callable[[Examples, int], Iterator[Batch]]


def descend(
    parameters: Iterable[Tensor], losses: Iterable[Tensor], updates: int, pace: float = 1.0
) -> None:
    """One update for each loss, of which there are `updates`. `pace` scales the learning rate."""
    optimiser = torch.optim.AdamW(parameters, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, pace * _LEARNING_RATE, updates, pct_start=0.15, cycle_momentum=False
    )
    for loss in losses:
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()


def step_loss(logits: Tensor, batch: Batch, least_weight: float = 0.0) -> Tensor:
    weights = batch.weights(least_weight)
    errors = F.cross_entropy(
        logits.float().mT, batch.step_labels, reduction="none", label_smoothing=0.05
    )
    return (errors * weights).sum() / weights.sum()


def count_updates(examples: Examples) -> int:
    usual = _USUAL_UPDATES * (1 + examples.plenty)
    epochs = np.clip(usual * BATCH / len(examples), _FEWEST_EPOCHS, _MOST_EPOCHS)
    updates = epochs * len(examples) / BATCH
    # Excerpts of a stream are twice as long as a head's memory, and so teach more each.
    updates *= 0.4 if examples.memory else 1
    return max(math.ceil(updates * BATCH / DRAW) * DRAW // BATCH, _FEWEST_UPDATES)


def train(network: nn.Module, draws: Draws, examples: Examples, rng: np.random.Generator) -> None:
    """`network` maps a batch's features and a `Past` to an embedding and logits (B, T, K)."""
    updates, dtype = count_updates(examples), pick_dtype(examples.device, examples.precision)
    critic = Critic(examples.device) if examples.unlabelled else None

    def outputs(batch: Batch) -> tuple[Tensor, Tensor]:
        with torch.autocast(examples.device.type, dtype, dtype != torch.float32):
            return network(batch.features, examples.past())

    def losses() -> Iterator[Tensor]:
        others = examples.unlabelled and minibatches(
            draws(examples.unlabelled, updates * BATCH), rng
        )
        for update, batch in enumerate(minibatches(draws(examples, updates * BATCH), rng)):
            embedding, logits = outputs(batch)
            loss = step_loss(logits, batch, examples.plenty / 2)
            if critic and others:
                other = next(others)
                rows = embedding[batch.real_steps], outputs(other)[0][other.real_steps]
                loss = loss + min(2 * update / updates, 1) * critic.confusion(*rows)
            yield loss

    network.train()
    descend(network.parameters(), losses(), updates, 0.3 if examples.fine_tuning else 1)
    network.eval()


def minibatches(draws: Iterable[Batch], rng: np.random.Generator) -> Iterator[Batch]:
    """Clips of about one length share a batch, so that little of it is padding."""
    for draw in draws:
        batches = draw.lengths.argsort(stable=True).split(BATCH)
        yield from (draw.part(batches[index]) for index in rng.permutation(len(batches)))
