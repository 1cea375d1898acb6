"""Fitting a network on all training clips, and one more without each fold."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from sportsrec_encoders.building.adapting import Adaptation
from sportsrec_encoders.building.features import FeatureStore
from sportsrec_encoders.building.fitted import fit_once
from sportsrec_encoders.building.lessons import Lessons
from sportsrec_encoders.building.mixing import train_mixer
from sportsrec_encoders.building.settings import BankSettings
from sportsrec_encoders.contract import Signature
from sportsrec_encoders.heads.head import Head
from sportsrec_encoders.network import Network
from sportsrec_encoders.pipeline import network_inputs
from sportsrec_env.data import Clip
from sportsrec_env.progress import tracked

_STEPS_AT_ONCE = 1280


@dataclass(frozen=True)
class CrossFit:
    """`folds` gives the fold of each of `clips`, which are those that encoders learn from."""

    stores: Sequence[FeatureStore]
    clips: Sequence[Clip]
    folds: np.ndarray
    lessons: Lessons
    settings: BankSettings
    adaptation: Adaptation

    def fit(self) -> tuple[Network, list[Network]]:
        """The final network, and for each fold one that has not seen it. All share one space."""
        everything = np.arange(len(self.clips))
        subsets = [everything, *(everything[self.folds != fold] for fold in np.unique(self.folds))]
        final, *networks = (
            self._fit_network(rows) for rows in tracked(subsets, "Fitting encoders")
        )

        shuffled = np.random.default_rng(self.settings.encoder_seed).permutation(everything)
        sample = np.sort(shuffled[: self.lessons.fusion_clips])
        embedding, _, clip, step, labels = self._outputs(final, sample)
        final.projection.fit(embedding)
        targets = final.projection.linear(embedding)
        folds = torch.as_tensor(self.folds, device=clip.device)[clip]
        held_out = []
        for fold, network in enumerate(networks):
            embedding, logits, *_ = self._outputs(network, sample)
            network.projection.imitate(embedding[folds != fold], targets[folds != fold])
            held_out.append(logits[folds == fold])

        order = folds.argsort(stable=True)
        counts = (
            self.lessons.count_examples(self.clips, self.stores) * len(sample) / len(everything)
        )
        final.evidence.fit(
            torch.cat(held_out),
            step[order].clamp(max=self.lessons.horizon - 1),
            labels[order],
            torch.tensor(counts, dtype=torch.float32, device=clip.device),
            balanced=not self.lessons.endless,
        )
        for network in networks:
            network.evidence = final.evidence
        return final, networks

    def _fit_network(self, rows: np.ndarray) -> Network:
        clips, lessons, settings = [self.clips[row] for row in rows], self.lessons, self.settings
        heads = [self._fit_head(store, clips).cpu() for store in self.stores]
        self.adaptation.check_used()
        with self._seeded() as rng:
            shape = settings.embedding_dim, lessons.horizon, settings.fusion, lessons.endless
            network = Network(heads, *shape).to(lessons.device)
            if network.mixer:
                train_mixer(network, self.stores, clips, lessons, rng)
        return network.eval().requires_grad_(False)

    def _fit_head(self, store: FeatureStore, clips: list[Clip]) -> Head:
        lessons, names = self.lessons, tuple(self.lessons.class_names)
        clips = clips + self.adaptation.variants(store.branch, clips)
        signature = Signature(store.shape, len(names), store.source.layout, lessons.horizon, names)
        with self._seeded() as rng:
            head = store.branch.make_head(signature).to(lessons.device)
            examples = self.adaptation.prepare(head, store, lessons.examples(store, clips))
            how = repr(lessons), self.settings.encoder_seed, self.adaptation.key
            fit_once(head, partial(head.fit, examples, rng), store, clips, *how)
        return head.eval().requires_grad_(False)

    @contextmanager
    def _seeded(self) -> Iterator[np.random.Generator]:
        device = self.lessons.device
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            torch.manual_seed(self.settings.encoder_seed)
            yield np.random.default_rng(self.settings.encoder_seed)

    def _outputs(self, network: Network, rows: np.ndarray) -> list[Tensor]:
        """For each step: the embedding, the logits, the clip, the step and the label."""
        return [
            torch.cat(parts) for parts in zip(*self._output_batches(network, rows), strict=True)
        ]

    def _output_batches(self, network: Network, rows: np.ndarray) -> Iterator[list[Tensor]]:
        lessons, size = self.lessons, max(_STEPS_AT_ONCE // self.lessons.fusion_steps, 4)
        for batch in np.split(rows, range(size, len(rows), size)):
            clips = [self.clips[row] for row in batch]
            timelines = [[store[clip] for store in self.stores] for clip in clips]
            features, present, lengths = network_inputs(
                timelines, self.stores[0].step_seconds, lessons.device, lessons.fusion_steps
            )
            clip, step = np.nonzero(np.arange(present.shape[1]) < np.array(lengths)[:, None])
            labels = lessons.step_labels(clips, self.stores, present.shape[1])[clip, step]
            outputs = [x[clip, step] for x in network.run(features, present, network.unfused)]
            where = (torch.as_tensor(x, device=lessons.device) for x in (batch[clip], step, labels))
            yield [*outputs, *where]
