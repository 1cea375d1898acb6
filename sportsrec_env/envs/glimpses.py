"""Evidence from a skeleton at every step, and from the pictures that were looked at.

The environment, the fitting of its weights and the live recogniser all go through this.
"""

from collections.abc import Sequence

import numpy as np

from sportsrec_env.bank import write_clock
from sportsrec_env.envs.batched import State

GLIMPSES_FILE = "glimpses.npy"
_FLOOR = 1e-4  # below which a probability says nothing more, and float16 is coarse


def log_evidence(evidence: np.ndarray) -> np.ndarray:
    logs = np.log(evidence.astype(np.float32) + _FLOOR)
    return logs - logs.mean(-1, keepdims=True)


class Glimpses:
    """`dear` says which streams must be paid for. `weights` are those of `terms` and `context`."""

    def __init__(
        self, dear: Sequence[bool], horizon: int, weights: np.ndarray | None = None
    ) -> None:
        self._dear, self._horizon, self.weights = np.array(dear), horizon, weights

    def none(self, count: int, classes: int) -> State:
        """What is known of `count` clips before any look."""
        shape = count, int(self._dear.sum()), classes
        pooled = {name: np.zeros(shape, np.float32) for name in ("total", "peak")}
        return {
            "looks": np.zeros(count, np.int64),
            "looked_at": np.zeros(count, np.int64),
            **pooled,
        }

    def look(self, state: State, who: np.ndarray, streams: np.ndarray, step: np.ndarray) -> None:
        """Have the clips `who` take in their `streams`' evidence (N, streams, K) at `step` (N,)."""
        seen = log_evidence(streams[:, self._dear])
        first = (state["looks"][who] == 0)[:, None, None]
        state["peak"][who] = np.where(first, seen, np.maximum(state["peak"][who], seen))
        state["total"][who] += seen
        state["looks"][who] += 1
        state["looked_at"][who] = step

    def terms(self, state: State, streams: np.ndarray) -> np.ndarray:
        """(N, terms, K): the cheap streams now, and the mean and the peak of what was looked at."""
        mean = state["total"] / np.maximum(state["looks"], 1).astype(np.float32)[:, None, None]
        return np.concatenate([log_evidence(streams[:, ~self._dear]), mean, state["peak"]], 1)

    def context(self, state: State, step: np.ndarray) -> np.ndarray:
        """(N, 4): what the worth of each term depends on."""
        looks = state["looks"]
        parts = (
            np.ones(len(looks)),
            step / self._horizon,
            looks > 0,
            1 / np.sqrt(np.maximum(looks, 1)),
        )
        return np.stack(parts, 1, dtype=np.float32)

    def evidence(self, state: State, streams: np.ndarray, step: np.ndarray) -> np.ndarray:
        """(N, K). Of `streams`, only the cheap ones are read."""
        say = self.context(state, step) @ self.weights
        logits = (say[:, None] @ self.terms(state, streams))[:, 0]
        odds = np.exp(logits - logits.max(1, keepdims=True))
        return odds / odds.sum(1, keepdims=True)

    def observe(
        self,
        state: State,
        embedding: np.ndarray,
        streams: np.ndarray,
        step: np.ndarray,
        is_last: np.ndarray,
    ) -> dict[str, np.ndarray]:
        """The parts of the observations."""
        write_clock(clock := np.empty((len(step), 2)), step, is_last, self._horizon)
        looks = np.stack([state["looks"], step - state["looked_at"]], 1) / self._horizon
        return {
            "embedding": embedding,
            "evidence": self.evidence(state, streams, step),
            "looks": looks,
            "clock": clock,
        }
