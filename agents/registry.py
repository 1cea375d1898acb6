"""Agents by name."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sportsrec_agents import rules
from sportsrec_agents.actrans.agent import Actrans
from sportsrec_agents.agent import Agent, Task
from sportsrec_agents.sb3.agent import SB3Agent
from sportsrec_agents.sb3.presets import PRESETS
from sportsrec_env.errors import look_up

AGENTS: dict[str, Callable[[Task], Agent]] = {
    "actrans": Actrans,
    **{name: partial(SB3Agent, preset=preset) for name, preset in PRESETS.items()},
    **{
        f"{name}-stop": partial(
            SB3Agent, preset=replace(preset, steps=preset.steps // 2), stop_or_wait=True
        )
        for name, preset in PRESETS.items()
    },
    "random": rules.Random,
    "first-step": rules.FirstStep,
    "last-step": rules.LastStep,
    "fixed-step": rules.BestFixedStep,
    "threshold": rules.Threshold,
    "backward-induction": rules.BackwardInduction,
}


def list_agents() -> list[str]:
    return list(AGENTS)


def create_agent(name: str, task: Task) -> Agent:
    """An untrained agent. `Task.of(env.unwrapped.game)` is an environment's task."""
    return look_up("agent", name, AGENTS)(task)
