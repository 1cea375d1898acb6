"""The sheet of `SportsRecStream-v0`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sportsrec_benchmarks.scoring.metrics import event_scores
from sportsrec_benchmarks.scoring.sheet import Settings, Sheet, lists, names_of, rounded
from sportsrec_env.envs.events import Referee
from sportsrec_env.envs.stream import StreamGame
from sportsrec_env.play import Outcomes


@dataclass(frozen=True, eq=False)
class EventRecords(Sheet):
    """For each recording its `steps`, its `events` as [class, start, end], and what was `named`,
    as [step, class]."""

    FIXED, COSTS = ("id", "group", "steps", "events"), ("false_alarm_cost",)
    KINDS: ClassVar[dict[str, str]] = {"events": "O", "named": "O"}

    steps: np.ndarray
    events: np.ndarray
    named: np.ndarray

    @classmethod
    def of(cls, game: StreamGame, outcomes: Outcomes) -> "EventRecords":
        events: list[list[Any]] = [[] for _ in outcomes.actions]
        for episode, label, start, end in game.bank.arrays["events"].tolist():
            if 0 <= (clip := int(episode) - game.episodes.start) < game.num_clips:
                events[clip].append([int(label), start, end])
        named = [
            [
                [step, label]
                for step, label in enumerate(actions.tolist())
                if label < game.wait_action
            ]
            for actions in outcomes.actions
        ]
        return cls(
            **names_of(game), steps=outcomes.steps + 1, events=lists(events), named=lists(named)
        )

    def faults(self, classes: int, settings: Settings) -> dict[str, Any]:
        labels = [row[0] for rows in self.events for row in rows]
        labels += [row[1] for rows in self.named for row in rows]
        orders = (
            [-1, *(row[0] for row in rows), end]
            for rows, end in zip(self.named, self.steps, strict=True)
        )
        return {
            "an unknown class": not np.isin(labels, range(classes)).all(),
            "a step that the recording lacks": any((np.diff(order) < 1).any() for order in orders),
        }

    def truth(self, class_names: Sequence[str]) -> list[Any]:
        return [
            (name, [(class_names[label], start, end) for label, start, end in events])
            for name, events in zip(self.id, self.events, strict=True)
        ]

    def returns(self, settings: Settings) -> np.ndarray:
        referee, clip, step, event = self._judged(settings)
        return np.bincount(
            clip, referee.rewards(event, step, settings["false_alarm_cost"]), len(self.id)
        )

    def scores(self, settings: Settings) -> dict[str, Any]:
        referee, _, step, event = self._judged(settings)
        rewards = referee.rewards(event, step, settings["false_alarm_cost"])
        hit = event >= 0
        counts = {
            "hits": hit.sum(),
            "false_alarms": (~hit).sum(),
            "events": len(referee.events),
            "minutes": self.steps.sum() * settings["step_seconds"] / 60,
        }
        delay = referee.delays(event[hit], step[hit]).mean() if hit.any() else None
        scores = {
            "clips": len(self.id),
            "return": rewards.sum() / len(self.id),
            "mean_delay": delay,
        }
        return rounded(scores | event_scores(**counts) | counts)

    def _judged(self, settings: Settings) -> tuple[Referee, np.ndarray, np.ndarray, np.ndarray]:
        """For each naming: its recording, its step, and the event that it hits or −1."""
        events = np.array(
            [[clip, *row] for clip, rows in enumerate(self.events) for row in rows], float
        )
        named = np.array(
            [[clip, *row] for clip, rows in enumerate(self.named) for row in rows], int
        )
        clip, step, label = named.reshape(-1, 3).T
        classes = int(max(events[:, 1].max(), label.max(initial=0))) + 1
        referee = Referee(events, classes, settings["step_seconds"])
        last_hit, hits = referee.fresh(len(self.id)), np.zeros(len(clip), np.int64)
        for index, place in enumerate(zip(clip, label, strict=True)):
            hits[index] = referee.judge(clip[index], label[index], step[index], last_hit[place])
            last_hit[place] = max(last_hit[place], hits[index])
        return referee, clip, step, hits
