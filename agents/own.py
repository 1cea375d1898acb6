"""A user's own agent: any object with Stable-Baselines3's `predict`."""

from pathlib import Path
from typing import Any

import gymnasium

from sportsrec_agents.agent import Report
from sportsrec_env.envs.family import BaseGame
from sportsrec_env.errors import SportsRecError
from sportsrec_env.plugins import instantiate, reference_to, require_method


class _StepCounter(gymnasium.Wrapper, gymnasium.utils.RecordConstructorArgs):
    def __init__(self, env: gymnasium.Env) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self.steps = 0

    def step(self, action: Any) -> Any:
        self.steps += 1
        return self.env.step(action)

    def action_masks(self) -> Any:
        return self.env.get_wrapper_attr("action_masks")()


def own_agent(agent: Any) -> Any:
    """From `module:Class`, or an object."""
    if isinstance(agent, str):
        return instantiate(agent, "agent", "predict")
    return require_method(agent, "agent", "predict")


def fit_own(agent: Any, game: BaseGame, seed: int) -> Report:
    """Call the agent's `fit(env)`, if it has one, with a seeded training environment."""
    if not hasattr(agent, "fit"):
        return Report()
    env = _StepCounter(gymnasium.make(game.env_id, **game.arguments))
    env.reset(seed=seed)
    env.action_space.seed(seed)
    agent.fit(env)
    return Report(env_steps=env.steps)


def save_own(agent: Any, folder: Path) -> None:
    """The methods are not called `save` and `load`, which in an SB3 model mean a pickle."""
    if hasattr(agent, "save_to"):
        folder.mkdir()
        agent.save_to(folder)


def load_own(agent: Any, folder: Path) -> None:
    if folder.is_dir():
        require_method(agent, "agent", "load_from").load_from(folder)
    elif hasattr(agent, "fit"):
        raise SportsRecError(
            f"{folder.parent}: what {reference_to(agent)} learnt was not saved. Give it "
            "`save_to(folder)` and `load_from(folder)`, and train again."
        )
