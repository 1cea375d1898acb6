"""Agents, their training and storage, live recognition, and coaching."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sportsrec_agents.agent import Agent as Agent
    from sportsrec_agents.agent import Task as Task
    from sportsrec_agents.live.detector import Detection as Detection
    from sportsrec_agents.live.detector import Detector as Detector
    from sportsrec_agents.live.recognizer import Decision as Decision
    from sportsrec_agents.live.recognizer import Recognizer as Recognizer
    from sportsrec_agents.registry import create_agent as create_agent
    from sportsrec_agents.registry import list_agents as list_agents
    from sportsrec_agents.run import Run as Run
    from sportsrec_agents.run import train_run as train_run
    from sportsrec_agents.sb3.vec_env import SB3VecEnv as SB3VecEnv
    from sportsrec_agents.sb3.vec_env import make_sb3_env as make_sb3_env
    from sportsrec_agents.torch_env import TorchVectorEnv as TorchVectorEnv

# Imported on first use: torch and Stable-Baselines3 take seconds, and coaching needs neither.
_MODULES = {
    "agent": ["Agent", "Task"],
    "live.detector": ["Detection", "Detector"],
    "live.recognizer": ["Decision", "Recognizer"],
    "registry": ["create_agent", "list_agents"],
    "run": ["Run", "train_run"],
    "sb3.vec_env": ["SB3VecEnv", "make_sb3_env"],
    "torch_env": ["TorchVectorEnv"],
}
__all__ = [name for names in _MODULES.values() for name in names]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
