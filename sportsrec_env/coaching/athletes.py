"""How simulated athletes learn, forget and get overloaded. All of it is hidden from the coach."""

import numpy as np

from sportsrec_env.envs.batched import State
from sportsrec_env.sim.drills import CUES_A_FAULT, FAULTS, MOMENTS, WATCHED, Drill

# A unit for each deviation: degrees for the angles, and a share for the timing.
UNITS = np.repeat([1.0, 0.01], [len(WATCHED) * MOMENTS, MOMENTS])
_STYLE = 2.0  # units, by which a faultless athlete differs from the book
_SETTLING = 0.12  # the share of a correction that becomes habit in one undisturbed repetition
_FADING, _TOLERATED_LOAD, _COST_OF_LOAD = 0.6, 1.3, 0.25


def draw_athletes(rng: np.random.Generator, count: int) -> State:
    """Most have two or three faults. Each responds mainly to one kind of cue."""
    habit = rng.uniform(0.35, 0.9, (count, FAULTS)) * (rng.random((count, FAULTS)) < 0.42)
    favoured = np.eye(CUES_A_FAULT)[rng.integers(CUES_A_FAULT, size=count)]
    uptake = (0.12 + 0.6 * favoured[:, None]) * rng.uniform(0.4, 1.2, (count, FAULTS, CUES_A_FAULT))
    return {
        "fault": habit.copy(),
        "habit": habit,
        "uptake": uptake.reshape(count, -1),
        "forgetting": rng.uniform(0.04, 0.14, count),
        "load": np.zeros(count),
        "style": _STYLE * UNITS * rng.normal(size=(count, len(UNITS))),
    }


def shown_faults(athletes: State, drill: Drill) -> np.ndarray:
    """(N, faults): each fault with what others add to it, and what overload adds to all."""
    overload = np.maximum(athletes["load"] - _TOLERATED_LOAD, 0)[:, None]
    return np.minimum(athletes["fault"] @ drill.spreads + _COST_OF_LOAD * overload, 1.2)


def technique(athletes: State, drill: Drill) -> np.ndarray:
    """1 without faults, and about 0 with all at their worst."""
    return 1 - shown_faults(athletes, drill) @ drill.harm


def deviations(athletes: State, drill: Drill) -> np.ndarray:
    """(N, deviations), as they truly are."""
    return shown_faults(athletes, drill) @ drill.effects + athletes["style"]


def repeat(athletes: State, cues: np.ndarray) -> None:
    """One more repetition, after a cue or, for an index past the last, after silence.

    A cue shrinks only the athlete's own share of its fault, so one that is aimed at a symptom
    does nothing but add to the load.
    """
    fault, habit, load = athletes["fault"], athletes["habit"], athletes["load"]
    who = np.flatnonzero(cues < FAULTS * CUES_A_FAULT)
    calm = 1 / (1 + 2 * load**2)
    habit += (_SETTLING * calm)[:, None] * (fault - habit)
    fault += athletes["forgetting"][:, None] * (habit - fault)
    load *= _FADING
    fault[who, cues[who] // CUES_A_FAULT] *= 1 - athletes["uptake"][who, cues[who]] / (
        1 + load[who] ** 2
    )
    load[who] += 1
