"""Writing a bank, an episode at a time, so that memory does not grow with it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sportsrec_env.bank.bank import EMBEDDING_LEVELS, write_clock
from sportsrec_env.data import Clip
from sportsrec_env.ids import SENSE
from sportsrec_env.storage import digest, file_digest, write_record


class BankWriter:
    """Fills `folder`, which the caller then moves into place.

    Args:
        episodes: Clips under `train`, `copies`, `val` and `test`. With no `val` clips, that split
            plays the training clips.
        steps: How many steps each episode has, in that order.
        record: `class_names`, `streams`, `horizon`, `step_seconds`, `embedding_dim`, and whatever
            else says what made the bank.
        quantised: Keep embeddings in 8 bits and evidence in 16, for a third of the size.
    """

    def __init__(
        self,
        folder: Path,
        episodes: Mapping[str, Sequence[Clip]],
        steps: Sequence[int],
        record: Mapping[str, Any],
        quantised: bool = False,
    ) -> None:
        self._folder, self._record = folder, dict(record)
        folder.mkdir(exist_ok=True)
        clips: list[Clip] = []
        ranges = self._record["episodes"] = {}
        for name in ("train", "copies", "val", "test"):
            ranges[name] = [len(clips), len(clips) + len(episodes.get(name, ()))]
            clips += episodes.get(name, ())
        if not episodes.get("val"):
            ranges["val"] = ranges["train"]

        classes = {name: index for index, name in enumerate(record["class_names"])}
        self._offsets = np.concatenate([[0], np.cumsum(steps)]).astype(np.int64)
        self._arrays = {
            "offsets": self._offsets,
            "labels": np.array([classes[clip.label] for clip in clips], np.int64),
            "ids": np.array([clip.id.encode(errors="replace") for clip in clips]),
            "groups": np.array([clip.group_or_id.encode(errors="replace") for clip in clips]),
        }
        for name, array in self._arrays.items():
            self.add(name, array)

        rows, width, streams = sum(steps), record["embedding_dim"], len(record["streams"])
        self._allocate("whole_clip", np.float16, len(clips), 1 + streams, len(classes))
        # Where the environment computes with it, it is kept as exactly as live input would have it.
        exact = record.get("env") == SENSE and not quantised
        self._allocate(
            "stream_evidence", np.float32 if exact else np.float16, rows, streams, len(classes)
        )
        if quantised:
            self._allocate("embedding", np.int8, rows, width)
            self._allocate("evidence", np.float16, rows, len(classes))
        else:
            self._allocate("observations", np.float32, rows, width + len(classes) + 2)

    def add(self, name: str, array: np.ndarray) -> None:
        """Store a whole array."""
        self._arrays[name] = array
        np.save(self._folder / f"{name}.npy", array)

    def stream_evidence(self, episode: int) -> np.ndarray:
        """What was written for an episode: (T, streams, K)."""
        return self._arrays["stream_evidence"][slice(*self._offsets[episode : episode + 2])]

    def write(self, episode: int, embedding: np.ndarray, evidence: np.ndarray) -> None:
        """Store a clip's `embedding` (T, E) and `evidence` (T, 1 + streams, K), fused first.

        T runs to the clip's end, and may pass the horizon.
        """
        rows = slice(*self._offsets[episode : episode + 2])
        steps = rows.stop - rows.start
        self._arrays["whole_clip"][episode] = evidence[-1]
        self._arrays["stream_evidence"][rows] = evidence[:steps, 1:]
        if "observations" in self._arrays:
            observations, step = self._arrays["observations"][rows], np.arange(steps)
            observations[:, :-2] = np.hstack([embedding[:steps], evidence[:steps, 0]])
            write_clock(observations, step, step == steps - 1, self._record["horizon"])
        else:
            self._arrays["embedding"][rows] = np.rint(embedding[:steps] * EMBEDDING_LEVELS)
            self._arrays["evidence"][rows] = evidence[:steps, 0]

    def finish(self) -> None:
        shapes = {name: array.shape for name, array in self._arrays.items()}
        self._arrays.clear()
        contents = [file_digest(self._folder / f"{name}.npy") for name in shapes]
        hashed = digest(contents, self._record["episodes"], self._record["class_names"])
        write_record(self._folder / "bank.json", {**self._record, "arrays": shapes, "hash": hashed})

    def _allocate(self, name: str, dtype: type, *shape: int) -> None:
        path = self._folder / f"{name}.npy"
        header = {
            "descr": np.dtype(dtype).str,
            "fortran_order": False,
            "shape": tuple(map(int, shape)),
        }
        # Really written, not sparse: a full disk then raises here, and not as a bus error later.
        with path.open("wb") as file:
            np.lib.format.write_array_header_1_0(file, header)
            size = int(np.prod(shape)) * np.dtype(dtype).itemsize
            for start in range(0, size, 2**24):
                file.write(bytes(min(2**24, size - start)))
        self._arrays[name] = np.load(path, mmap_mode="r+")
