"""The bank format, and reading it.

A bank is a folder of `bank.json`, memory-mapped `.npy` arrays and, in `model/`, the fitted
encoders. Its episodes lie in the order train, copies, val, test, where the copies are augmented
training clips; each has a row for every step.
"""

from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from sportsrec_env.errors import SportsRecError, look_up, reading
from sportsrec_env.ids import RECOGNISE, SENSE, STREAM
from sportsrec_env.storage import read_record

SPLITS = ("train", "val", "test")
BUILTIN_BANK = Path(__file__).with_name("builtin.bank")
BUILTIN_BANKS = {
    RECOGNISE: BUILTIN_BANK,
    SENSE: BUILTIN_BANK.with_name("sense.bank"),
    STREAM: BUILTIN_BANK.with_name("stream.bank"),
}
EMBEDDING_LEVELS = 127


def write_clock(observations: Any, step: Any, is_last: Any, horizon: int) -> None:
    """Fill in the last two columns: how far the episode has come, and whether it must end."""
    observations[..., -2] = step / horizon
    observations[..., -1] = is_last | (step == horizon - 1)


class Bank:
    """An open bank. Nothing is copied: processes that open the same one share its memory.

    Attributes:
        record: What `bank.json` says of the task and of what made it.
        env_id: The environment that it is for.
        offsets: (episodes + 1,): episode i has the rows from `offsets[i]` to `offsets[i + 1]`.
        labels: (episodes,) class indices.
        ids, groups: (episodes,) UTF-8. A copy has those of its clip.
        whole_clip: (episodes, 1 + streams, K): the fused evidence and then each stream's, at the
            clip's last frame, with no horizon.
        stream_evidence: (rows, streams, K): each stream's own evidence.
        arrays: All of them by name, with those that only one environment needs.
    """

    def __init__(self, path: str | PathLike[str] = BUILTIN_BANK) -> None:
        self.path = Path(path).expanduser().absolute()
        if not (self.path / "bank.json").is_file():
            raise SportsRecError(f"{path}: no bank there. Make one with `sportsrec encode`.")
        self.record = record = read_record(self.path / "bank.json", "a bank")
        with reading(self.path, "a bank"):
            self.env_id: str = record.get("env", RECOGNISE)
            self.class_names: tuple[str, ...] = tuple(record["class_names"])
            self.streams: tuple[str, ...] = tuple(record["streams"])
            self.horizon: int = record["horizon"]
            self.step_seconds: float = record["step_seconds"]
            self.embedding_dim: int = record["embedding_dim"]
            self.hash: str = record["hash"]
            self._ranges = {name: range(*ends) for name, ends in record["episodes"].items()}
            self.arrays = {name: self._map(name, shape) for name, shape in record["arrays"].items()}
            self.offsets, self.labels = self.arrays["offsets"], self.arrays["labels"]
            self.ids, self.groups = self.arrays["ids"], self.arrays["groups"]
            self.whole_clip = self.arrays["whole_clip"]
            self.stream_evidence = self.arrays["stream_evidence"]

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        # Gymnasium deep-copies an environment's arguments, and workers unpickle them.
        return Bank, (self.path,)

    def __repr__(self) -> str:
        return f"Bank({str(self.path)!r})"

    def episodes(self, split: str, copies: bool = False) -> range:
        """A split's clips. With `copies`, the training clips are followed by their copies."""
        clips = look_up("split", split, {name: self._ranges[name] for name in SPLITS})
        return range(self._ranges["copies"].stop) if copies and split == "train" else clips

    def whole_clip_accuracy(self, split: str) -> np.ndarray:
        """That of the fused evidence, and then of each stream's own."""
        clips = self.episodes(split)
        return np.mean(self.whole_clip[clips].argmax(-1) == self.labels[clips, None], 0)

    @cached_property
    def observations(self) -> np.ndarray:
        """Float32 (rows, embedding + K + 2), read-only."""
        if "observations" in self.arrays:
            return self.arrays["observations"]
        # Expanded once, because gathering rows that are not float32 is several times slower.
        embedding = self.arrays["embedding"].astype(np.float32)
        embedding /= np.maximum(np.linalg.norm(embedding, axis=1, keepdims=True), 1)
        evidence = self.arrays["evidence"].astype(np.float32)
        evidence /= evidence.sum(1, keepdims=True)
        rows = np.hstack([embedding, evidence, np.empty((len(evidence), 2), np.float32)])
        write_clock(rows, *steps_of_rows(self.offsets), self.horizon)
        rows.flags.writeable = False
        return rows

    def _map(self, name: str, shape: list[int]) -> np.ndarray:
        path = self.path / f"{name}.npy"
        with reading(path, "part of a bank"):
            array = np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
            if list(array.shape) != shape:
                raise ValueError(f"its shape is {array.shape}, not {tuple(shape)}")
        return array


def steps_of_rows(offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row of these episodes, its step and whether it is the episode's last."""
    lengths = np.diff(offsets)
    step = np.arange(offsets[0], offsets[-1]) - np.repeat(offsets[:-1], lengths)
    return step, step == np.repeat(lengths - 1, lengths)
