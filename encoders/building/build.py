"""Building a bank: embed the samples, cross-fit the heads, and play every clip through them."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from sportsrec_encoders.building.crossfit import CrossFit
from sportsrec_encoders.building.features import FeatureStore, Source
from sportsrec_encoders.building.folds import assign_folds
from sportsrec_encoders.building.settings import BankSettings
from sportsrec_encoders.checks import check_embedding, check_head, require
from sportsrec_encoders.cost import encoder_cost
from sportsrec_encoders.hardware import pick_device
from sportsrec_encoders.network import Network
from sportsrec_encoders.pipeline import Pipeline, network_inputs
from sportsrec_encoders.pose.attach import estimator_of
from sportsrec_encoders.timeline import Retiming, Timeline
from sportsrec_env.bank import SPLITS, BankWriter
from sportsrec_env.data import Clip, Dataset
from sportsrec_env.data.splitting import with_splits
from sportsrec_env.errors import collect
from sportsrec_env.progress import progress, tracked
from sportsrec_env.storage import digest

# An agent that reads the embedding memorises a few hundred clips, so they get augmented copies.
_MOST_COPIES, _ENOUGH_EPISODES = 20, 9000
_STEPS_A_BATCH = 1024


class _Episode(NamedTuple):
    clip: Clip
    network: Network
    retiming: Retiming | None = None  # set on copies


def build_bank(
    folder: Path, dataset: Dataset, sources: Sequence[Source], settings: BankSettings
) -> None:
    """Write the bank into `folder`."""
    dataset = with_splits(dataset)
    learners = dataset.split("fit") or dataset.split("train")
    folds, notes = assign_folds(learners, dataset.class_names, settings.encoder_seed)
    step_seconds, horizon = settings.timing(dataset)
    device = pick_device(settings.device)

    stores = [FeatureStore(source, step_seconds) for source in sources]
    for store in stores:
        notes += _embed_all(store, dataset)
    final, fold_networks = CrossFit(
        stores,
        learners,
        folds,
        dataset.class_names,
        horizon,
        settings.embedding_dim,
        settings.encoder_seed,
        device,
    ).fit()
    for store, head in zip(stores, final.heads, strict=True):
        features = torch.tensor(store[store.source.example].values[:12], device=device)
        require(store.branch, check_head(head, features))

    # With clips of its own to learn from, the final network plays every split, and needs no help.
    if not dataset.split("fit"):
        final.take_advice(fold_networks)

    unseen_by = {clip: fold_networks[fold] for clip, fold in zip(learners, folds, strict=True)}
    episodes = {
        split: [_Episode(clip, unseen_by.get(clip, final)) for clip in dataset.split(split)]
        for split in SPLITS
    }
    rng = np.random.default_rng(settings.encoder_seed)
    episodes["copies"] = [
        episode._replace(retiming=Retiming.draw(rng, step_seconds))
        for episode in episodes["train"] * _count_copies(dataset, settings)
    ]
    branches, shapes = [s.branch for s in sources], [s.sample_shape for s in sources]
    pipeline = Pipeline(branches, shapes, final, step_seconds, estimator_of(dataset))
    record = {
        "dataset": {
            "name": dataset.name,
            "protocol": dataset.protocol,
            "source": dict(dataset.source),
            "test_clips": digest([(clip.id, clip.label) for clip in dataset.split("test")]),
        },
        "class_names": dataset.class_names,
        "streams": [store.branch.label for store in stores],
        **asdict(settings),
        "step_seconds": step_seconds,
        "horizon": horizon,
        "device": device.type,
        "encoder_cost": encoder_cost(pipeline),
        "notes": [*dataset.notes, *notes],
        "versions": {name: version(name) for name in ("sportsrec", "torch", "timm")},
    }
    ordered = [episode for part in ("train", "copies", "val", "test") for episode in episodes[part]]
    lengths = [
        max(line.count_steps(step_seconds) for line in _timelines(episode, stores))
        for episode in ordered
    ]
    clips = {part: [episode.clip for episode in found] for part, found in episodes.items()}
    writer = BankWriter(
        folder, clips, [min(n, horizon) for n in lengths], record, settings.quantised
    )
    with progress("Writing the bank", len(ordered)) as advance:
        for indices in _batches(ordered, lengths):
            batch = [ordered[index] for index in indices]
            labels = [dataset.class_names.index(episode.clip.label) for episode in batch]
            embedding, evidence = _play(batch, labels, stores, device, rng)
            for row, index in enumerate(indices):
                writer.write(index, embedding[row], evidence[row, : lengths[index]])
            advance(len(indices))
    pipeline.save(folder / "model")
    writer.finish()


def _embed_all(store: FeatureStore, dataset: Dataset) -> list[str]:
    """Fill the store, and return what the user should know."""
    branch = store.branch
    if missing := [clip for clip in dataset.clips if not store.is_cached(clip)]:
        require(branch, check_embedding(branch, store.source.sample_shape))
        collect(store.ensure, tracked(missing, f"Encoding with {branch.label}"))
    if lacking := [clip.id for clip in dataset.clips if not store.has_stream(clip)]:
        return [
            f"{len(lacking)} of the clips, such as {lacking[0]}, have no {branch.stream}. "
            "Their other streams stand in for it."
        ]
    return []


def _count_copies(dataset: Dataset, settings: BankSettings) -> int:
    if settings.copies is not None:
        return settings.copies
    if dataset.split("fit"):
        return 0
    return min(_MOST_COPIES, _ENOUGH_EPISODES // len(dataset.split("train")))


def _timelines(episode: _Episode, stores: Sequence[FeatureStore]) -> list[Timeline]:
    lines = [store[episode.clip] for store in stores]
    return [line.retimed(episode.retiming) for line in lines] if episode.retiming else lines


def _batches(episodes: Sequence[_Episode], lengths: Sequence[int]) -> Iterator[list[int]]:
    """Episodes that are played alike and are about as long."""
    alike: dict[tuple[Network, bool], list[int]] = {}
    for index, episode in enumerate(episodes):
        alike.setdefault((episode.network, episode.retiming is None), []).append(index)
    for indices in alike.values():
        indices.sort(key=lengths.__getitem__)
        while indices:
            size = max(_STEPS_A_BATCH // lengths[indices[-1]], 1)
            yield indices[-size:]
            del indices[-size:]


def _play(
    batch: Sequence[_Episode],
    labels: Sequence[int],
    stores: Sequence[FeatureStore],
    device: torch.device,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    network = batch[0].network
    timelines = [_timelines(episode, stores) for episode in batch]
    features, present, _ = network_inputs(timelines, stores[0].step_seconds, device)
    if batch[0].retiming:
        classes = torch.tensor(labels, device=device)
        features = [
            head.augment(x, classes, rng) for head, x in zip(network.heads, features, strict=True)
        ]
    embedding, evidence = network.run(features, present)
    return embedding.cpu().numpy(), evidence.cpu().numpy()
