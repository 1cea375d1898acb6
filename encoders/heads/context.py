"""A head for streams, in which what went before says much about what is happening now."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sportsrec_encoders.contract import Signature
from sportsrec_encoders.heads.examples import Batch, Examples
from sportsrec_encoders.heads.head import Head
from sportsrec_encoders.heads.layers import clip_dropout
from sportsrec_encoders.heads.past import Past
from sportsrec_encoders.heads.scaling import spread, standardised
from sportsrec_encoders.heads.training import descend

_WIDTH, _MOTIFS = 64, 16
_GAPS, _FADINGS = (1, 2, 4, 8, 16), (8, 32, 128)  # in steps
_STEPS_A_PASSAGE, _STEPS_AN_UPDATE, _UPDATES_A_DRAW = 320, 1920, 8
_EPOCHS, _FEWEST_UPDATES, _MOST_UPDATES = 110, 80, 800


class ContextHead(Head):
    """Convolutions over the last 32 steps, and fading traces of what they found before.

    It scores with the traces and without, so the fusion can ignore them where actions come in no
    order.
    """

    takes_advice = True
    centre: Tensor
    scale: Tensor

    def __init__(self, signature: Signature) -> None:
        super().__init__(signature)
        inputs = math.prod(signature.shape)
        self.register_buffer("centre", torch.zeros(inputs))
        self.register_buffer("scale", torch.ones(inputs))
        self.lift = nn.Linear(inputs, _WIDTH)
        self.layers = nn.ModuleList(nn.Linear(2 * _WIDTH, _WIDTH) for _ in _GAPS)
        self.motifs = nn.Linear(_WIDTH, _MOTIFS)
        traces = (_MOTIFS + signature.classes + 1) * len(_FADINGS)
        self.recall = nn.Linear(_WIDTH + traces, _WIDTH)
        self.near, self.far = (nn.Linear(_WIDTH, signature.classes) for _ in range(2))

    def forward(self, features: Tensor, past: Past) -> tuple[Tensor, Tensor]:
        x = standardised(features.flatten(2), self.centre, self.scale)
        x = self.lift(clip_dropout(x, 0.1, self.training)).relu()
        for gap, layer in zip(_GAPS, self.layers, strict=True):
            now = F.layer_norm(x, [_WIDTH])
            change = layer(torch.cat([now, past.window(now, gap)[:, :-gap]], -1)).relu()
            x = x + clip_dropout(change, 0.2, self.training)
        near = F.layer_norm(x, [_WIDTH])
        guess = self.near(near)
        found = self.motifs(near).softmax(-1), guess.detach().softmax(-1).square()
        # The trace of a constant tells how lately the recording began.
        motifs = F.pad(4 * torch.cat(found, -1), (0, 1), value=1)
        traces = torch.cat([past.fading(motifs, steps) for steps in _FADINGS], -1)
        traces = clip_dropout(3 * (traces + 0.01).sqrt() - 1.5, 0.1, self.training)
        far = F.layer_norm(near + self.recall(torch.cat([near, traces], -1)).relu(), [_WIDTH])
        return far, torch.stack([guess, self.far(far)], -2)

    def fit(self, examples: Examples, rng: np.random.Generator) -> None:
        passages = examples.passages(_STEPS_A_PASSAGE)
        size = max(_STEPS_AN_UPDATE // passages.max_steps, 1)
        updates = _EPOCHS * passages.count_steps() / _STEPS_AN_UPDATE
        draws = int(np.clip(updates, _FEWEST_UPDATES, _MOST_UPDATES)) // _UPDATES_A_DRAW

        def draw() -> Batch:
            return passages.batch(passages.pick(size * _UPDATES_A_DRAW, rng), rng)

        def losses() -> Iterator[Tensor]:
            for drawn in (draw() for _ in range(draws)):
                for start in range(0, len(drawn.features), size):
                    yield self._mixed_loss(drawn.part(slice(start, start + size)), examples.past())

        if not examples.fine_tuning:
            sample = draw()
            rows = sample.features.flatten(2)[sample.real_steps]
            self.centre[:], self.scale[:] = rows.mean(0), spread(rows)
        self.train()
        pace = 0.5 if examples.fine_tuning else 1.7
        descend(self.parameters(), losses(), draws * _UPDATES_A_DRAW, pace)
        self.eval()

    def _mixed_loss(self, batch: Batch, past: Past) -> Tensor:
        """Mixup: each passage is blended with its neighbour, and answers for both in proportion."""
        worth = batch.weights()
        share = torch.rand_like(worth[:, :1]) / 2
        features = batch.features.flatten(2)
        logits = self(features.lerp(features.roll(1, 0), share[..., None]), past)[1]
        labels = F.one_hot(batch.step_labels, self.signature.classes) * worth[..., None]
        labels = labels.lerp(labels.roll(1, 0), share[..., None])
        labels = labels.lerp(labels.mean(-1, keepdim=True), 0.03)
        near, far = -(labels[:, :, None] * logits.log_softmax(-1)).sum((0, 1, 3))
        return (0.3 * near + 0.7 * far) / labels.sum()
