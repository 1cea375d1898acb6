"""The game of `SportsCoach-v0`: what the coach sees, and what it earns."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from sportsrec_env.coaching import athletes
from sportsrec_env.coaching.athletes import UNITS
from sportsrec_env.envs.batched import BatchedGame, State, take
from sportsrec_env.envs.family import check_horizon
from sportsrec_env.errors import look_up
from sportsrec_env.ids import COACH
from sportsrec_env.plugins import reference_to
from sportsrec_env.sim.drills import DRILLS, MOMENTS
from sportsrec_env.storage import digest

ATHLETES = {"train": 1000, "val": 300, "test": 500}
FULL_SCALE = 60  # units of deviation, which an observation shows as 1
_NOISE, _NOISE_ROWS = 5.0, 8192  # units
_SMOOTHING, _CUE_FADING = 0.4, 0.6
_REPETITIONS = 30


@dataclass(frozen=True)
class CoachOptions:
    """`SportsCoachEnv` describes each."""

    drill: str = "freestyle"
    horizon: int | None = _REPETITIONS
    encoder: Any = None

    def __post_init__(self) -> None:
        look_up("drill", self.drill, DRILLS)
        check_horizon(self.horizon)


class CoachGame(BatchedGame):
    """Its classes are the cues, its clips are athletes, and it has no bank."""

    env_id, Options, must_answer, discount = COACH, CoachOptions, False, 0.9

    def __init__(self, bank: None = None, split: str = "train", options: Any = None) -> None:
        self.bank, self.split, self.options = None, split, options or CoachOptions()
        self.drill = DRILLS[self.options.drill]
        self.horizon = int(self.options.horizon or _REPETITIONS)
        self.class_names, self.step_seconds = self.drill.cues, float(self.drill.seconds.sum())
        self.num_clips = look_up("split", split, ATHLETES)
        self._eye = None
        if self.options.encoder is not None:
            from sportsrec_env.coaching.eye import open_eye

            self._eye = open_eye(self.options.encoder, self.drill)
        self.embedding_dim = self._eye.width if self._eye else 0

    @staticmethod
    def widths(classes: int, embedding_dim: int) -> dict[str, int]:
        seen = {
            "angles": len(UNITS) - MOMENTS,
            "timing": MOMENTS,
            "usual": len(UNITS),
            "change": len(UNITS),
        }
        return {"embedding": embedding_dim, **seen, "recent": classes, "given": classes, "clock": 1}

    @cached_property
    def record(self) -> dict[str, Any]:
        encoder, drill = self.options.encoder or "angles", self.drill
        tested = digest([(name, None) for name in athlete_ids("test")])
        return {
            "dataset": {
                "name": self.options.drill,
                "protocol": None,
                "test_clips": tested,
                "source": {},
            },
            "streams": [encoder if isinstance(encoder, str) else reference_to(encoder)],
            "fusion": "concat",
            "encoder_seed": 0,
            # Rounded, as the last digits of an inverse depend on the machine.
            "hash": digest(*_athletes("test").values(), drill.effects, drill.spreads.round(6) + 0),
            "encoder_cost": dict.fromkeys(["parameters", "flops", "latency_ms"]),
            "notes": [],
        }

    def begin(self, clips: np.ndarray) -> State:
        return self._meet(take(_athletes(self.split), clips), clips.copy())

    def draw(self, rng: np.random.Generator, count: int) -> State:
        """On `train`, every athlete is new."""
        if self.split != "train":
            return self.begin(rng.integers(self.num_clips, size=count))
        return self._meet(_draw(rng, count), np.full(count, -1))

    def advance(self, state: State, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        before = athletes.technique(state, self.drill)
        athletes.repeat(state, actions)
        said = actions[:, None] == np.arange(self.wait_action)
        state["recent"][:] = np.maximum(_CUE_FADING * state["recent"], said)
        state["given"] += said
        state["step"] += 1
        state["seen"][:] = self._watch(state)
        state["usual"] += _SMOOTHING * (state["seen"] - state["usual"])
        return athletes.technique(state, self.drill) - before, state["step"] >= self.horizon

    def parts(self, state: State) -> dict[str, np.ndarray]:
        seen, usual = state["seen"], state["usual"]
        return {
            "embedding": self._eye.embed(state) if self._eye else seen[:, :0],
            "angles": seen[:, :-MOMENTS],
            "timing": seen[:, -MOMENTS:],
            "usual": usual,
            "change": (usual - state["first"]).clip(-1, 1),
            "recent": state["recent"],
            "given": 1 - 0.6 ** state["given"],
            "clock": np.minimum(state["step"][:, None] / self.horizon, 1),
        }

    def reveal(self, state: State) -> dict[str, np.ndarray]:
        return {"technique": athletes.technique(state, self.drill)}

    def _meet(self, state: State, clips: np.ndarray) -> State:
        cues = np.zeros((len(clips), self.wait_action))
        state |= {
            "clip": clips,
            "step": np.zeros(len(clips), np.int64),
            "recent": cues,
            "given": cues.copy(),
        }
        seen = self._watch(state)
        return state | {"seen": seen, "usual": seen.copy(), "first": seen.copy()}

    def _watch(self, state: State) -> np.ndarray:
        # An athlete's own noise, so that every coach meets the same.
        noise = _noise()[(state["luck"] + state["step"]) % _NOISE_ROWS]
        return ((athletes.deviations(state, self.drill) / UNITS + noise) / FULL_SCALE).clip(-1, 1)


def athlete_ids(split: str) -> list[str]:
    return [f"{split}-{number:03}" for number in range(ATHLETES[split])]


def _draw(rng: np.random.Generator, count: int) -> State:
    return athletes.draw_athletes(rng, count) | {"luck": rng.integers(2**31, size=count)}


@cache
def _athletes(split: str) -> State:
    # Far from any seed that a user would give to `reset`.
    return _draw(np.random.default_rng(int(digest("athletes", split), 16)), ATHLETES[split])


@cache
def _noise() -> np.ndarray:
    return np.random.default_rng(0).normal(0, _NOISE, (_NOISE_ROWS, len(UNITS)))
