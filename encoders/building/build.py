"""Building a bank: embed the samples, cross-fit the heads, and play every clip through them."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from sportsrec_encoders.branch import PICTURES
from sportsrec_encoders.building.adapting import Adaptation
from sportsrec_encoders.building.crossfit import CrossFit
from sportsrec_encoders.building.features import FeatureStore, Source
from sportsrec_encoders.building.folds import assign_folds, fold_recordings
from sportsrec_encoders.building.lessons import Lessons, StreamLessons
from sportsrec_encoders.building.looks import fit_glimpses
from sportsrec_encoders.building.settings import BankSettings
from sportsrec_encoders.checks import check_embedding, check_head, require
from sportsrec_encoders.cost import encoder_cost, picture_flops
from sportsrec_encoders.hardware import pick_device
from sportsrec_encoders.network import Network
from sportsrec_encoders.pipeline import Pipeline, network_inputs
from sportsrec_encoders.pose.attach import estimator_of
from sportsrec_encoders.timeline import Retiming, Timeline
from sportsrec_env.bank import SPLITS, BankWriter
from sportsrec_env.data import Clip, Dataset
from sportsrec_env.data.recordings import Recording, as_recordings
from sportsrec_env.data.splitting import with_splits
from sportsrec_env.envs.glimpses import GLIMPSES_FILE, Glimpses
from sportsrec_env.ids import SENSE, STREAM
from sportsrec_env.progress import progress
from sportsrec_env.storage import digest

# An agent that reads the embedding memorises a few hundred clips, so they get augmented copies.
_MOST_COPIES, _ENOUGH_EPISODES, _ENOUGH_EVENTS = 20, 9000, 600
_STEPS_A_BATCH = 1024


class _Episode(NamedTuple):
    clip: Clip
    network: Network
    retiming: Retiming | None = None  # set on copies


def build_bank(
    folder: Path,
    dataset: Dataset,
    sources: Sequence[Source],
    settings: BankSettings,
    adaptation: Adaptation,
    ray: str | None,
) -> None:
    """Write the bank into `folder`."""
    dataset = with_splits(dataset)
    learning = "fit" if dataset.split("fit") else "train"
    step_seconds, horizon = settings.timing(dataset)
    cuts, endless = dataset.split(learning), settings.env == STREAM
    folds, notes = assign_folds(cuts, dataset.class_names, settings.encoder_seed)
    if endless:
        dataset = as_recordings(dataset)
        folds = fold_recordings(dataset.split(learning), cuts, folds)
    learners, device = dataset.split(learning), pick_device(settings.device)
    lessons = (StreamLessons if endless else Lessons)(
        dataset.class_names, horizon, device, settings.precision
    )

    stores = [FeatureStore(source, step_seconds) for source in sources]
    for store in stores:
        others = [*adaptation.variants(store.branch, learners), *adaptation.unlabelled]
        notes += _embed_all(store, dataset.clips, others, ray)
    final, fold_networks = CrossFit(stores, learners, folds, lessons, settings, adaptation).fit()
    for store, head in zip(stores, final.heads, strict=True):
        features = torch.tensor(store[store.source.example].values[:12], device=device)
        require(store.branch, check_head(head, features, final.memory))

    # With clips of its own to learn from, the final network plays every split, and needs no help.
    if learning == "train":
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
    record = _describe(dataset, pipeline, settings, notes)
    record["adaptation"] = adaptation.name
    pipeline.save(folder / "model")
    writer = _write_episodes(folder, episodes, stores, lessons, record, rng)
    if endless:
        writer.add("events", _event_table(_in_order(episodes), dataset.class_names))
    if settings.env == SENSE:
        learnt = episodes["train"] + episodes["copies"]
        weights = fit_glimpses(
            Glimpses(record["dear"], horizon),
            [writer.stream_evidence(index) for index in range(len(learnt))],
            [dataset.class_names.index(episode.clip.label) for episode in learnt],
            rng,
        )
        writer.add("glimpses", weights)
        np.save(folder / "model" / GLIMPSES_FILE, weights)
    writer.finish()


def _describe(
    dataset: Dataset, pipeline: Pipeline, settings: BankSettings, notes: Sequence[str]
) -> dict[str, Any]:
    tested = [(clip.id, getattr(clip, "events", clip.label)) for clip in dataset.split("test")]
    record = {
        "dataset": {
            "name": dataset.name,
            "protocol": dataset.protocol,
            "source": dict(dataset.source),
            "test_clips": digest(tested),
        },
        "class_names": dataset.class_names,
        "streams": [branch.label for branch in pipeline.branches],
        **asdict(settings),
        "step_seconds": pipeline.step_seconds,
        "horizon": pipeline.network.evidence.horizon,
        "device": pipeline.device.type,
        "encoder_cost": encoder_cost(pipeline),
        "notes": [*dataset.notes, *notes],
        "versions": {name: version(name) for name in ("sportsrec", "torch", "timm")},
    }
    if settings.env == SENSE:
        record["dear"] = [branch.stream in PICTURES for branch in pipeline.branches]
        record["look_flops"] = picture_flops(pipeline)
    return record


def _write_episodes(
    folder: Path,
    episodes: dict[str, list[_Episode]],
    stores: Sequence[FeatureStore],
    lessons: Lessons,
    record: dict[str, Any],
    rng: np.random.Generator,
) -> BankWriter:
    ordered = _in_order(episodes)
    lengths = [
        max(line.count_steps(record["step_seconds"]) for line in _timelines(episode, stores))
        for episode in ordered
    ]
    if lessons.endless:
        record = record | {"horizon": max(lengths), "memory": lessons.horizon}
    clips = {part: [episode.clip for episode in found] for part, found in episodes.items()}
    steps = [min(length, record["horizon"]) for length in lengths]
    writer = BankWriter(folder, clips, steps, record, record["quantised"])
    with progress("Writing the bank", len(ordered)) as advance:
        for indices in _batches(ordered, lengths):
            embedding, evidence = _play([ordered[i] for i in indices], stores, lessons, rng)
            for row, index in enumerate(indices):
                writer.write(index, embedding[row], evidence[row, : lengths[index]])
            advance(len(indices))
    return writer


def _in_order(episodes: dict[str, list[_Episode]]) -> list[_Episode]:
    return [episode for part in ("train", "copies", "val", "test") for episode in episodes[part]]


def _event_table(episodes: Sequence[_Episode], class_names: Sequence[str]) -> np.ndarray:
    """(events, 4): the episode, the class, and the start and the end in seconds."""
    rows = []
    for index, (clip, _, retiming) in enumerate(episodes):
        assert isinstance(clip, Recording)
        for label, *ends in clip.events:
            times = retiming.apply(np.array([0, *ends]))[1:] if retiming else ends
            rows.append([index, class_names.index(label), *times])
    return np.array(rows, np.float64)


def _embed_all(
    store: FeatureStore, clips: Sequence[Clip], others: Sequence[Clip], ray: str | None
) -> list[str]:
    """Fill the store, and return what the user should know."""
    branch = store.branch
    if missing := [clip for clip in (*clips, *others) if not store.is_cached(clip)]:
        require(branch, check_embedding(branch, store.source.sample_shape))
        store.ensure(missing, ray)
    if lacking := [clip.id for clip in clips if not store.has_stream(clip)]:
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
    clips = dataset.split("train")
    if settings.env == STREAM:
        return min(
            _MOST_COPIES, _ENOUGH_EVENTS // sum(len(getattr(c, "events", ())) for c in clips)
        )
    return min(_MOST_COPIES, _ENOUGH_EPISODES // len(clips))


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
    stores: Sequence[FeatureStore],
    lessons: Lessons,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    network = batch[0].network
    timelines = [_timelines(episode, stores) for episode in batch]
    features, present, _ = network_inputs(timelines, stores[0].step_seconds, lessons.device)
    if batch[0].retiming:
        labels = lessons.step_labels([episode.clip for episode in batch], stores, present.shape[1])
        classes = torch.tensor(labels, device=lessons.device)
        features = [
            head.augment(x, classes, rng) for head, x in zip(network.heads, features, strict=True)
        ]
    embedding, evidence = network.run(features, present)
    return embedding.cpu().numpy(), evidence.cpu().numpy()
