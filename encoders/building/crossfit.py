"""Fitting a network on all training clips, and one more without each fold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sportsrec_encoders.building.features import FeatureStore
from sportsrec_encoders.contract import Signature
from sportsrec_encoders.heads.head import Examples, Head
from sportsrec_encoders.heads.past import Past
from sportsrec_encoders.network import Network
from sportsrec_encoders.pipeline import network_inputs
from sportsrec_encoders.timeline import Timeline
from sportsrec_env.data import Clip
from sportsrec_env.errors import SportsRecError
from sportsrec_env.progress import tracked

# The fusion has few parameters, so a sample of this many clips fits it as well as all would.
_FUSION_CLIPS, _CLIPS_AT_ONCE = 2000, 64


class _Timelines(Sequence[Timeline]):
    def __init__(self, store: FeatureStore, clips: Sequence[Clip]) -> None:
        self._store, self._clips = store, clips

    def __len__(self) -> int:
        return len(self._clips)

    def __getitem__(self, index: Any) -> Any:
        return self._store[self._clips[index]]


@dataclass(frozen=True)
class CrossFit:
    """`folds` gives the fold of each of `clips`, which are those that encoders learn from."""

    stores: Sequence[FeatureStore]
    clips: Sequence[Clip]
    folds: np.ndarray
    class_names: Sequence[str]
    horizon: int
    embedding_dim: int
    seed: int
    device: torch.device

    def fit(self) -> tuple[Network, list[Network]]:
        """The final network, and for each fold one that has not seen it. All share one space."""
        everything = np.arange(len(self.clips))
        subsets = [everything, *(everything[self.folds != fold] for fold in np.unique(self.folds))]
        final, *networks = (self._fit_heads(rows) for rows in tracked(subsets, "Fitting encoders"))

        sample = np.sort(np.random.default_rng(self.seed).permutation(everything)[:_FUSION_CLIPS])
        embedding, _, clip, step = self._outputs(final, sample)
        final.projection.fit(embedding)
        targets = final.projection.linear(embedding)
        folds = torch.as_tensor(self.folds, device=self.device)[clip]
        held_out = []
        for fold, network in enumerate(networks):
            embedding, logits, _, _ = self._outputs(network, sample)
            network.projection.imitate(embedding[folds != fold], targets[folds != fold])
            held_out.append(logits[folds == fold])

        order = folds.argsort(stable=True)
        labels = torch.as_tensor(self._labels(self.clips), device=self.device)
        counts = labels.bincount() * len(sample) / len(labels)
        final.evidence.fit(torch.cat(held_out), step[order], labels[clip[order]], counts)
        for network in networks:
            network.evidence = final.evidence
        return final, networks

    def _labels(self, clips: Sequence[Clip]) -> np.ndarray:
        index = {name: label for label, name in enumerate(self.class_names)}
        return np.array([index[clip.label] for clip in clips])

    def _fit_heads(self, rows: np.ndarray) -> Network:
        heads = [self._fit_head(store, [self.clips[row] for row in rows]) for store in self.stores]
        return Network([head.cpu() for head in heads], self.embedding_dim, self.horizon).to(
            self.device
        )

    def _fit_head(self, store: FeatureStore, clips: list[Clip]) -> Head:
        clips = [clip for clip in clips if store.has_stream(clip)]
        if lacking := set(self.class_names) - {clip.label for clip in clips}:
            raise SportsRecError(
                f"Too few training clips of {', '.join(sorted(lacking))} have "
                f"{store.branch.stream}. Add it to them, or leave out {store.branch.name}."
            )
        # A little past the horizon, so that the evidence still holds at a long clip's end.
        steps = self.horizon + self.horizon // 5 + 1
        timelines = _Timelines(store, clips)
        examples = Examples(timelines, self._labels(clips), store.step_seconds, steps, self.device)
        signature = Signature(store.shape, len(self.class_names), store.source.layout)
        with torch.random.fork_rng([self.device] if self.device.type == "cuda" else []):
            torch.manual_seed(self.seed)
            head = store.branch.make_head(signature).to(self.device)
            head.fit(examples, np.random.default_rng(self.seed))
        return head.eval().requires_grad_(False)

    def _outputs(self, network: Network, rows: np.ndarray) -> list[Tensor]:
        """For each step within the horizon: the embedding, the logits, the clip and the step."""
        return [
            torch.cat(parts) for parts in zip(*self._output_batches(network, rows), strict=True)
        ]

    @torch.no_grad()
    def _output_batches(self, network: Network, rows: np.ndarray) -> Iterator[list[Tensor]]:
        for start in range(0, len(rows), _CLIPS_AT_ONCE):
            batch = rows[start : start + _CLIPS_AT_ONCE]
            clips = [[store[self.clips[row]] for store in self.stores] for row in batch]
            features, present, lengths = network_inputs(
                clips, self.stores[0].step_seconds, self.device, self.horizon
            )
            real = np.arange(present.shape[1]) < np.array(lengths)[:, None]
            clip, step = (torch.as_tensor(index, device=self.device) for index in real.nonzero())
            outputs = [x[clip, step] for x in network.unfused(features, present, Past())]
            yield [*outputs, torch.as_tensor(batch, device=self.device)[clip], step]
