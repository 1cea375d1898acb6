"""Agents, their training and storage, and live recognition."""

from sportsrec_agents.agent import Agent, Task
from sportsrec_agents.live.detector import Detection, Detector
from sportsrec_agents.live.recognizer import Decision, Recognizer
from sportsrec_agents.registry import create_agent, list_agents
from sportsrec_agents.run import Run, train_run
from sportsrec_agents.sb3.vec_env import SB3VecEnv, make_sb3_env
from sportsrec_agents.torch_env import TorchVectorEnv

__all__ = [
    "Agent",
    "Decision",
    "Detection",
    "Detector",
    "Recognizer",
    "Run",
    "SB3VecEnv",
    "Task",
    "TorchVectorEnv",
    "create_agent",
    "list_agents",
    "make_sb3_env",
    "train_run",
]
