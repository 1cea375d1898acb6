"""`SportsRecStream-v0`: name the actions in a recording that does not stop for them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sportsrec_env.bank import Bank
from sportsrec_env.envs.batched import BatchedEnv, BatchedGame, BatchedVectorEnv, State
from sportsrec_env.envs.events import Referee, Reminder
from sportsrec_env.envs.family import check_cost, check_share
from sportsrec_env.envs.game import BankGame
from sportsrec_env.ids import STREAM


@dataclass(frozen=True)
class StreamOptions:
    """`SportsRecStreamEnv` describes each."""

    false_alarm_cost: float = 0.75
    evidence: bool = True
    random_starts: float = 0.5

    def __post_init__(self) -> None:
        check_cost("false_alarm_cost", self.false_alarm_cost)
        check_share("random_starts", self.random_starts)


class StreamGame(BankGame, BatchedGame):
    env_id, Options, must_answer, discount = STREAM, StreamOptions, False, 0.9

    def __init__(self, bank: Bank, split: str = "train", options: Any = None) -> None:
        super().__init__(bank, split, options)
        self.class_names = bank.class_names[:-1]  # the last is idleness
        events = bank.arrays["events"] - [self.episodes.start, 0, 0, 0]
        ours = (events[:, 0] >= 0) & (events[:, 0] < len(self.episodes))
        self.referee = Referee(events[ours], self.wait_action, self.step_seconds)
        self._reminder = Reminder(self.wait_action, self.step_seconds)

    @staticmethod
    def widths(classes: int, embedding_dim: int) -> dict[str, int]:
        return {
            "embedding": embedding_dim,
            "evidence": classes + 1,
            **dict.fromkeys(["recent", "named", "lowest"], classes),
        }

    def begin(self, clips: np.ndarray) -> State:
        counts = {name: np.zeros(len(clips), np.int64) for name in ("step", "hits", "false_alarms")}
        hidden = {"clip": clips.copy(), "last_hit": self.referee.fresh(len(clips))}
        return counts | hidden | self._reminder.none(len(clips))

    def draw(self, rng: np.random.Generator, count: int) -> State:
        episodes, steps = self.draw_episodes(rng, count)
        return self.begin(episodes) | {"step": steps}

    def advance(self, state: State, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        clip, step, rewards = state["clip"], state["step"], np.zeros(len(actions))
        if len(who := (actions != self.wait_action).nonzero()[0]):
            label, before = actions[who], state["last_hit"][who, actions[who]]
            event = self.referee.judge(clip[who], label, step[who], before)
            rewards[who] = self.referee.rewards(event, step[who], self.options.false_alarm_cost)
            state["last_hit"][who, label] = np.maximum(event, before)
            state["hits"][who] += event >= 0
            state["false_alarms"][who] += event < 0
        self._reminder.note(state, actions, self.evidence[self.rows(state)])
        ended = step == self.lengths[clip] - 1
        step += ~ended
        return rewards, ended

    def rows(self, state: State) -> np.ndarray:
        return self.first_rows[state["clip"]] + state["step"]

    def parts(self, state: State) -> dict[str, np.ndarray]:
        rows = self.rows(state)
        return self._reminder.observe(state, self.embedding[rows], self.evidence[rows])

    def reveal(self, state: State) -> dict[str, np.ndarray]:
        return {"hits": state["hits"], "false_alarms": state["false_alarms"]}


class SportsRecStreamEnv(BatchedEnv):
    """An untrimmed recording has idle stretches and many actions. Name each once, and soon.

    ## Actions
    `Discrete(K + 1)`: 0 to K − 1 name a class, and K stays silent. Neither ends the episode.

    ## Observations
    The encoders pool the last few steps, and are never told where an action starts.

    | Part        | Holds                                                                      |
    |-------------|----------------------------------------------------------------------------|
    | `embedding` | the encoders' fused features, of unit length                               |
    | `evidence`  | K + 1 probabilities of what is under way now, of which the last is nothing |
    | `recent`    | each class's evidence, smoothed over the 0.7 s before                      |
    | `named`     | for each class, exp(−seconds since the agent named it / 30)                |
    | `lowest`    | for each class, how low its smoothed evidence has been since then          |

    ## Rewards
    A hit is the first right label between an action's start and 0.5 s after its end. It earns 1 at
    the start, falling to 0.8. Any other label, a repeat too, costs `false_alarm_cost`.

    ## End
    With the recording, as `terminated`. The final `info` has `hits` and `false_alarms`.

    ## Arguments
    `split`, `bank`, `dataset`, `encoder`, `evidence`, `random_starts` and `render_mode` as for
    `SportsRec-v0`, and `false_alarm_cost` (0.75). A dataset's clips need `start` and `end`.
    """

    env_id = STREAM


class SportsRecStreamVectorEnv(BatchedVectorEnv):
    env_id = STREAM
