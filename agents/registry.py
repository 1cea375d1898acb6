"""Agents by name, for each environment."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from sportsrec_agents.actrans.agent import Actrans
from sportsrec_agents.actrans.choosers import Announcer, Looker
from sportsrec_agents.agent import Agent, Task
from sportsrec_agents.rules import coaches, schedules, stopping
from sportsrec_agents.rules.refractory import RefractoryThreshold
from sportsrec_agents.sb3.agent import SB3Agent
from sportsrec_agents.sb3.presets import COACH_PRESETS, PRESETS, Preset
from sportsrec_env.errors import look_up
from sportsrec_env.ids import COACH, RECOGNISE, SENSE, STREAM, env_id

Makers = dict[str, Callable[[Task], Agent]]


def _algorithms(presets: Mapping[str, Preset]) -> Makers:
    return {name: partial(SB3Agent, preset=preset) for name, preset in presets.items()}


# The first of each is its default.
AGENTS: dict[str, Makers] = {
    RECOGNISE: {
        "actrans": Actrans,
        **_algorithms(PRESETS),
        **{
            f"{name}-stop": partial(
                SB3Agent, preset=replace(preset, steps=preset.steps // 2), stop_or_wait=True
            )
            for name, preset in PRESETS.items()
        },
        "random": stopping.Random,
        "first-step": stopping.FirstStep,
        "last-step": stopping.LastStep,
        "fixed-step": stopping.BestFixedStep,
        "threshold": stopping.Threshold,
        "backward-induction": stopping.BackwardInduction,
    },
    SENSE: {
        "actrans": Looker,
        **_algorithms(PRESETS),
        "random": stopping.Random,
        "always-look": schedules.always_look,
        **{f"look-every-{n}": partial(schedules.Schedule, period=n) for n in (1, 2, 4, 8)},
        "single-look": schedules.single_look,
        "never-look": schedules.never_look,
    },
    STREAM: {
        "actrans": Announcer,
        **_algorithms(PRESETS),
        "random": stopping.Random,
        "threshold": RefractoryThreshold,
    },
    COACH: {
        **_algorithms(COACH_PRESETS),
        "random": stopping.Random,
        "silence": coaches.Silence,
        "largest-deviation": coaches.LargestDeviation,
        "paced-deviation": partial(coaches.LargestDeviation, paced=True),
    },
}


def list_agents(env: str = RECOGNISE) -> list[str]:
    """Those that can play an environment, the default first."""
    return list(AGENTS[env_id(env)])


def create_agent(name: str, task: Task) -> Agent:
    """An untrained agent. `Task.of(env.unwrapped.game)` is an environment's task."""
    return look_up("agent", name, AGENTS[task.env])(task)
