"""The rules of naming actions in a stream: what a hit is, and what the agent is reminded of."""

import numpy as np

from sportsrec_env.data.timing import TOLERANCE, first_step_seeing
from sportsrec_env.envs.batched import State

GRACE_SECONDS = 0.5  # after an action's end, in which naming it is still a hit
COST_OF_LATENESS = 0.2  # of a hit at the very end of that, against one at the start
_STEPS_AN_EPISODE = 2**24  # more than any recording has
FADING_SECONDS, _RECENT_SECONDS = 30.0, 0.7


class Referee:
    """`events` is (N, 4): the episode, the class, and the start and the end in seconds."""

    def __init__(self, events: np.ndarray, classes: int, step_seconds: float) -> None:
        self.events = events[np.lexsort(events.T[2::-1])]
        self._classes, self._step_seconds = classes, step_seconds
        episode, label, start, end = self.events.T
        # In this order, each class of each episode has a stretch of one long axis to itself.
        origins = self._place(episode.astype(np.int64), label.astype(np.int64), 0)
        closes = ((end + GRACE_SECONDS + TOLERANCE) // step_seconds).astype(np.int64)
        self._opens = np.append(
            origins + first_step_seeing(start, step_seconds), np.iinfo(np.int64).max
        )
        self._closes = np.maximum.accumulate(origins + closes)

    def fresh(self, count: int) -> np.ndarray:
        """(count, K): for each class the last event that was hit, which is none."""
        return np.full((count, self._classes), -1)

    def judge(
        self, episode: np.ndarray, label: np.ndarray, step: np.ndarray, last_hit: np.ndarray
    ) -> np.ndarray:
        """The event that each naming hits, or −1. `last_hit` is that of the class named."""
        now = self._place(episode, label, step)
        event = np.maximum(np.searchsorted(self._closes, now), last_hit + 1)
        return np.where(self._opens[event] <= now, event, -1)

    def delays(self, event: np.ndarray, step: np.ndarray) -> np.ndarray:
        """In seconds."""
        return np.maximum(step * self._step_seconds - self.events[event, 2], 0)

    def rewards(self, event: np.ndarray, step: np.ndarray, false_alarm_cost: float) -> np.ndarray:
        allowed = self.events[event, 3] - self.events[event, 2] + GRACE_SECONDS
        earned = 1 - COST_OF_LATENESS * self.delays(event, step) / allowed
        return np.where(event >= 0, earned, -false_alarm_cost)

    def _place(self, episode: np.ndarray, label: np.ndarray, step: np.ndarray | int) -> np.ndarray:
        return (episode * self._classes + label) * _STEPS_AN_EPISODE + step


class Reminder:
    """What an agent would otherwise need a memory for: what it has named, and what came since."""

    def __init__(self, classes: int, step_seconds: float) -> None:
        self._classes, self._step_seconds = classes, step_seconds
        self._smoothing = 1 - np.exp(-step_seconds / _RECENT_SECONDS)

    def none(self, count: int) -> State:
        zeros = np.zeros((count, self._classes), np.float32)
        return {"since": zeros + np.inf, "lowest": zeros, "recent": zeros.copy()}

    def note(self, state: State, actions: np.ndarray, evidence: np.ndarray) -> None:
        """Take in one step's actions, and the `evidence` (N, K + 1) that they were chosen on."""
        who = (actions < self._classes).nonzero()[0]
        state["since"][who, actions[who]], state["lowest"][who, actions[who]] = 0, 1
        state["since"] += self._step_seconds
        state["recent"] += self._smoothing * (evidence[:, :-1] - state["recent"])
        np.minimum(
            state["lowest"], np.maximum(evidence[:, :-1], state["recent"]), out=state["lowest"]
        )

    def observe(
        self, state: State, embedding: np.ndarray, evidence: np.ndarray
    ) -> dict[str, np.ndarray]:
        """The parts of the observations."""
        named = np.exp(-state["since"] / FADING_SECONDS)
        return {
            "embedding": embedding,
            "evidence": evidence,
            "recent": state["recent"],
            "named": named,
            "lowest": state["lowest"],
        }
