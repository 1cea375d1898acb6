"""`SportsRecSense-v0`: pay for what you look at."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sportsrec_env.bank import Bank
from sportsrec_env.envs.batched import BatchedEnv, BatchedGame, BatchedVectorEnv, State
from sportsrec_env.envs.family import check_cost, check_share
from sportsrec_env.envs.game import BankGame
from sportsrec_env.envs.glimpses import Glimpses
from sportsrec_env.envs.rules import judge, may_wait
from sportsrec_env.errors import SportsRecError
from sportsrec_env.ids import SENSE

# So that Swin-T on every one of 20 steps costs about a third of a right answer.
COST_OF_A_GIGAFLOP = 0.002


@dataclass(frozen=True)
class SenseOptions:
    """`SportsRecSenseEnv` describes each."""

    horizon: int | None = None
    wait_cost: float | None = None
    look_cost: float | None = None
    evidence: bool = True
    random_starts: float = 0.5

    def __post_init__(self) -> None:
        check_cost("wait_cost", self.wait_cost)
        check_cost("look_cost", self.look_cost)
        check_share("random_starts", self.random_starts)


class SenseGame(BankGame, BatchedGame):
    env_id, Options, waits = SENSE, SenseOptions, 2

    def __init__(self, bank: Bank, split: str = "train", options: Any = None) -> None:
        super().__init__(bank, split, options)
        if self.horizon != bank.horizon:
            raise SportsRecError(
                f"{bank.path}: its head was fitted for a horizon of {bank.horizon}."
            )
        look_flops = bank.record["look_flops"]
        flops = {
            "wait_cost": bank.record["encoder_cost"]["flops"] - look_flops,
            "look_cost": look_flops,
        }
        given = vars(self.options)
        costs = {
            name: COST_OF_A_GIGAFLOP * count / 1e9 if given[name] is None else float(given[name])
            for name, count in flops.items()
        }
        self.options = replace(self.options, horizon=self.horizon, **costs)
        self.wait_cost, self.look_cost = costs["wait_cost"], costs["look_cost"]
        self.glimpses = Glimpses(bank.record["dear"], self.horizon, bank.arrays["glimpses"])
        self._streams = bank.stream_evidence[self._rows]

    @staticmethod
    def widths(classes: int, embedding_dim: int) -> dict[str, int]:
        return {"embedding": embedding_dim, "evidence": classes, "looks": 2, "clock": 2}

    def begin(self, clips: np.ndarray) -> State:
        start = {"clip": clips.copy(), "step": np.zeros(len(clips), np.int64)}
        return start | self.glimpses.none(len(clips), self.wait_action)

    def draw(self, rng: np.random.Generator, count: int) -> State:
        episodes, steps = self.draw_episodes(rng, count)
        return self.begin(episodes) | {"step": steps}

    def advance(self, state: State, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        clip, step, wait = state["clip"], state["step"], self.wait_action
        rewards, goes_on = judge(
            np.minimum(actions, wait),
            self.labels[clip],
            step,
            self.lengths[clip] - 1,
            wait,
            self.wait_cost,
        )
        step += goes_on
        if len(who := (goes_on & (actions > wait)).nonzero()[0]):
            rewards[who] -= self.look_cost
            self.glimpses.look(state, who, self._streams[self.rows(state)[who]], step[who])
        return rewards, ~goes_on

    def rows(self, state: State) -> np.ndarray:
        return self.first_rows[state["clip"]] + state["step"]

    def parts(self, state: State) -> dict[str, np.ndarray]:
        rows, step = self.rows(state), state["step"]
        is_last = rows == self.last_rows[state["clip"]]
        return self.glimpses.observe(
            state, self.embedding[rows], self._streams[rows], step, is_last
        )

    def masks(self, state: State) -> np.ndarray:
        masks = super().masks(state)
        masks[:, -2:] = may_wait(state["step"], self.lengths[state["clip"]] - 1)[:, None]
        return masks

    def reveal(self, state: State) -> dict[str, np.ndarray]:
        return {"label": self.labels[state["clip"]], "looks": state["looks"]}


class SportsRecSenseEnv(BatchedEnv):
    """As `SportsRec-v0`, but a frame must be paid for, and the skeleton is next to free.

    ## Actions
    `Discrete(K + 2)`: 0 to K − 1 name a class and end the episode. K waits for the next step's
    skeleton, and K + 1 for its frame too. `action_masks()` forbids both on the last step.

    ## Observations
    They hold only what was paid for. Step 0 has no frame.

    | Part        | Holds                                                                  |
    |-------------|------------------------------------------------------------------------|
    | `embedding` | the cheap streams' features, of unit length                            |
    | `evidence`  | class probabilities from those and from the frames that were looked at |
    | `looks`     | how many those are, and the steps since the latest, each / `horizon`   |
    | `clock`     | t / `horizon`, and a flag that is 1 on the last step                   |

    ## Rewards
    1 for the right label and 0 for a wrong one. A wait costs `wait_cost`, and a look `look_cost`
    on top. Both default to 0.002 a measured GFLOP. The final `info` has `label` and `looks`.

    ## Arguments
    Those of `SportsRec-v0`, and `look_cost`. `horizon` applies only where a bank is made.
    """

    env_id = SENSE


class SportsRecSenseVectorEnv(BatchedVectorEnv):
    env_id = SENSE
